"""A pandas, Polars or Arrow table, as the engine reads it and adds columns to it."""

import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ..values import INTEGER, read_micros, to_list

T = TypeVar("T")
Positions = NDArray[np.int64]
# Floats with NaN for null and integers without nulls stay in NumPy; values of no one type are a list.
type Column = NDArray[Any] | pa.Array | list[Any]

_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


class Frame:
    def __init__(self, data: Any, ignored: Collection[str] = ()) -> None:
        """`ignored` are the feature columns of an earlier run."""
        self.data = data
        self.is_pandas = isinstance(data, pd.DataFrame)
        self._is_polars = type(data).__module__.startswith("polars.") and hasattr(data, "to_arrow")
        if not (self.is_pandas or self._is_polars or isinstance(data, pa.Table)):
            raise ValueError(
                f"expected a pandas or Polars DataFrame or an Arrow table, not {type(data).__name__}"
            )
        names = list(data.column_names if isinstance(data, pa.Table) else data.columns)
        self._repeated = {name for name in names if names.count(name) > 1}
        self.spellings: dict[str, Any] = {name: name for name in names if name not in ignored}
        self._times: dict[str, pa.Array] = {}

    def __len__(self) -> int:
        return len(self.data)

    def column(self, name: str) -> Any:
        spelling = self.spellings[name]
        if spelling in self._repeated:
            raise ValueError("the table has more than one column of this name")
        return self.data[spelling].to_arrow() if self._is_polars else self.data[spelling]

    def read(self, name: str, reader: Callable[[Any], T]) -> T:
        try:
            return reader(self.column(name))
        except ValueError as error:
            raise ValueError(f"column {name!r}: {error}") from None

    def times(self, name: str) -> pa.Array:
        if name not in self._times:
            self._times[name] = self.read(name, read_micros)
        return self._times[name]

    def rows(self, positions: Positions, names: Sequence[str] | None = None) -> list[dict[str, Any]]:
        """These rows as `update()` would get them, with all columns unless named."""
        names = list(self.spellings) if names is None else names
        columns = [self.read(name, lambda column: _values(column, positions)) for name in names]
        return [dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True)]

    def holdable(self, name: str, column: Column) -> Column:
        """The column in a form that this kind of table takes: only pandas holds values of no one type."""
        try:
            return column if self.is_pandas else to_arrow(column)
        except (pa.ArrowException, OverflowError) as error:
            raise ValueError(f"the values of {name!r} do not fit in one column: {error}") from None

    def assign(self, columns: Mapping[str, Column]) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.PerformanceWarning)  # in place, there is no other way
            data, present = self.data, set(self.data.columns)
            for name, column in columns.items():
                values = _for_pandas(column)
                series = pd.Series(values, index=data.index, dtype=values.dtype, copy=False)
                if name in present:
                    data[name] = series
                else:  # allowing duplicates spares pandas indexing all the names anew for each column
                    data.insert(
                        data.shape[1], name, series, allow_duplicates=data.flags.allows_duplicate_labels
                    )

    def with_columns(self, columns: Mapping[str, Column]) -> Any:
        if self.is_pandas:
            copy = Frame(self.data.copy())
            copy.assign(columns)
            return copy.data
        added = {name: to_arrow(column) for name, column in columns.items()}
        if self._is_polars:
            return self.data.with_columns(type(self.data)(added)) if added else self.data.clone()
        table = self.data.drop_columns([name for name in self.data.column_names if name in added])
        for name, array in added.items():
            table = table.append_column(name, array)
        return table


def to_arrow(column: Column) -> pa.Array:
    return column if isinstance(column, pa.Array) else pa.array(column, from_pandas=True)


def _values(column: Any, positions: Positions) -> list[Any]:
    values: list[Any]
    if isinstance(column, pd.Series):
        chosen = column.iloc[positions]
        if isinstance(chosen.array, pd.arrays.DatetimeArray):
            with suppress(ValueError):  # pandas' own Timestamps are slow to make, but hold any year
                times = pd.DatetimeIndex(chosen)
                return list((times.tz_convert(None) if times.tz else times).to_pydatetime())
        values = chosen.tolist()
    else:
        column = column.cast(pa.large_string()) if pa.types.is_string_view(column.type) else column
        values = column.take(positions).to_pylist()
    return values


def _for_pandas(column: Column) -> Any:
    if isinstance(column, np.ndarray):
        return column
    if isinstance(column, list):
        return np.fromiter(column, object, len(column))
    if pa.types.is_decimal(column.type):  # integers beyond 64 bits
        return _for_pandas(to_list(column, INTEGER))
    if pa.types.is_null(column.type):
        return np.full(len(column), np.nan)
    return column.to_pandas(types_mapper=_NULLABLE.get if column.null_count else None).array.copy()
