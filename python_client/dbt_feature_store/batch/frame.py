"""A pandas, Polars or Arrow table, as the engine reads it and adds columns to it."""

import json
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ..features import Table, respelled
from ..offline.codec import PACKED, decode, encode_as_given, pack, unpack
from ..offline.events import PARTIAL, PRIVATE, TIME
from ..values import INTEGER, OTHER, ColumnType, Kind, read_micros, to_list

type Positions = NDArray[np.int64]
type Flags = NDArray[np.bool_]
# Floats with NaN for null and integers without nulls stay in NumPy; values of no one type are a list.
type Column = NDArray[Any] | pa.Array | list[Any]

_WITH_NA = b"with_na"  # in stored events' metadata: the columns whose missing values were pandas' NA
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

    def respell(self, wanted: Iterable[str]) -> None:
        """Have these names stand for the columns that differ from them only in case."""
        self.spellings |= respelled(wanted, self.spellings)

    def __len__(self) -> int:
        return len(self.data)

    def column(self, name: str) -> Any:
        if (spelling := self.spellings[name]) is None:
            return pa.nulls(len(self))
        if spelling in self._repeated:
            raise ValueError("the table has more than one column of this name")
        return self.data[spelling].to_arrow() if self._is_polars else self.data[spelling]

    def column_at(self, name: str, positions: Positions) -> Any:
        column = self.column(name)
        return column.iloc[positions] if self.is_pandas else _without_views(column).take(positions)

    @property
    def names(self) -> list[Any]:
        """Of the user's own columns, less any that is ambiguous."""
        own = (name for name, spelling in self.spellings.items() if spelling not in {None, *self._repeated})
        return [name for name in own if not str(name).startswith(PRIVATE)]

    def read[T](self, name: str, reader: Callable[[Any], T]) -> T:
        try:
            return reader(self.column(name))
        except (ValueError, OverflowError) as error:
            raise ValueError(f"column {name!r}: {error}") from None

    def times(self, name: str) -> pa.Array:
        if name not in self._times:
            self._times[name] = self.read(name, read_micros)
        return self._times[name]

    def rows(self, positions: Positions, names: Sequence[str] | None = None) -> list[dict[str, Any]]:
        """These rows as `update()` would get them, with all columns unless named."""
        names = list(self.spellings) if names is None else names
        columns = [self.read(name, lambda column: values_at(column, positions)) for name in names]
        return [dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True)]

    def to_store(self, is_kept: Flags, private: Mapping[str, Any]) -> pa.Table:
        """These rows with every column as it was given, and then the private ones."""
        columns = {str(name): self.column(name) for name in self.names}
        with_na = [
            name
            for name, column in columns.items()
            if getattr(getattr(column, "dtype", 0), "na_value", 0) is pd.NA
        ]
        arrays = {str(name): self.read(name, _as_given) for name in self.names}
        table = pa.table(arrays | dict(private), metadata={_WITH_NA: json.dumps(with_na)})
        return table if is_kept.all() else table.filter(is_kept)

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


class StoredFrame(Frame):
    """Stored events. A column that they lack is null, since their rows did not have it."""

    def __init__(self, events: pa.Table, table: Table) -> None:
        super().__init__(events, [name for name in events.column_names if name.startswith(PRIVATE)])
        self._events, self._table = events, table
        self._with_na = json.loads((events.schema.metadata or {}).get(_WITH_NA, "[]"))
        self.respell([table.timestamp_column, *table.columns])
        self.spellings |= {PARTIAL: PARTIAL} if PARTIAL in events.column_names else {}
        self.lacking = [name for name in table.columns if name not in self.spellings]
        self.spellings |= dict.fromkeys(self.lacking)
        if table.timestamp_column not in self.spellings:
            self.data = events.append_column(table.timestamp_column, events[TIME].cast(pa.timestamp("us")))
            self.spellings[table.timestamp_column] = table.timestamp_column

    def as_taken(self) -> StoredFrame:
        """Without the rows that were stored only for other tables: those with no key here, and retries."""
        identifiers = [self.spellings[name] for name in self._table.identifiers]
        keys = identifiers[: len(self._table.keys)]
        events = self._events.slice(0, 0) if None in keys else self._events
        for name in filter(None, keys):
            events = events.filter(events[name].is_valid()) if events[name].null_count else events
        if self._table.event_id_column and None not in identifiers:
            ids = events.select(list(dict.fromkeys(identifiers))).to_pandas(types_mapper=pd.ArrowDtype)
            events = events.filter((~ids.duplicated() | ids[identifiers[-1]].isna()).to_numpy())
        return StoredFrame(events, self._table)

    def column(self, name: str) -> Any:
        column = unpacked(super().column(name))
        has_na = self.spellings[name] in self._with_na and not isinstance(column, list)
        return pd.Series(pd.arrays.ArrowExtensionArray(column)) if has_na else column


def unpacked(column: pa.Array | pa.ChunkedArray) -> Any:
    return decode(column, OTHER) if column.type == PACKED else column


def _without_views(column: pa.Array) -> pa.Array:
    return column.cast(pa.large_string()) if pa.types.is_string_view(column.type) else column


def _as_given(column: Any) -> pa.Array:
    if getattr(column, "dtype", None) != np.dtype(object):
        with suppress(pa.ArrowException, TypeError, ValueError):
            array = pa.array(column, from_pandas=True) if isinstance(column, pd.Series) else column
            if ColumnType.from_arrow(array.type).kind is not Kind.OTHER:
                return _without_views(array)
    values = values_at(column, np.arange(len(column)))
    return encode_as_given(values if set(map(type, values)) <= {str, type(None)} else unpack(pack(values)))


def to_arrow(column: Column) -> pa.Array:
    return column if isinstance(column, pa.Array) else pa.array(column, from_pandas=True)


def values_at(column: Any, positions: Positions) -> list[Any]:
    values: list[Any]
    if isinstance(column, pd.Series):
        chosen = column.iloc[positions]
        if isinstance(chosen.array, pd.arrays.DatetimeArray):
            with suppress(ValueError):  # pandas' own Timestamps are slow to make, but hold any year
                times = pd.DatetimeIndex(chosen)
                return list((times.tz_convert(None) if times.tz else times).to_pydatetime())
        values = chosen.tolist()
    elif isinstance(column, list):
        values = list(map(column.__getitem__, positions.tolist()))
    else:
        values = to_list(_without_views(column).take(positions), OTHER)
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
