"""`dbt run` of a history table, its latest model and a training set, with DuckDB's `memory_limit` at 4 GB.
The time includes loading the events. The training set, which reads the history, is what is checked.
"""

import contextlib

import pyarrow as pa

from .. import ours, warehouse
from ..contest import Contest, Entry
from ..peers import sql
from ..stopwatch import Stopwatch
from ..workload import Workload


def build(data: Workload, watch: Stopwatch) -> pa.Table:
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager
    from dbt.cli.main import dbtRunner

    folder = ours.project(data, memory_limit="4GB")
    with contextlib.chdir(folder), watch.timing():
        run = dbtRunner().invoke(["run", "--profiles-dir", ".", "--select", "+latest", "+training"])
    if not run.success:
        raise RuntimeError("dbt run failed") from run.exception
    watch.figures = {f"{each.node.name} s": each.execution_time for each in run.result}
    DuckDBConnectionManager._ENV.close()  # dbt keeps the file open
    with warehouse.connect(folder) as connection:
        return warehouse.public_rows(data, connection, "training")


def contests():
    data = Workload("skewed", 30_000_000)
    yield Contest("skewed", Entry("ours", build, data), reference=sql.reference(data, sql.union_frames))
