"""Features for which a user's function sees the window as a DataFrame."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import reduce
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from ..aggregations import Aggregation, Fold, Reads
from ..definitions import Aggregate, HistoryTable
from ..stores.codec import common_type, storable
from ..values import BOOLEAN, FLOAT, INTEGER, TIMESTAMP, UNKNOWN, ColumnType, Kind, from_micros, plain
from .parsing import Event, Parsed
from .program import Values, sortable
from .slots import Counts, Slot

Parse = Callable[[Mapping[str, Any]], Parsed | None]


def keeping_rows(parse: Parse, table: HistoryTable) -> Parse:
    """A parser that also keeps all of the row, since nobody can tell which columns a function reads."""

    def parse_whole(row: Mapping[str, Any]) -> Parsed | None:
        if (parsed := parse(row)) is None:
            return None
        key, event, values = parsed
        known = dict(zip(table.columns, values, strict=True)) | {
            table.timestamp_column: from_micros(event[0])
        }
        whole = {}
        for name, value in row.items():
            try:
                whole[name] = known[name] if name in known else storable(value)
            except ValueError:  # an interval, say, in a column that perhaps no function reads
                whole[name] = str(value).encode(errors="replace").decode()
        return key, (*event, whole), (*values, whole)

    return parse_whole


class FrameFeatures:
    def __init__(
        self, table: HistoryTable, input_types: Mapping[str, ColumnType], types: Mapping[str, ColumnType]
    ) -> None:
        self._table = table
        self._features = [feature for feature in table.aggregates if feature.needs_frame]
        self._fields = {id: field for field, id in enumerate(table.inputs, start=2)}
        self._slots = {
            feature.name: Slot("", feature, table, input_types)
            for feature in self._features
            if isinstance(feature.aggregation, Aggregation)
        }
        # What each column last held, so that a window of nulls, or of no rows, has the usual dtypes.
        self._types = {**types, table.timestamp_column: TIMESTAMP}

    def at(self, events: Sequence[Event], now: int) -> Values:
        """The features of a key whose events, in order of time, are these."""
        return self.over(events)(len(events), now)

    def over(self, events: Sequence[Event]) -> Callable[[int, int], Values]:
        """A function of how many of the events have happened, and of the time."""
        times, frame = [event[0] for event in events], self._frame([event[-1] for event in events])

        def values(end: int, now: int) -> Values:
            found = {}
            for feature in self._features:
                start = bisect_left(times, now - feature.window, 0, end) if feature.window else 0
                window = frame.iloc[start:end].reset_index(drop=True)
                found[feature.name] = self._value(feature, window, events[start:end], now)
            return found

        return values

    def _value(self, feature: Aggregate, window: pd.DataFrame, events: Sequence[Event], now: int) -> object:
        place = f"{self._table.name}.{feature.name}"
        try:
            if events and feature.where is not None:
                matches = self._matches(feature, window, events)
                window, events = window[matches], list(compress(events, matches))
            if isinstance(feature.aggregation, Aggregation):
                return self._built_in(self._slots[feature.name], events, now)
            try:
                value = feature.aggregation(window)
            except Exception:
                if events:
                    raise
                return None  # few functions expect a window of no rows
            if isinstance(value, pd.Series | pd.DataFrame):
                raise ValueError(f"{place}: the function returned a {type(value).__name__}, not one value")
            return float(value) if isinstance(plain(value), Decimal) else storable(value)  # type: ignore[arg-type]
        except KeyError as error:
            raise ValueError(f"{place}: the function reads {error}, which the rows do not have") from error
        except Exception as error:
            error.add_note(f"while computing {place}")
            raise

    def _matches(self, feature: Aggregate, window: pd.DataFrame, events: Sequence[Event]) -> Any:
        if not callable(feature.where):
            field = self._fields[feature.match_id or ""]
            return np.array([event[field] is not None for event in events])
        result = feature.where(window.copy())
        if isinstance(result, pd.Series) and result.index.is_unique and len(result) == len(window):
            result = result.reindex(window.index)  # as `window[result]` would line them up
        matches = [plain(match) for match in result] if np.ndim(result) == 1 else []
        if len(matches) != len(window) or not all(match is None or type(match) is bool for match in matches):
            raise ValueError(f"{self._table.name}.{feature.name}: `where` must give one boolean for each row")
        return np.array([bool(match) for match in matches])

    def _built_in(self, slot: Slot, events: Sequence[Event], now: int) -> object:
        reads, state = slot.aggregation.reads, slot.state
        field = self._fields.get(slot.feature.value_id or "", 0)
        if reads in (Reads.NUMBER, Reads.VALUE):
            events = [event for event in events if event[field] is not None]
        if not events:
            return slot.empty
        values = [1 if reads is Reads.ONE else event[field] for event in events]
        if not isinstance(state, Fold):
            counts = Counts()
            for value in values:
                counts[value] += 1
                if state.changed:
                    state.changed(counts.heap, counts, len(counts), value)
            return state.finish(counts.heap, counts, len(counts))
        ranks = [(event[0], sortable(event[1])) for event in events]
        merged = reduce(state.merge, map(state.lift, values, ranks) if state.lift else values)
        result = state.finish(merged, now) if state.finish else merged
        return int(result) if slot.result_type == INTEGER and result is not None else storable(result)

    def _frame(self, rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
        columns = {}
        for name in dict.fromkeys([*(name for row in rows for name in row), *self._types]):
            values = [row.get(name) for row in rows]
            found = common_type(values)
            if found != UNKNOWN:
                self._types[name] = found
            columns[name] = _series(values, self._types.get(name, UNKNOWN))
        return pd.DataFrame(columns, copy=False)


def _series(values: list[Any], column_type: ColumnType) -> "pd.Series[Any]":
    """With the dtype that pandas gives such values, except that decimals are floats."""
    if column_type.kind is Kind.TIMESTAMP:
        return pd.Series(values, dtype="datetime64[us]")
    if column_type in (INTEGER, BOOLEAN) and None not in values:
        return pd.Series(values, dtype=None if values else "int64" if column_type == INTEGER else "bool")
    if column_type in (INTEGER, FLOAT, UNKNOWN) or column_type.kind is Kind.DECIMAL:
        return pd.Series([np.nan if value is None else float(value) for value in values], dtype="float64")
    return pd.Series(values, dtype=object)
