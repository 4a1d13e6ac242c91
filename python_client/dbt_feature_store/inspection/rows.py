"""Reads a few keys' rows from the warehouse, as canonical Python values."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..expressions import Expression
from ..features import PlainTable, Table
from ..online.evaluator import sortable
from ..project import Relation, TableModels
from ..project.warehouses import BOUND
from ..values import (
    OTHER,
    ColumnType,
    converter,
    from_micros,
    key_converter,
    plain,
    to_array,
    to_list,
    to_micros,
)

Key = tuple[Any, ...]
Row = dict[str, Any]


def read_rows(
    relation: Relation, table: Table, keys: Sequence[Key], columns: Iterable[str], until: int | None = None
) -> list[list[Row]]:
    """For each key, its rows: these columns, and with `until` the timestamp, ascending to that time."""
    names = list(dict.fromkeys(columns))
    selected = ["b.n", *map(relation.column, names)]
    clauses = f"from {relation.sql} as t join {BOUND} as b on {relation.matches(table.keys)}"
    if until is not None:
        time = relation.micros(table.timestamp_column)
        selected.append(time)
        clauses += f" where {time} <= {until:d} order by {time}"
    bound = relation.bindable(table.keys, keys).append_column("n", [range(len(keys))])
    aliased = ", ".join(f"{sql} as v{n}" for n, sql in enumerate(selected))
    found = relation.warehouse.query(f"select {aliased} {clauses}", bound)
    rows: list[list[Row]] = [[] for _ in keys]
    for n, *values in zip(*(to_list(column, OTHER) for column in found.columns), strict=True):
        row = dict(zip(names, map(plain, values), strict=False))
        if until is not None:
            row[table.timestamp_column] = from_micros(values[-1])
        rows[n].append(row)
    return rows


def read_events(models: TableModels, keys: Sequence[Key], until: int) -> list[list[Row]]:
    """For each key, the events that SQL counts, oldest first."""
    table = models.definition
    found = read_rows(models.source, table, keys, table.columns, until)
    return [_without_retries(table, [typed(table, row) for row in rows]) for rows in found]


def typed(table: Table, row: Mapping[str, Any]) -> Row:
    """The columns that the table reads, converted as the engine would, with the timestamp first."""
    time = table.floored(to_micros(row[table.timestamp_column]))
    return {table.timestamp_column: from_micros(time)} | {
        name: (key_converter if name in table.identifiers else converter)(table.types[name])(row[name])
        for name in table.columns
    }


def _without_retries(table: Table, rows: list[Row]) -> list[Row]:
    """Of the rows that share an id, SQL keeps the earliest, and then the one with the least inputs."""
    if not table.event_id_column:
        return rows
    firsts: dict[object, Row] = {}
    for row in rows:
        id = row[table.event_id_column]
        first = firsts.setdefault(id, row)
        is_tied = first is not row and first[table.timestamp_column] == row[table.timestamp_column]
        if is_tied and id is not None and row != first and _inputs(table, row) < _inputs(table, first):
            firsts[id] = row
    return [row for row in rows if (id := row[table.event_id_column]) is None or firsts[id] is row]


def evaluate(expression: Expression, rows: Sequence[Row], types: Mapping[str, ColumnType]) -> list[Any]:
    bound = expression.bind(types)
    columns = {name: to_array([row[name] for row in rows], types[name]) for name in expression.columns}
    return to_list(bound.evaluate(columns, len(rows)), bound.type)


def _inputs(table: Table, row: Row) -> list[tuple[bool, Any]]:
    """What SQL orders tied retries by."""
    if isinstance(table, PlainTable):
        ends = evaluate(table.valid_to, [row], table.types) if table.valid_to else []
        values = [row.get(table.created_column or ""), *ends, *(row[name] for name in table.values)]
    else:
        values = [evaluate(expression, [row], table.types)[0] for expression in table.inputs.values()]
    return list(map(sortable, values))
