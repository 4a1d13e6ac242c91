"""Learns the type of a column that no warehouse declares, from its values in their order."""

import re
import uuid
from datetime import datetime, time
from functools import partial, reduce
from typing import Any

import pyarrow.compute as pc

from .arrays import cast_column, to_array
from .casts import converter
from .columns import Typed, arrow_or_objects, read_array, unsupported
from .scalars import plain, type_of
from .types import BOOLEAN, DECIMAL, FLOAT, INTEGER, OTHER, TEXT, TIMESTAMP, UNKNOWN, ColumnType, Kind, widen

_MOST_DIGITS = 38  # what Parquet and warehouses hold
_INTEGER_LIMIT = 10**_MOST_DIGITS
_INTEGER = re.compile(r"[-+]?\d+", re.ASCII)
_NUMERIC = (Kind.BOOLEAN, Kind.INTEGER, Kind.DECIMAL, Kind.FLOAT)


def learned(known: ColumnType, raw: object, as_number: bool = False) -> ColumnType:
    """The column's type once it has also held this value, which that type's `converter` then takes.

    It is `known` itself unless something changes. Text among numbers is the number that it spells, and so
    is all text `as_number`.
    """
    if raw is None or (type(raw) is known.exact_type and _is_ordinary(raw, as_number)):
        return known
    if type(raw) is datetime and known.kind is Kind.TIMESTAMP and (known.zone or not raw.tzinfo):
        return known
    value, seen = plain(raw), type_of(raw)
    if as_number and known.kind in (Kind.TEXT, Kind.UUID) and value is not None:
        known = UNKNOWN
    if seen.kind is Kind.TEXT:
        seen = _spelled(known, value, as_number)
    elif known.kind is Kind.TEXT and seen.kind not in (Kind.UUID, Kind.UNKNOWN):
        # As text it would lose its order, with 9 above 100, and the earlier text may not be of its kind.
        raise ValueError(f"{raw!r} is not text, as the column's earlier values are; give them all one type")
    wider = widen(known, seen)
    value = converter(wider)(raw)
    if type(value) is int and abs(value) >= _INTEGER_LIMIT:
        raise ValueError(f"{raw!r} has more than {_MOST_DIGITS} digits")
    return wider


def learned_column(known: ColumnType, column: Any, as_number: bool = False) -> Typed:
    """The column's canonical values, and the type that `learned` gives over them."""
    learn = partial(learned, as_number=as_number)
    values = arrow_or_objects(column)
    if isinstance(values, list):
        known = reduce(learn, values, known)
        if known.kind is Kind.OTHER:
            raise unsupported(next((value for value in values if type_of(value) == OTHER), values[:1]))
        return to_array(list(map(converter(known), values)), known), known
    array, found = read_array(values, column)
    if found.kind is Kind.TEXT and (as_number or known.kind in (*_NUMERIC, Kind.DATE)):
        known = reduce(learn, array.unique().to_pylist(), known)  # each text may spell another type
        known = widen(known, ColumnType(Kind.UNKNOWN, has_na=found.has_na))
    else:
        if array.null_count < len(array) and known.kind in (Kind.TEXT, Kind.UUID):
            # The first value decides whether text can go on as such.
            first = array[pc.index(array.is_valid(), True).as_py()]
            known = learn(known, uuid.UUID(first.as_py()) if found.kind is Kind.UUID else first)
        known = widen(known, found)
    return cast_column(array, found, known), known


def _is_ordinary(value: Any, as_number: bool) -> bool:
    if type(value) is str:
        return value.isascii() and not as_number
    return type(value) is not int or -_INTEGER_LIMIT < value < _INTEGER_LIMIT


def _spelled(known: ColumnType, text: str, as_number: bool) -> ColumnType:
    """The type that text has in this column. A cast to the known type could round it."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError(f"{text!r} has half a surrogate pair, so it cannot be stored") from None
    if known.kind is Kind.DATE:
        return known if converter(TIMESTAMP)(text).time() == time() else TIMESTAMP
    if known.kind not in _NUMERIC and not (as_number and known.kind is Kind.UNKNOWN):
        return TEXT
    if _INTEGER.fullmatch(text.strip()):
        return BOOLEAN if known.kind is Kind.BOOLEAN and text in ("0", "1") else INTEGER
    try:
        float(text)
    except ValueError:
        if known.kind is Kind.BOOLEAN:
            return BOOLEAN
        raise ValueError(f"{text!r} is not a number") from None
    return DECIMAL if known.kind is Kind.DECIMAL else FLOAT
