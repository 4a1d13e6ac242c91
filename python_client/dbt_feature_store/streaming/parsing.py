"""Reads a row: converts its columns, learns their types, and evaluates the table's inputs."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..definitions import Table
from ..expressions import Bound
from ..stores.codec import storable
from ..values import (
    FLOAT,
    UNKNOWN,
    ColumnType,
    Kind,
    converter,
    from_micros,
    key_converter,
    key_type_of,
    to_micros,
    type_of,
    widen,
)
from .codegen import Namespace

Key = Any  # a bare value, or a tuple for a composite key
Event = tuple[Any, ...]  # (time, event id, *inputs)
Parsed = tuple[Key, Event, tuple[Any, ...]]  # the last holds the values of the table's columns

MOST_DIGITS = 38  # what Parquet and warehouses hold
_INTEGER_LIMIT = 10**MOST_DIGITS
_NOT_YET_FLOAT = (Kind.BOOLEAN, Kind.INTEGER, Kind.DECIMAL)


class WiderType(Exception):
    """A value needs its column to have a wider type than the one that this code was made for."""

    def __init__(self, column: str, column_type: ColumnType) -> None:
        self.column, self.type = column, column_type


class RowFilter(NamedTuple):
    """A filter that pandas has to apply, as a function of these columns' values."""

    is_match: Callable[..., bool]
    columns: tuple[str, ...]


class _Column(NamedTuple):
    name: str
    variable: str
    exact_type: str | None
    convert: Callable[[object], object]


def refused(place: str, error: Exception) -> ValueError:
    return ValueError(f"{place}: {error}")


def wider_type(known: ColumnType, seen: ColumnType, texts: Callable[[], list[str]]) -> ColumnType:
    """Like `widen`, and text among numbers is the number that it spells: a cast to integer would round it."""
    if seen.kind is Kind.TEXT and known.kind in _NOT_YET_FLOAT and any(map(_is_fraction, texts())):
        return FLOAT
    return widen(known, seen)


def _is_fraction(text: str) -> bool:
    try:
        return not float(text).is_integer()
    except ValueError:
        return False


def parser(
    table: Table,
    types: Mapping[str, ColumnType],
    inputs: Mapping[str, Bound],
    row_filters: Mapping[str, RowFilter],
) -> Callable[[Mapping[str, Any]], Parsed | None]:
    """A function of a row, which gives None for a null key, and raises KeyError for a missing column."""
    names = Namespace(to_micros=to_micros, from_micros=from_micros, floored=table.floored, refused=refused)
    columns = []
    for number, name in enumerate(table.columns):
        exact_type = _unchecked_class(types[name], name in table.identifiers)
        columns.append(_Column(name, f"c{number}", exact_type, _converter(table, name, types[name])))
    variables = {column.name: column.variable for column in columns} | {table.timestamp_column: "timestamp"}
    for name, (is_match, read) in row_filters.items():
        variables[name] = f"{names.constant(is_match)}({', '.join(variables[column] for column in read)})"
    scope = names.run(
        "parse",
        columns=columns,
        keys=[variables[key] for key in table.keys],
        event_id=variables[table.event_id_column] if table.event_id_column else None,
        timestamp_column=table.timestamp_column,
        tick=table.tick,
        reads_timestamp=any(table.timestamp_column in e.columns for e in table.inputs.values()),
        inputs=[
            {
                "source": bound.source(variables, names.constant),
                "text": table.inputs[id].text,
                "convert": float if bound.type.kind is Kind.DECIMAL else None,
            }
            for id, bound in inputs.items()
        ],
    )
    return scope["parse"]  # type: ignore[no-any-return]


def _unchecked_class(column_type: ColumnType, is_identifier: bool) -> str | None:
    """The class of which most values can skip the converter."""
    if (
        column_type.kind is Kind.INTEGER
        and (is_identifier or column_type.bits == 64)
        and not column_type.unsigned
    ):
        return "int"
    return column_type.exact_type.__name__ if column_type.exact_type else None


def _converter(table: Table, name: str, known: ColumnType) -> Callable[[object], object]:
    is_identifier = name in table.identifiers
    cast = (
        key_converter(known) if is_identifier else storable if known.kind is Kind.OTHER else converter(known)
    )
    learns = not table.in_dbt and (known == UNKNOWN or not is_identifier)

    def convert(raw: object) -> object:
        try:
            if learns and raw is not None:
                seen = key_type_of(raw) if is_identifier else type_of(raw)
                if seen is not known and (wider := wider_type(known, seen, lambda: [str(raw)])) != known:
                    raise WiderType(name, wider)
            value = cast(raw)
            if type(value) is str:
                value.encode()  # half a surrogate pair could not be stored
            elif type(value) is int and abs(value) >= _INTEGER_LIMIT and not table.in_dbt:
                raise ValueError(f"{value} has more than {MOST_DIGITS} digits")
            return value
        except ValueError as error:
            raise refused(f"column {name!r}", error) from None

    return convert
