"""Typed values: what a column holds, and how any input becomes that, one value or one column at a time."""

from .arrays import cast_column, checked_timestamps, map_distinct, to_array, to_list, without_nans
from .casts import converter
from .columns import read_column, read_key_column, read_micros
from .keys import key_converter, key_type_of
from .scalars import plain, type_of
from .times import from_micros, to_micros
from .types import (
    BOOLEAN,
    DATE,
    DECIMAL,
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
    "map_distinct",
    "plain",
    "read_column",
    "read_key_column",
    "read_micros",
    "to_array",
    "to_list",
    "to_micros",
    "type_of",
    "widen",
    "without_nans",
]
