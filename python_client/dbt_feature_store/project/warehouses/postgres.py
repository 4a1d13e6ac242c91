"""PostgreSQL, through dbt's driver, psycopg2."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import psycopg2
import pyarrow as pa
from psycopg2 import extensions
lazy from dbt.adapters.contracts.connection import Connection, Identifier
lazy from dbt.adapters.postgres import PostgresConnectionManager

from ...errors import ProjectError
from .base import BOUND, QueryError, Warehouse

# Rows are Python objects only this many at a time.
_BATCH_ROWS = 10_000
_MISSING = {"42P01", "3F000"}  # no such table, no such schema
# Values as exact text, and for views the plans that macros/dialects/postgres.sql asks for.
_SETTINGS = {
    "extra_float_digits": 3,
    "datestyle": "iso",
    **dict.fromkeys(["enable_nestloop", "enable_mergejoin", "jit"], "off"),
}
_SQL_NAMES = {
    pa.bool_(): "boolean",
    pa.int64(): "bigint",
    pa.float64(): "double precision",
    pa.string(): "text",
    pa.timestamp("us"): "timestamp",
    pa.date32(): "date",
}
_ARROW_TYPES = {
    **{name: kind for kind, name in _SQL_NAMES.items()},
    "smallint": pa.int16(),
    "integer": pa.int32(),
    "real": pa.float32(),
    "numeric": pa.decimal128(38, 0),
    "timestamptz": pa.timestamp("us", "UTC"),
    **dict.fromkeys(["varchar", "bpchar", "name", "uuid"], pa.string()),
}
_TYPES = """
    select name, oid, typarray from unnest(%s) as name join pg_type on oid = cast(name as regtype)
    union all select 'text', oid, typarray from pg_type where typtype = 'e'
"""
_NAMES = """
    select case typtype when 'e' then 'text' else format_type(oid, null) end
    from unnest(%s) with ordinality as asked (oid, place) join pg_type using (oid) order by place
"""


class Session(Warehouse):
    """A table that has been read stays locked, so dbt cannot swap it until the transaction ends.

    The transaction keeps no snapshot, in which a table that dbt had swapped in since would look empty.
    """

    dialect = "postgres"

    def __init__(self, cursor: Any) -> None:
        self._cursor = cursor
        self._arrow_types: dict[int, pa.DataType] = {}
        self._execute("; ".join(f"set local {name} = {value}" for name, value in _SETTINGS.items()))
        for name, oid, array_oid in self._execute(_TYPES, [list(_ARROW_TYPES)]).fetchall():
            kind = _ARROW_TYPES[name]
            self._arrow_types |= {oid: kind, array_oid: pa.list_(kind)}
            if kind == pa.string():
                text = extensions.new_type((oid,), name, lambda value, _: value)
                extensions.register_type(text, cursor)
                extensions.register_type(extensions.new_array_type((array_oid,), name, text), cursor)

    @classmethod
    @contextmanager
    def connect(cls, credentials: Any, directory: Path) -> Iterator[Self]:
        with (
            closing(_open(credentials, directory)) as connection,
            cls.borrow(connection, directory) as session,
        ):
            yield session

    @classmethod
    @contextmanager
    def borrow(cls, connection: Any, directory: Path) -> Iterator[Self]:
        if not isinstance(connection, extensions.connection):
            raise ValueError(f"this project needs a psycopg2 connection, not a {type(connection).__name__}")
        with _reported():
            cursor = connection.cursor(cursor_factory=extensions.cursor)
        with closing(cursor), _transaction(connection, cursor):
            yield cls(cursor)

    def query(self, sql: str, bound: pa.Table | None = None) -> pa.Table:
        cursor = self._execute(sql if bound is None else f"with {self._bind(bound)} {sql}")
        types = [self._arrow_types.get(column.type_code) for column in cursor.description]
        batches = [_batch(rows, types) for rows in iter(lambda: cursor.fetchmany(_BATCH_ROWS), [])]
        table = pa.concat_tables(batches or [_batch([], types)], promote_options="permissive")
        return table.rename_columns([column.name for column in cursor.description])

    def columns(self, relation: str) -> dict[str, str]:
        found = self._execute(f"select * from {relation} as described limit 0").description
        oids = [column.type_code for column in found]
        return dict(
            zip(
                (column.name for column in found),
                map(_sized, found, self._execute(_NAMES, [oids]), strict=False),
                strict=True,
            )
        )

    def micros(self, sql: str, type_name: str) -> str:
        return f"cast(extract(epoch from {sql}) * 1000000 as bigint)"

    def _bind(self, bound: pa.Table) -> str:
        arrays = ", ".join(f"cast(%s as {_SQL_NAMES.get(kind, 'numeric')}[])" for kind in bound.schema.types)
        cte = f"{BOUND} ({', '.join(bound.column_names)}) as (select * from unnest({arrays}))"
        filled: bytes = self._cursor.mogrify(cte, [column.to_pylist() for column in bound.columns])
        return filled.decode(extensions.encodings[self._cursor.connection.encoding])

    def _execute(self, sql: str, values: list[Any] | None = None) -> Any:
        with _reported():
            self._cursor.execute(sql, values)
        return self._cursor


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except psycopg2.Error as error:
        raise QueryError(error, missing=error.pgcode in _MISSING) from None


@contextmanager
def _transaction(connection: Any, cursor: Any) -> Iterator[None]:
    """A read-only transaction, or a savepoint in the one that is open. Either is undone afterwards."""
    begin = "set transaction isolation level read committed, read only"
    if connection.info.transaction_status != extensions.TRANSACTION_STATUS_IDLE:
        begin = "savepoint feature_store; set transaction read only"
        undo = partial(cursor.execute, "rollback to feature_store; release feature_store")
    elif connection.autocommit:
        begin, undo = f"begin; {begin}", partial(cursor.execute, "rollback")
    else:
        undo = connection.rollback
    try:
        with _reported():
            cursor.execute(begin)
        yield
    finally:
        with suppress(psycopg2.Error):  # a lost connection has nothing to undo
            undo()


def _open(credentials: Any, directory: Path) -> Any:
    files = {name: getattr(credentials, name) for name in ("sslcert", "sslkey", "sslrootcert")}
    files = {
        name: str(directory / path) for name, path in files.items() if path and (directory / path).exists()
    }
    connection = Connection(Identifier("postgres"), "feature_store", replace(credentials, **files))
    try:
        handle = PostgresConnectionManager.open(connection).handle
        handle.commit()  # keeps the profile's `set role`
        return handle
    except Exception as error:
        kind = type(error).__name__
    raise ProjectError(f"cannot connect to PostgreSQL ({kind}); run `dbt debug` to see why")


def _sized(column: Any, name: tuple[str]) -> str:
    is_sized = name == ("numeric",) and column.precision is not None and column.precision <= 1000
    return f"numeric({column.precision}, {column.scale})" if is_sized else name[0]


def _batch(rows: Sequence[tuple[Any, ...]], types: Sequence[pa.DataType | None]) -> pa.Table:
    columns = zip(*rows, strict=True) if rows else [()] * len(types)
    return pa.table({str(n): _array(values, types[n]) for n, values in enumerate(columns)})


def _array(values: Sequence[Any], kind: pa.DataType | None) -> pa.Array:
    if kind is not None and not pa.types.is_decimal(getattr(kind, "value_type", kind)):
        return pa.array(values, kind)
    # Only its values tell the scale of a numeric. Arrow has no decimal NaN, and NaN is null.
    array = pa.array(values, from_pandas=True)
    return (
        array.cast(kind)
        if kind and pa.types.is_null(getattr(array.type, "value_type", array.type))
        else array
    )
