"""Rows as the DataFrames that users' functions see."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..offline.codec import common_type
from ..offline.events import PARTIAL
from ..values import OTHER, UNKNOWN, ColumnType, plain, to_series, type_of, widen
from .parsing import Reader, Row

_NULL = type(None)


class _Lost:
    """The value of a column that was not stored. Unlike a null, it could have been anything."""


class Rows:
    """Any stretch of these rows makes the frame that it would make alone, whatever the other rows hold."""

    def __init__(self, rows: Sequence[Row], usual: dict[str, ColumnType]) -> None:
        """`usual`, which is updated, is what each column has held. Nulls and empty frames get its dtypes."""
        self._mixed: dict[str, _MixedColumn] = {}
        absent = [_Lost() if row.get(PARTIAL) else None for row in rows]
        columns = {}
        for name in [name for name in dict.fromkeys([*(*row for row in rows), *usual]) if name != PARTIAL]:
            values = [row.get(name, default) for row, default in zip(rows, absent, strict=True)]
            classes = set(map(type, values))
            known = [value for value in values if type(value) is not _Lost] if _Lost in classes else values
            usual[name] = _type_of(known, usual.get(name, UNKNOWN))
            if _Lost in classes or len(classes - {_NULL}) > 1 or classes in ({int, _NULL}, {bool, _NULL}):
                self._mixed[name] = _MixedColumn(values, usual[name])
                columns[name] = pd.Series(np.zeros(len(rows)))  # holds its place
            else:
                columns[name] = _series(values, usual[name])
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
            self._whole[classes] = _series(values, _type_of(values, self._usual))
        return self._whole[classes].iloc[start:end].reset_index(drop=True)


def matches(where: Callable[[Any], Any], frame: pd.DataFrame) -> list[bool] | None:
    """Which rows a filter keeps. None unless it gives one boolean for each."""
    result = where(frame.copy(deep=False))
    if isinstance(result, pd.Series) and result.index.is_unique and len(result) == len(frame):
        if not result.index.equals(frame.index):
            result = result.reindex(frame.index)  # as `frame[result]` would line them up
        if result.dtype == bool:
            return result.tolist()
    found = [plain(match) for match in result] if np.ndim(result) == 1 else []
    is_mask = len(found) == len(frame) and all(match is None or type(match) is bool for match in found)
    return list(map(bool, found)) if is_mask else None


def row_filter(where: Callable[[Any], Any], types: Mapping[str, ColumnType]) -> Reader:
    """A row-wise filter that reads these columns, as a function of one row. It raises ValueError."""

    def is_match(columns: Row) -> bool:
        row = {name: columns[name] for name in types}
        try:
            found = matches(where, Rows([row], dict(types)).frame(0, 1))
        except (TypeError, AttributeError, ValueError) as error:
            if None in row.values():  # alone, a null does not have its column's dtype
                return False
            raise ValueError(f"pandas cannot apply it to {row}: {error}") from None
        if found is None:
            raise ValueError(f"it does not give a boolean for {row}")
        return found[0]

    return is_match


def _type_of(values: list[Any], usual: ColumnType) -> ColumnType:
    """Values of the usual kind keep the column's zone, order and spelling of null."""
    found = common_type(values)
    if found.kind is usual.kind or found == UNKNOWN:
        found = usual
    return found if found == OTHER else widen(found, type_of(next(filter(None, values), None)))


def _series(values: list[Any], column_type: ColumnType) -> pd.Series[Any]:
    return to_series(list(map(plain, values)), column_type)
