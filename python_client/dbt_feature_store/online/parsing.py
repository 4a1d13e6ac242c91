"""Reads a row: converts its columns, learns their types, and evaluates the table's inputs."""

from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import Any

from ..features import Table
from ..offline.codec import storable
from ..values import (
    UNKNOWN,
    ColumnType,
    Kind,
    converter,
    from_micros,
    key_converter,
    key_type_of,
    learned,
    to_micros,
)

type Key = Any  # a bare value, or a tuple for a composite key
type Row = Mapping[str, Any]
type Reader = Callable[[Row], Any]

_BIGINT = ColumnType(Kind.INTEGER, 64)


def parts_of(key: Key) -> tuple[Any, ...]:
    return key if type(key) is tuple else (key,)


class WiderType(Exception):
    """A value needs its column to have a wider type than the one that this parser was made for."""

    def __init__(self, column: str, column_type: ColumnType) -> None:
        self.column, self.type = column, column_type


class Parser:
    """`readers` are the inputs, as functions of the converted columns, each with its text for errors."""

    def __init__(self, table: Table, types: Mapping[str, ColumnType], readers: list[tuple[str, Reader]]):
        self._table, self._readers = table, readers
        self._timestamp, self._event_id = table.timestamp_column, table.event_id_column
        self._converters = [(name, _converter(table, name, known)) for name, known in types.items()]
        self._key_converters = [(name, key_converter(types[name])) for name in table.keys]
        self._key = itemgetter(*table.keys)
        self._is_composite, self._reads_timestamp = len(table.keys) > 1, self._timestamp in types

    def parse(self, row: Row) -> tuple[Key, list[Any], dict[str, Any]]:
        """The key, or None if a part is null; the time, the id and the inputs; and the converted columns."""
        columns, name = {}, self._timestamp
        try:
            time = to_micros(row[name])
            for name, convert in self._converters:
                columns[name] = convert(row[name])
        except ValueError as error:
            raise ValueError(f"column {name!r}: {error}") from None
        fields: list[Any] = [
            time - time % self._table.tick,
            columns[self._event_id] if self._event_id else None,
        ]
        key = self._key(columns)
        if key is None or (self._is_composite and None in key):
            return None, fields, columns
        if self._reads_timestamp:
            columns[self._timestamp] = from_micros(fields[0])
        try:
            for name, read in self._readers:  # noqa: B007
                fields.append(read(columns))
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        return key, fields, columns

    def key(self, parts: Row) -> Key:
        """The key that a lookup names; None if a part of it is null."""
        values = []
        for name, convert in self._key_converters:
            try:
                values.append(convert(parts[name]))
            except ValueError as error:
                raise ValueError(f"column {name!r}: {error}") from None
        if self._is_composite:
            return None if None in values else tuple(values)
        return values[0]


def _converter(table: Table, name: str, known: ColumnType) -> Callable[[Any], object]:
    is_identifier, is_number = name in table.identifiers, name in table.numbers
    cast = (
        key_converter(known) if is_identifier else storable if known.kind is Kind.OTHER else converter(known)
    )
    learns = not table.in_dbt and (known == UNKNOWN or not is_identifier)

    def convert(raw: object) -> object:
        if raw is None:
            return None
        if learns:
            wider = key_type_of(raw) if is_identifier else learned(known, raw, as_number=is_number)
            if wider != known:
                raise WiderType(name, wider)
        value = cast(raw)
        if type(value) is str:
            value.encode()  # half a surrogate pair could not be stored
        return value

    # Most values need none of that.
    if known.exact_type is int or known == _BIGINT or (is_identifier and known.kind is Kind.INTEGER):
        return lambda raw: raw if type(raw) is int and -(2**63) <= raw < 2**63 else convert(raw)
    if known.exact_type is float:
        return lambda raw: raw if type(raw) is float and raw == raw else convert(raw)
    if known.exact_type is str and not is_number:
        return lambda raw: raw if type(raw) is str and raw.isascii() else convert(raw)
    return convert
