"""`dbt run` of a history table, its latest model and a training set, with DuckDB's `memory_limit` at 4 GB.
The time includes loading the events. The training set, which reads the history, is what is checked.
"""

import pyarrow as pa

from .. import ours, warehouse
from ..contest import Contest, Entry
from ..peers import sql
from ..stopwatch import Stopwatch
from ..workload import Workload


def build(data: Workload, watch: Stopwatch) -> pa.Table:
    folder = ours.project(data, memory_limit="4GB")
    with watch.timing():
        results = ours.run_dbt(folder, "--select", "+latest", "+training")
    watch.figures = {f"{each.node.name} s": each.execution_time for each in results}
    with warehouse.connect(folder) as connection:
        return warehouse.public_rows(data, connection, "training")


def contests():
    data = Workload("skewed", 30_000_000)
    yield Contest("skewed", Entry("ours", build, data), reference=sql.reference(data, sql.union_frames))
