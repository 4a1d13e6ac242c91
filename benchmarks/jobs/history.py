"""`windowed_aggregate` against hand-written RANGE frames, for 14 features.
The time is that of CREATE TABLE AS in a DuckDB file, without dbt. Ours also writes its private columns.
"""

from ..contest import Contest, Entry
from ..peers import sql
from ..warehouse import create_table
from ..workload import SHAPES, Workload


def contest(case: str, data: Workload, target: float | None = None) -> Contest:
    frames = Entry("RANGE frames", create_table, data, ("history", sql.range_frames))
    return Contest(case, Entry("ours", create_table, data, ("history",)), (frames,), target)


def contests():
    for shape in SHAPES:
        yield contest(shape, Workload(shape), 2 if shape == "hot" else 1)
