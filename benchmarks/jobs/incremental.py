"""Adding the last day to a year of events with `feature_history`, against a full refresh, for the 30-day and
lifetime features. The time is that of the statements that `dbt run` sends to DuckDB.
"""

from time import perf_counter
from unittest.mock import patch

import pyarrow as pa

from .. import ours, warehouse
from ..contest import Contest, Entry
from ..peers import sql
from ..stopwatch import Stopwatch
from ..workload import FEATURES, Workload

LONG = tuple(spec for spec in FEATURES if spec.window in (None, "30d"))


def add_day(data: Workload, watch: Stopwatch, *flags: str) -> pa.Table:
    from dbt.adapters.sql import SQLConnectionManager

    folder, add_query, spent = ours.project(data), SQLConnectionManager.add_query, []

    def load(condition: str) -> None:
        with warehouse.connect(folder) as connection:
            connection.execute(
                f"create or replace table events as from '{data.path('events')}' where {condition}"
            )

    def timed_query(*arguments, **options):
        started = perf_counter()
        result = add_query(*arguments, **options)
        spent.append(perf_counter() - started)
        return result

    load(f"ts < (select max(ts) from '{data.path('events')}') - interval 1 day")
    ours.run_dbt(folder, "--select", "history", "--full-refresh")
    load("true")
    with patch.object(SQLConnectionManager, "add_query", timed_query), watch.timing():
        ours.run_dbt(folder, "--select", "history", *flags)
    watch.times, watch.memory = [sum(spent)], None
    with warehouse.connect(folder) as connection:
        return warehouse.public_rows(data, connection, "history")


def contests():
    for shape, rows in (("sparse", 1), ("skewed", 1), ("hot", 1), ("skewed", 10)):
        data = Workload(shape, rows * 1_000_000, LONG, "year")
        full = Entry("full refresh", add_day, data, ("--full-refresh",))
        reference = sql.reference(data, sql.range_frames)
        yield Contest(f"{shape}, {rows}M", Entry("ours", add_day, data), (full,), 4, reference=reference)
