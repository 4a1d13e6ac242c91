"""Finds the columns in SQL with DuckDB's own parser, and refuses SQL that reads more than its row."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from ..names import quote
from ..rewrites import IN_THE_MODEL, NOT_OF_THE_ROW, OTHER_ROWS, SUBQUERY
from ..tree import Settings
from .connection import cursor

type Syntax = dict[str, Any]

_REFUSED_CLASSES = {
    "WINDOW": OTHER_ROWS,
    "SUBQUERY": SUBQUERY,
    **dict.fromkeys(("STAR", "PARAMETER", "POSITIONAL_REFERENCE"), "name each column that it reads"),
}
_ORDERINGS = ("THAN", "BETWEEN", "GREATEST", "LEAST", "SORT", "_MAX", "_MIN")


def columns_read(sql: str, settings: Settings) -> tuple[str, ...]:
    syntax = _syntax(sql)
    for node in _nodes(syntax):
        if reason := _refusal(node):
            raise ValueError(reason)
    names = tuple(dict.fromkeys(_columns(syntax)))
    nulls = "".join(f", null as {quote(name)}" for name in names)
    try:
        with cursor(settings) as database:
            database.sql(f"from (select 1{nulls}) where ({sql}\n) is null")
    except ValueError as error:  # most are for want of the columns' types
        if "WHERE clause cannot" in str(error) or "UNNEST" in str(error):  # as a macro may hide
            raise ValueError(OTHER_ROWS) from None
        if str(error).startswith("Catalog Error"):
            raise ValueError(f"{error} Check its name, or {IN_THE_MODEL}") from None
    return names


def columns_ordered(sql: str) -> set[str]:
    """The columns whose order may matter to the result."""
    return {
        *_columns(node)
        for node in _nodes(_syntax(sql))
        if any(word in f"{node['type']} {node.get('function_name')}".upper() for word in _ORDERINGS)
    }


def _syntax(sql: str) -> Syntax:
    with cursor(frozendict()) as database:
        query = "select json_serialize_sql(?), json_serialize_sql('select 1')"
        parsed, bare = map(json.loads, database.execute(query, [f"select {sql}"]).fetchall()[0])
    if parsed["error"]:
        raise ValueError(f"it is not valid duckdb SQL: {parsed['error_message']}")
    select, bare = parsed["statements"][0]["node"], bare["statements"][0]["node"]
    items = select.get("select_list", [])
    if len(parsed["statements"]) != 1 or len(items) != 1 or select != bare | {"select_list": items}:
        raise ValueError("it must be exactly one SQL expression")
    if items[0]["alias"]:
        raise ValueError("leave out the alias, and quote a name that has spaces")
    return dict(items[0])


def _children(value: Any) -> Iterator[Syntax]:
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from [part] if isinstance(part, dict) and "class" in part else _children(part)


def _nodes(node: Syntax) -> list[Syntax]:
    return [node, *[*_nodes(child) for child in _children(node)]]


def _columns(node: Syntax) -> list[str]:
    if node["class"] == "COLUMN_REF":
        return [node["column_names"][0]]  # the rest are a struct's fields
    if node.get("syntax_type") == "LAMBDA_KEYWORD":
        parameters = {name.lower() for name in _columns(node["lhs"])}
        return [name for name in _columns(node["expr"]) if name.lower() not in parameters]
    names = [*_columns(child) for child in _children(node)]
    owner = node["qualified_name"]["path"][:-1] if node["class"] == "FUNCTION" else []  # as in name.lower()
    return names if not owner or owner[0] in ("main", "system", "pg_catalog") else [owner[0], *names]


def _refusal(node: Syntax) -> str | None:
    if node["class"] == "COLUMN_REF":  # some functions need no parentheses
        name = node["column_names"][0].lower()
        return NOT_OF_THE_ROW.get(name) if name.startswith(("current_", "localtime")) else None
    if node["class"] != "FUNCTION":
        return _REFUSED_CLASSES.get(node["class"])
    name = node["function_name"].lower()
    if name == "age" and len(node["arguments"]) + len(node["qualified_name"]["path"]) < 3:
        name = "now"  # from which it counts
    return NOT_OF_THE_ROW.get(name) or _refused_functions().get(name)


@cache
def _refused_functions() -> dict[str, str]:
    with cursor(frozendict()) as database:
        found = database.execute("""
            select function_name, function_type = 'aggregate'
            from duckdb_functions()
            where function_type = 'aggregate' or (stability = 'VOLATILE' and function_name <> 'error')
        """).fetchall()
    return {name: OTHER_ROWS if is_aggregate else NOT_OF_THE_ROW["random"] for name, is_aggregate in found}
