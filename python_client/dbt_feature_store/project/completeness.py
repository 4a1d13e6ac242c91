"""Checks that a latest model has every key. One that it left out would be served as if it had no events."""

import re

from ..errors import ProjectError
from .served import ServedTable

# In every row: how many rows the `latest_timestamp` call gave, before any SQL around it.
_KEY_COUNT = "__f__key_count"
_NOT_SQL = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}|--[^\n]*|/\*.*?\*/", re.DOTALL)


def check_complete(served: ServedTable) -> None:
    latest, name = served.latest, served.latest.node.name
    keys = ", ".join(map(latest.column, served.definition.keys))
    [found] = latest.warehouse.query(
        "select count(*) as kept, max(given) as given, max(copies) as copies from ("
        f"select max({latest.column(_KEY_COUNT)}) as given, count(*) as copies "
        f"from {latest.sql} as t group by {keys}) as by_key"
    ).to_pylist()
    if not found["kept"]:
        problem = "has no rows" if _may_have_lost_all(served) else None
    elif found["kept"] != found["given"]:
        problem = f"has {found['kept']} of its {found['given']} keys"
    else:
        problem = "repeats a key" if found["copies"] > 1 else None
    if problem:
        raise ProjectError(
            f"{name} {problem}, and the client needs one row for each key; filter and join in a model "
            f"before or after it, and run `dbt build --select +{name}`"
        )


def _may_have_lost_all(served: ServedTable) -> bool:
    """No row is left to give the count. A bare call left nothing out, whatever its table has gained since."""
    if not _NOT_SQL.sub("", served.latest.node.raw["raw_code"]).strip():
        return False
    table, definition = served.table, served.definition
    columns = map(table.column, (*definition.keys, definition.timestamp_column))
    counts = " and ".join(f"{column} is not null" for column in columns)
    return bool(
        table.warehouse.query(f"select 1 as one from {table.sql} as t where {counts} limit 1").num_rows
    )
