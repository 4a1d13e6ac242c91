"""Canonical values as the pandas column that the user would have."""

import uuid
from typing import Any

import pyarrow as pa
lazy import pandas as pd

from .arrays import to_list
from .times import zone_named
from .types import ColumnType, Kind

# For each kind: the dtype without missing values, with them, and with NA for them.
_DTYPES = {
    Kind.UNKNOWN: ("float64", "float64", "Float64"),
    Kind.BOOLEAN: ("bool", "object", "boolean"),
    Kind.INTEGER: ("int64", "float64", "Int64"),
    Kind.FLOAT: ("float64", "float64", "Float64"),
    Kind.TEXT: ("str", "str", "string"),
    Kind.TIMESTAMP: ("datetime64[us]",) * 3,
    Kind.DURATION: ("timedelta64[us]",) * 3,
}


def to_series(values: list[Any] | pa.Array, column_type: ColumnType) -> pd.Series[Any]:
    if not isinstance(values, list):
        values = to_list(values, column_type)
    if column_type.kind is Kind.UUID:
        values = [value and uuid.UUID(value) for value in values]
    try:
        series: pd.Series[Any] = pd.Series(values, dtype=_dtype(column_type, values))
    except OverflowError, TypeError:  # integers beyond 64 bits
        series = pd.Series(values, dtype=object)
    if column_type.zone:
        series = series.dt.tz_localize("UTC").dt.tz_convert(zone_named(column_type.zone))
    if column_type.has_na and column_type.kind in (Kind.TIMESTAMP, Kind.DURATION, Kind.DATE, Kind.DECIMAL):
        array = pa.array(series, column_type.arrow if series.dtype == object else None)
        series = pd.Series(pd.arrays.ArrowExtensionArray(array))  # only Arrow's dtypes have NA for these
    return series


def _dtype(column_type: ColumnType, values: list[Any]) -> Any:
    if column_type.labels is not None:
        return pd.CategoricalDtype(list(column_type.labels), ordered=True)
    if column_type.precision is not None:
        return "float64"  # as warehouses give their decimals to pandas
    if column_type.kind not in _DTYPES:
        return object
    whole, with_nan, with_na = _DTYPES[column_type.kind]
    if narrow := column_type.narrow:
        whole, with_na = narrow, narrow.capitalize().replace("Ui", "UI")
        with_nan = narrow if column_type.kind is Kind.FLOAT else with_nan
    return with_na if column_type.has_na else with_nan if None in values else whole
