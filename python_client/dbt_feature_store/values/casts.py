"""Converts one value to a column's type, as a SQL cast would."""

import re
import struct
import uuid
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cache
from typing import Any

lazy import pandas as pd

from .scalars import plain
from .times import from_micros, to_micros
from .types import ColumnType, Kind

type Converter = Callable[[Any], Any]

_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?\s*", re.ASCII | re.IGNORECASE)
# pandas reads more, and guesses: a bare number is nanoseconds to it, and P1M a minute.
_DURATION = re.compile(
    r"-?P(\d+[WD])*(T([\d.]+[HMS])+)?|-?[\d.]+ ?[a-z]{2,}|(-?\d+ days?,? \+?|-)?\d+:\d\d:\d\d(\.\d+)?"
)
_TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0"), False),
}
_SINGLE = struct.Struct("<f")


@cache
def converter(column_type: ColumnType) -> Converter:
    """A function from any raw value to a canonical one of this type, or None. It raises ValueError."""
    if column_type.kind in (Kind.UNKNOWN, Kind.OTHER):
        return plain
    cast = _limited(_CASTS[column_type.kind], column_type)

    def convert(raw: object) -> object:
        value = plain(raw)
        if value is None:
            return None
        try:
            return cast(value)
        except (ValueError, TypeError, KeyError, ArithmeticError) as error:
            if column_type.kind in (Kind.TIMESTAMP, Kind.DATE):
                raise ValueError(str(error)) from None  # it already says why
            if column_type.labels is not None:
                raise ValueError(f"{raw!r} is not among the labels {list(column_type.labels)}") from None
            raise ValueError(f"{raw!r} cannot be converted to {column_type}") from None

    if column_type.kind is Kind.INTEGER and column_type.bits:
        # Such a type has no `exact_type`, so each event's value comes through here.
        least, greatest = column_type.bounds
        return lambda raw: raw if type(raw) is int and least <= raw <= greatest else convert(raw)
    return convert


def _limited(cast: Converter, column_type: ColumnType) -> Converter:
    """Add the rounding and the range check of a warehouse's type."""
    if (labels := column_type.labels) is not None:
        return lambda value: labels[column_type.ranks[cast(value)]]
    if column_type.precision is not None:
        step = Decimal(1).scaleb(-(column_type.scale or 0))
        context = Context(prec=column_type.precision, rounding=ROUND_HALF_UP)
        return lambda value: context.plus(context.quantize(cast(value), step))  # `plus` drops a zero's sign
    if not column_type.bits:
        return cast
    if column_type.kind is Kind.FLOAT:
        return lambda value: None if (x := cast(value)) is None else _SINGLE.unpack(_SINGLE.pack(x))[0]
    least, greatest = column_type.bounds

    def within_bounds(value: object) -> object:
        if least <= (integer := cast(value)) <= greatest:
            return integer
        raise OverflowError

    return within_bounds


def _boolean(value: Any) -> bool:
    if type(value) in (bool, int, float, Decimal):
        return bool(value)
    return _TRUTHS[_text(value).strip().lower()]


def _integer(value: Any) -> int:
    if type(value) is int:
        return value
    if type(value) is float:
        return round(value)  # SQL rounds a float half to even, and a decimal half away from zero
    return int(_decimal(value).to_integral_value(ROUND_HALF_UP))


def _float(value: Any) -> float | None:
    if type(value) not in (float, int, bool, Decimal, str):
        raise TypeError
    number = float(value)
    return number if number == number else None


def _decimal(value: Any) -> Decimal:
    if type(value) in (Decimal, int, bool):
        return Decimal(value)
    if type(value) in (float, str) and _NUMBER.fullmatch(str(value)):
        return Decimal(str(value))
    raise TypeError


def _text(value: Any) -> str:
    if type(value) is bool:
        return "true" if value else "false"
    if type(value) is Decimal:
        return format(value, "f")
    if type(value) is datetime and value.microsecond:
        return str(value).rstrip("0")
    if type(value) in (str, int, float, datetime, date):
        return str(value)
    raise TypeError


def _uuid(value: Any) -> str:
    if type(value) is bytes:
        return str(uuid.UUID(bytes=value))
    return str(uuid.UUID(_text(value)))


def _timestamp(value: Any) -> datetime:
    return value if type(value) is datetime else from_micros(to_micros(value))


def _duration(value: Any) -> Any:
    if type(value) is timedelta:
        return value
    if not _DURATION.fullmatch(value):
        raise ValueError
    return plain(pd.Timedelta(value))


_CASTS: dict[Kind, Converter] = {
    Kind.BOOLEAN: _boolean,
    Kind.INTEGER: _integer,
    Kind.FLOAT: _float,
    Kind.DECIMAL: _decimal,
    Kind.TEXT: _text,
    Kind.UUID: _uuid,
    Kind.TIMESTAMP: _timestamp,
    Kind.DURATION: _duration,
    Kind.DATE: lambda value: _timestamp(value).date(),
}
