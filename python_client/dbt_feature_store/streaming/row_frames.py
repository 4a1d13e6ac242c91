"""Rows as the DataFrames that users' functions see."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from ..stores.codec import common_type
from ..values import BOOLEAN, FLOAT, INTEGER, OTHER, UNKNOWN, ColumnType, Kind, plain
from .program import PARTIAL_ROW

_NULL = type(None)


class _Lost:
    """The value of a column that was not stored. Unlike a null, it could have been anything."""


class Rows:
    """Any stretch of these rows makes the frame that it would make alone, whatever the other rows hold."""

    def __init__(self, rows: Sequence[Mapping[str, Any]], usual: dict[str, ColumnType]) -> None:
        """`usual` is what each column last held, and gives the dtypes of nulls and of no rows."""
        self._mixed: dict[str, _MixedColumn] = {}
        absent = [_Lost() if PARTIAL_ROW in row else None for row in rows]
        names = dict.fromkeys([*(name for row in rows for name in row), *usual])
        names.pop(PARTIAL_ROW, None)
        columns = {}
        for name in names:
            values = [row.get(name, default) for row, default in zip(rows, absent, strict=True)]
            classes = set(map(type, values))
            known = [value for value in values if type(value) is not _Lost] if _Lost in classes else values
            if (found := common_type(known)) != UNKNOWN:
                usual[name] = found
            if _Lost in classes or len(classes - {_NULL}) > 1 or classes in ({int, _NULL}, {bool, _NULL}):
                self._mixed[name] = _MixedColumn(values, usual.get(name, UNKNOWN))
                columns[name] = pd.Series(np.zeros(len(rows)))  # holds its place
            else:
                columns[name] = _series(values, usual.get(name, UNKNOWN))
        self._frame = pd.DataFrame(columns, copy=False)

    def frame(self, start: int, end: int) -> pd.DataFrame:
        frame = self._frame.iloc[start:end].reset_index(drop=True)
        for name, column in self._mixed.items():
            if (series := column.series(start, end)) is None:
                del frame[name]
            else:
                frame[name] = series
        return frame


class _MixedColumn:
    """A column whose dtype depends on the stretch: one null makes floats of integers, say."""

    def __init__(self, values: list[Any], usual: ColumnType) -> None:
        self._values, self._usual = values, usual
        self._places: dict[type, list[int]] = {}
        for place, value in enumerate(values):
            self._places.setdefault(type(value), []).append(place)
        self._whole: dict[tuple[type, ...], pd.Series[Any]] = {}

    def series(self, start: int, end: int) -> pd.Series[Any] | None:
        """None if a value in the stretch is lost."""
        classes = tuple(
            kind for kind, at in self._places.items() if bisect_left(at, start) < bisect_left(at, end)
        )
        if _Lost in classes:
            return None
        if not classes:
            return _series([], self._usual)
        if classes not in self._whole:
            values = [value if type(value) in classes else self._values[start] for value in self._values]
            found = common_type(values)
            self._whole[classes] = _series(values, self._usual if found == UNKNOWN else found)
        return self._whole[classes].iloc[start:end].reset_index(drop=True)


def matches(where: Callable[[Any], Any], frame: pd.DataFrame) -> list[bool] | None:
    """Which rows a filter keeps. None unless it gives one boolean for each."""
    result = where(frame.copy())
    if isinstance(result, pd.Series) and result.index.is_unique and len(result) == len(frame):
        result = result.reindex(frame.index)  # as `frame[result]` would line them up
    found = [plain(match) for match in result] if np.ndim(result) == 1 else []
    is_mask = len(found) == len(frame) and all(match is None or type(match) is bool for match in found)
    return list(map(bool, found)) if is_mask else None


def row_filter(where: Callable[[Any], Any], types: Mapping[str, ColumnType]) -> Callable[..., bool]:
    """A row-wise filter as a function of one row's values in these columns. It raises ValueError."""

    def is_match(*values: object) -> bool:
        row = dict(zip(types, values, strict=True))
        try:
            found = matches(where, Rows([row], dict(types)).frame(0, 1))
        except (TypeError, AttributeError, ValueError) as error:
            if None in values:  # alone, a null does not have its column's dtype
                return False
            raise ValueError(f"pandas cannot apply it to {row}: {error}") from None
        if found is None:
            raise ValueError(f"it does not give a boolean for {row}")
        return found[0]

    return is_match


def _series(values: list[Any], column_type: ColumnType) -> pd.Series[Any]:
    """With the dtype that pandas gives such values, except that decimals are floats."""
    if column_type.kind is Kind.TIMESTAMP:
        return pd.Series(values, dtype="datetime64[us]")
    if column_type in (INTEGER, BOOLEAN) and None not in values:
        return pd.Series(values, dtype=None if values else "int64" if column_type == INTEGER else "bool")
    if column_type in (INTEGER, FLOAT, UNKNOWN) or column_type.kind is Kind.DECIMAL:
        return pd.Series([np.nan if value is None else float(value) for value in values], dtype="float64")
    if column_type == OTHER and set(map(type, values)) - {_NULL} == {timedelta}:
        return pd.Series(values, dtype="timedelta64[us]")
    return pd.Series(values, dtype=object)
