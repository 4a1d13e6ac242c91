"""Ten times the events, against ourselves on a tenth. Keys grow with the events, except for the 50 hot ones.
Time and memory should grow about tenfold at most, which is taken as twelvefold.
"""

from ..contest import MEMORY, Contest, Entry
from ..peers import sql
from ..warehouse import create_table
from ..workload import Workload
from .compute import compute

MOST = 12


def tenfold(case: str, function, data: Workload, check, *arguments) -> Contest:
    large, small = (
        Entry("ours", function, data, arguments),
        Entry("a tenth", function, data.scaled(0.1), arguments),
    )
    return Contest(
        f"{case}, {data.shape}", large, (small,), 1 / MOST, {MEMORY: MOST}, sql.reference(data, check)
    )


def contests():
    for shape in ("skewed", "hot"):
        yield tenfold("compute", compute, Workload(shape, 10_000_000), sql.range_frames)
        for model, check in (
            ("history", sql.range_frames),
            ("training", sql.union_frames),
            ("latest", sql.latest),
        ):
            yield tenfold(model, create_table, Workload(shape, 2_000_000), check, model)
