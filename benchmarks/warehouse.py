"""Times a query in DuckDB, ours or a peer's, in the same database file and in the same way."""

import pyarrow as pa

from . import ours
from .stopwatch import Stopwatch
from .workload import Workload


def connect(folder):
    import duckdb

    return duckdb.connect(folder / "warehouse.duckdb", config={"autoinstall_known_extensions": False})


def public_rows(data: Workload, connection, table: str) -> pa.Table:
    columns = "columns(lambda name: not starts_with(name, '__f__'))"
    return connection.sql(f"select {columns} from {table} where {data.checked}").to_arrow_table()


def create_table(data: Workload, watch: Stopwatch, model: str, query=None) -> pa.Table:
    """`query(data)` stands in for `model`; without it, the SQL is what dbt compiled."""
    folder = ours.built(data, model)
    sql = query(data) if query else (folder / f"target/compiled/bench/models/{model}.sql").read_text()
    with connect(folder) as connection:
        for _ in watch.repeats():
            connection.execute("drop table if exists timed; checkpoint")
            with watch.timing():
                connection.execute(f"create table timed as {sql}")
        return public_rows(data, connection, "timed")
