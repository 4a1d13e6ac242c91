"""A Spark server, by Thrift, HTTP or ODBC. These have no Arrow and garble arrays, so rows come as JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import pyarrow as pa
lazy from dbt.adapters.contracts.connection import Connection, Identifier
lazy from dbt.adapters.spark import SparkConnectionManager

from ....errors import ProjectError

_ARROW_TYPES = {
    "boolean": pa.bool_(),
    "tinyint": pa.int8(),
    "smallint": pa.int16(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
    "timestamp_ntz": pa.timestamp("us"),
}


@contextmanager
def connect(credentials: Any) -> Iterator[Any]:
    with closing(_open(credentials)) as connection:
        yield connection


def execute(cursor: Any, sql: str) -> list[Any]:
    cursor.execute(sql)
    return list(cursor.fetchall()) if cursor.description else []


def read(cursor: Any, sql: str) -> pa.Table:
    """Values travel as text, which Arrow parses exactly."""
    described = execute(cursor, f"describe query {sql}")
    types = {f"c{n}": _arrow_type(row[1]) for n, row in enumerate(described)}
    fields = ", ".join(f"{_as_text(name, kind)} as {name}" for name, kind in types.items())
    rows = execute(cursor, f"select to_json(struct({fields})) from ({sql}) as found ({', '.join(types)})")
    text = {
        name: pa.list_(pa.string()) if pa.types.is_list(kind) else pa.string() for name, kind in types.items()
    }
    table = pa.Table.from_pylist([json.loads(row[0]) for row in rows], pa.schema(text))
    return table.cast(pa.schema(types)).rename_columns([row[0] for row in described])


def _open(credentials: Any) -> Any:
    try:
        return SparkConnectionManager.open(
            Connection(Identifier("spark"), "feature_store", credentials)
        ).handle.handle
    except Exception as error:
        kind = type(error).__name__
    raise ProjectError(f"cannot connect to Spark ({kind}); run `dbt debug` to see why")


def _arrow_type(type_name: str) -> pa.DataType:
    if match := re.fullmatch(r"array<(.*)>", type_name):
        return pa.list_(_arrow_type(match[1]))
    if match := re.fullmatch(r"decimal\((\d+),(\d+)\)", type_name):
        return pa.decimal128(int(match[1]), int(match[2]))
    return _ARROW_TYPES.get(type_name, pa.string())


def _as_text(sql: str, kind: pa.DataType) -> str:
    if pa.types.is_list(kind):
        return f"transform({sql}, item -> {_as_text('item', kind.value_type)})"
    if kind == _ARROW_TYPES["timestamp"]:
        return f"date_format({sql}, 'yyyy-MM-dd HH:mm:ss.SSSSSSXXX')"
    return f"cast({sql} as string)"
