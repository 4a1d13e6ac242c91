"""Canonical values: None, bool, int, float (never NaN), Decimal, str, date, timedelta, UTC datetime."""

import sys
import uuid
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any

import numpy as np
import pyarrow as pa

from .times import from_micros, to_micros, zone_of
from .types import (
    BOOLEAN,
    DATE,
    DECIMAL,
    DURATION,
    FLOAT,
    INTEGER,
    OTHER,
    TEXT,
    TIMESTAMP,
    UNKNOWN,
    UUID,
    ColumnType,
    Kind,
)


def plain(value: Any) -> Any:
    """The canonical form of any input. A value of no known kind is returned as it is."""
    kind = type(value)
    if kind in _CANONICAL:
        return value
    try:
        convert = _converters[kind]
    except KeyError:
        convert = _converters[kind] = _converter_for(kind)
    return convert(value)


def type_of(value: object) -> ColumnType:
    """The type of a raw value; of the kind UNKNOWN for any spelling of null."""
    found = _TYPES.get(type(plain(value)), OTHER)
    if isinstance(value, uuid.UUID):
        return UUID
    if found is TIMESTAMP and isinstance(value, datetime) and (zone := zone_of(value)):
        return ColumnType(Kind.TIMESTAMP, zone=zone)
    if found is UNKNOWN and type(value).__name__ == "NAType":
        return ColumnType(Kind.UNKNOWN, has_na=True)
    if isinstance(value, np.number) and found.kind in (Kind.INTEGER, Kind.FLOAT):
        return ColumnType(found.kind, narrow=narrow_name(value.dtype))
    return found


def narrow_name(dtype: np.dtype[Any]) -> str | None:
    return dtype.name if dtype.itemsize < 8 or dtype.kind == "u" else None


def _converter_for(kind: type) -> Callable[[Any], object]:
    pandas = sys.modules.get("pandas")
    if pandas and kind in (type(pandas.NaT), type(pandas.NA)):
        return lambda _: None
    return next(convert for bases, convert in _CONVERTERS_BY_BASE if issubclass(kind, bases))


def _float(value: float) -> float | None:
    return float(value) if value == value else None


def _decimal(value: Decimal) -> Decimal | float | None:
    if value.is_finite():
        return Decimal(value)
    return None if value.is_nan() else float(value)


def _datetime(value: datetime) -> datetime:
    return value if type(value) is datetime and value.tzinfo is None else from_micros(to_micros(value))


def _timedelta(value: timedelta) -> timedelta:
    return timedelta(value.days, value.seconds, value.microseconds)


def _numpy_timedelta(value: Any) -> timedelta | None:
    if np.isnat(value):
        return None
    unit = np.datetime_data(value.dtype)[0]
    if unit in ("Y", "M"):
        return _MONTH * int(value.astype("m8[M]").astype(np.int64))
    length = (value.astype("m8[us]") if unit in ("ns", "ps", "fs", "as") else value).item()
    if not isinstance(length, timedelta):
        raise ValueError(f"{value!r} has no unit, or is too long")
    return length


def _interval(value: pa.MonthDayNano) -> timedelta:
    return _MONTH * int(value.months) + timedelta(value.days, microseconds=value.nanoseconds // 1000)


_MONTH = timedelta(days=30)  # as warehouses compare intervals
_CANONICAL = frozenset({type(None), bool, int, str, date, timedelta})

_TYPES = {
    type(None): UNKNOWN,
    bool: BOOLEAN,
    int: INTEGER,
    float: FLOAT,
    Decimal: DECIMAL,
    str: TEXT,
    datetime: TIMESTAMP,
    date: DATE,
    timedelta: DURATION,
}

_CONVERTERS_BY_BASE: tuple[tuple[type | tuple[type, ...], Callable[[Any], object]], ...] = (
    (Enum, lambda value: plain(value.value)),
    (np.bool_, bool),
    (np.timedelta64, _numpy_timedelta),  # NumPy counts it as an integer
    (timedelta, _timedelta),
    (pa.MonthDayNano, _interval),
    ((int, np.integer), int),
    ((float, np.floating), _float),
    (Decimal, _decimal),
    (str, str.__str__),
    (uuid.UUID, str),
    (datetime, _datetime),
    (date, lambda value: date(value.year, value.month, value.day)),
    (np.datetime64, lambda value: None if np.isnat(value) else from_micros(to_micros(value))),
    (pa.Scalar, lambda value: plain(value.as_py())),
    (object, lambda value: value),
)
_converters: dict[type, Callable[[Any], object]] = {}
