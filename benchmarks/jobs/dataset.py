"""`create_dataset` with 14 windowed and lifetime features, and a label for every ten events. The time is that
of CREATE TABLE AS, without dbt. Ours reads a history table that is already built; the peers read the events.
"""

from ..contest import Contest, Entry
from ..peers import sql
from ..warehouse import create_table
from ..workload import SHAPES, Workload


def contest(case: str, data: Workload, target: float | None = None) -> Contest:
    peers = (
        Entry("range join", create_table, data, ("training", sql.range_join), timeout=10),
        Entry("union and frames", create_table, data, ("training", sql.union_frames)),
    )
    return Contest(case, Entry("ours", create_table, data, ("training",)), peers, target)


def contests():
    for shape in SHAPES:
        yield contest(shape, Workload(shape), 1 / 2 if shape == "sparse" else 2)
