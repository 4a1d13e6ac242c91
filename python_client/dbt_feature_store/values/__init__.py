"""Typed values: what a column holds, and how any input becomes that, one value or one column at a time."""

from .arrays import cast_column, checked_timestamps, map_distinct, roomy, to_array, to_list, without_nans
from .casts import converter
from .columns import read_column, read_key_column, read_micros
from .keys import key_converter, key_type_of
from .learning import learned, learned_column
from .scalars import plain, type_of
from .series import to_series
from .times import from_micros, to_micros, zone_named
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
    widen,
)

__all__ = [
    "BOOLEAN",
    "DATE",
    "DECIMAL",
    "DURATION",
    "FLOAT",
    "INTEGER",
    "OTHER",
    "TEXT",
    "TIMESTAMP",
    "UNKNOWN",
    "UUID",
    "ColumnType",
    "Kind",
    "cast_column",
    "checked_timestamps",
    "converter",
    "from_micros",
    "key_converter",
    "key_type_of",
    "learned",
    "learned_column",
    "map_distinct",
    "plain",
    "read_column",
    "read_key_column",
    "read_micros",
    "roomy",
    "to_array",
    "to_list",
    "to_micros",
    "to_series",
    "type_of",
    "widen",
    "without_nans",
    "zone_named",
]
