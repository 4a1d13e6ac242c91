"""Checks that a latest model has every key. One that it left out would be served as if it had no events."""

import re

import pyarrow as pa

from ..errors import ProjectError
from .models import TableModels

# In every row: how many rows the `latest_timestamp` call gave, before any SQL around it.
_KEY_COUNT = "__f__key_count"
_NOT_SQL = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}|--[^\n]*|/\*.*?\*/", re.DOTALL)


def check_complete(models: TableModels, state: pa.Table) -> None:
    name = models.latest.node.name
    if not len(state):
        problem = "has no rows" if _may_have_lost_all(models) else None
    elif len(state) != (given := state[_KEY_COUNT][0].as_py()):
        problem = f"has {_counted(len(state), 'row')} for its {_counted(given, 'key')}"
    else:
        problem = None
    if problem:
        raise ProjectError(
            f"{name} {problem}, and the client needs one row for each key; filter and join in a model "
            f"before or after it, and run `dbt build --select +{name}`"
        )


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _may_have_lost_all(models: TableModels) -> bool:
    """No row is left to give the count. A bare call left nothing out, whatever its table has gained since."""
    if not _NOT_SQL.sub("", models.latest.node.raw["raw_code"]).strip():
        return False
    table, definition = models.table, models.definition
    columns = map(table.column, (*definition.keys, definition.timestamp_column))
    counts = " and ".join(f"{column} is not null" for column in columns)
    return bool(
        table.warehouse.query(f"select 1 as one from {table.sql} as t where {counts} limit 1").num_rows
    )
