"""Spark, through a session or a server."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

from ....expressions.names import quote
from ..base import BOUND, QueryError, Warehouse
from . import server, session

_SQL_NAMES = {
    pa.bool_(): "boolean",
    pa.int64(): "bigint",
    pa.float64(): "double",
    pa.string(): "string",
    pa.date32(): "date",
}


class Session(Warehouse):
    """Spark has no transactions: each query sees the tables as they are then."""

    dialect = "spark"

    def __init__(self, execute: Callable[[str], list[Any]], read: Callable[[str], pa.Table]) -> None:
        self._execute = execute
        self._read = read

    @classmethod
    @contextmanager
    def connect(cls, credentials: Any, directory: Path) -> Iterator[Self]:
        is_session = credentials.method == "session"
        opened = session.connect(credentials, directory) if is_session else server.connect(credentials)
        with opened as connection, cls.borrow(connection, directory) as borrowed:
            yield borrowed

    @classmethod
    @contextmanager
    def borrow(cls, connection: Any, directory: Path) -> Iterator[Self]:
        if hasattr(connection, "createDataFrame"):
            yield cls(lambda sql: connection.sql(sql).collect(), lambda sql: connection.sql(sql).toArrow())
        elif hasattr(connection, "cursor"):
            with _reported():
                cursor = connection.cursor()
            try:
                yield cls(partial(server.execute, cursor), partial(server.read, cursor))
            finally:
                cursor.close()
        else:
            name = type(connection).__name__
            raise ValueError(
                f"this project needs a SparkSession or a connection to a Spark server, not a {name}"
            )

    def query(self, sql: str, bound: pa.Table | None = None) -> pa.Table:
        with _reported():
            return self._read(sql if bound is None else f"with {BOUND} as ({_select_from(bound)}) {sql}")

    def columns(self, relation: str) -> dict[str, str]:
        with _reported():
            if not relation.startswith("("):
                # Spark remembers a table's files, which another process may have replaced since.
                self._execute(f"refresh table {relation}")
            rows = self._execute(f"describe query select * from {relation} as described")
        return {name: type_name for name, type_name, *_ in rows}

    def micros(self, sql: str, type_name: str) -> str:
        if type_name == "timestamp":
            return f"unix_micros({sql})"
        return f"((cast({sql} as timestamp_ntz) - timestamp_ntz '1970-01-01') div interval '0.000001' second)"

    def quote(self, name: str) -> str:
        return quote(name, "`")


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each driver has classes of its own
        is_missing = "TABLE_OR_VIEW_NOT_FOUND" in str(error) or "SCHEMA_NOT_FOUND" in str(error)
        raise QueryError(error, missing=is_missing) from None


def _select_from(rows: pa.Table) -> str:
    """A query for these rows. As one hexadecimal literal, they need no escaping and leave no view behind."""
    fields = ", ".join(f"{field.name}: {_sql_name(field.type)}" for field in rows.schema)
    text = json.dumps(rows.to_pylist(), default=str).encode().hex()
    return f"select inline(from_json(cast(x'{text}' as string), 'array<struct<{fields}>>'))"


def _sql_name(kind: pa.DataType) -> str:
    return f"decimal({kind.precision}, {kind.scale})" if pa.types.is_decimal(kind) else _SQL_NAMES[kind]
