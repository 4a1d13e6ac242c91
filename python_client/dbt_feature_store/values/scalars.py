"""Canonical Python values: None, bool, int, float (never NaN), Decimal, str, naive UTC datetime and date."""

import sys
import uuid
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import Any

import numpy as np
import pyarrow as pa

from .times import from_micros, to_micros
from .types import BOOLEAN, DATE, DECIMAL, FLOAT, INTEGER, OTHER, TEXT, TIMESTAMP, UNKNOWN, UUID, ColumnType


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
    """The type of a raw value; UNKNOWN for any spelling of null."""
    return UUID if isinstance(value, uuid.UUID) else _TYPES.get(type(plain(value)), OTHER)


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


_CANONICAL = frozenset({type(None), bool, int, str, date})

_TYPES = {
    type(None): UNKNOWN,
    bool: BOOLEAN,
    int: INTEGER,
    float: FLOAT,
    Decimal: DECIMAL,
    str: TEXT,
    datetime: TIMESTAMP,
    date: DATE,
}

_CONVERTERS_BY_BASE: tuple[tuple[type | tuple[type, ...], Callable[[Any], object]], ...] = (
    (Enum, lambda value: plain(value.value)),
    (np.bool_, bool),
    (np.timedelta64, lambda value: None if np.isnat(value) else value),  # NumPy counts it as an integer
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
