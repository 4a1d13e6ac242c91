"""Converts keys. Unlike a cast it never rounds, since that would merge two entities."""

import re
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from typing import Any

from .casts import Converter, converter
from .scalars import plain, type_of
from .types import INTEGER, TIMESTAMP, ColumnType, Kind

# From here on a float stands for several integers, so it no longer says which key was meant.
EXACT_FLOAT_LIMIT = 2**53
# As most keys in URLs are.
_PLAIN_INTEGER = re.compile(r"[1-9][0-9]{0,17}").fullmatch


def key_type_of(value: object) -> ColumnType:
    """Like `type_of`, but a whole number is INTEGER: pandas turns integer keys to floats beside a null."""
    return INTEGER if _is_whole(plain(value)) else type_of(value).bare


@cache
def key_converter(column_type: ColumnType) -> Converter:
    """A function from a raw key to a canonical one of this type, or None. It raises ValueError."""
    if column_type.kind is Kind.UNKNOWN:
        return lambda raw: None if plain(raw) is None else key_converter(key_type_of(raw))(raw)
    is_integer = column_type.kind is Kind.INTEGER
    cast = converter(ColumnType(Kind.INTEGER, 64) if is_integer else column_type.bare)
    is_lossless = _IS_LOSSLESS[column_type.kind]
    wanted = "a 64-bit integer" if is_integer else str(column_type.bare)

    def convert(raw: object) -> object:
        value = plain(raw)
        if value is None:
            return None
        if column_type.kind is Kind.OTHER:
            raise ValueError(f"{raw!r} cannot be a key; use text, an integer or a UUID")
        if column_type.kind is Kind.TEXT and _is_whole(value) and _is_exact(value):
            value = int(value)
        try:
            key = cast(value)
            if is_lossless(value, key):
                return key
        except ValueError:
            pass
        raise ValueError(f"the key {raw!r} cannot be converted to {wanted} without loss")

    def convert_integer(raw: object) -> object:
        if type(raw) is int and -(2**63) <= raw < 2**63:
            return raw
        return int(raw) if type(raw) is str and _PLAIN_INTEGER(raw) else convert(raw)

    return convert_integer if is_integer else convert


def _is_whole(value: Any) -> bool:
    if type(value) is float:
        return value.is_integer()
    return type(value) is Decimal and value == value.to_integral_value()


def _is_exact(value: Any) -> bool:
    return type(value) is not float or abs(value) < EXACT_FLOAT_LIMIT


def _same_integer(value: Any, key: int) -> bool:
    if type(value) is str:
        return value == str(key)  # "007" and "7" are two keys
    return type(value) is not bool and _is_exact(value) and value == key


def _same_number(value: Any, key: float | Decimal | None) -> bool:
    if key is None or type(value) is bool:
        return False
    return bool(value == key) or Decimal(str(value)) == Decimal(str(key))


_IS_LOSSLESS: dict[Kind, Callable[[Any, Any], bool]] = {
    Kind.BOOLEAN: lambda value, key: type(value) is str or value == key,
    Kind.INTEGER: _same_integer,
    Kind.FLOAT: _same_number,
    Kind.DECIMAL: _same_number,
    Kind.TEXT: lambda value, _: type(value) in (str, int, date),
    Kind.UUID: lambda value, _: type(value) in (str, bytes),
    Kind.TIMESTAMP: lambda value, _: True,
    Kind.DATE: lambda value, key: converter(TIMESTAMP)(value) == datetime.combine(key, datetime.min.time()),
    Kind.DURATION: lambda value, _: True,
    Kind.OTHER: lambda value, _: False,
}
