"""Features for which a user's function sees the window as a DataFrame."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import reduce
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from ..aggregations import Aggregation, Fold, Reads, decimal_sum
from ..definitions import Aggregate, HistoryTable
from ..expressions import Bound
from ..stores.codec import storable
from ..values import INTEGER, TIMESTAMP, ColumnType, from_micros, plain
from .parsing import Event, Parsed
from .program import Values, sortable
from .row_frames import Rows, matches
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
        self, table: HistoryTable, inputs: Mapping[str, Bound], types: Mapping[str, ColumnType]
    ) -> None:
        self._table = table
        self._features = [feature for feature in table.aggregates if feature.needs_frame]
        self._fields = {id: field for field, id in enumerate(table.inputs, start=2)}
        self._slots = {
            feature.name: Slot("", feature, table, inputs)
            for feature in self._features
            if isinstance(feature.aggregation, Aggregation)
        }
        self._usual_types = {**types, table.timestamp_column: TIMESTAMP}

    def at(self, events: Sequence[Event], now: int) -> Values:
        """The features of a key whose events, in order of time, are these."""
        return self.over(events)(len(events), now)

    def over(self, events: Sequence[Event]) -> Callable[[int, int], Values]:
        """A function of how many of the events have happened, and of the time."""
        times, rows = [event[0] for event in events], Rows([event[-1] for event in events], self._usual_types)

        def values(end: int, now: int) -> Values:
            found = {}
            for feature in self._features:
                start = bisect_left(times, now - feature.window, 0, end) if feature.window else 0
                found[feature.name] = self._value(feature, rows.frame(start, end), events[start:end], now)
            return found

        return values

    def _value(self, feature: Aggregate, window: pd.DataFrame, events: Sequence[Event], now: int) -> object:
        place = f"{self._table.name}.{feature.name}"
        try:
            if events and feature.where is not None:
                kept = self._matches(feature, window, events)
                window, events = window[np.array(kept)], list(compress(events, kept))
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
        except Exception as error:
            if column := _missing_column(error):
                raise ValueError(f"{place}: the function reads {column}, which the rows lack") from error
            error.add_note(f"while computing {place}")
            raise

    def _matches(self, feature: Aggregate, window: pd.DataFrame, events: Sequence[Event]) -> list[bool]:
        if not callable(feature.where):
            field = self._fields[feature.match_id or ""]
            return [event[field] is not None for event in events]
        if (kept := matches(feature.where, window)) is None:
            raise ValueError(f"{self._table.name}.{feature.name}: `where` must give one boolean for each row")
        return kept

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
        merged = reduce(state.merge, map(state.lift, values, ranks, strict=False) if state.lift else values)
        result = state.finish(merged, now) if state.finish else merged
        if slot.scale is not None:
            result = decimal_sum(result, slot.scale)
        return int(result) if slot.result_type == INTEGER and result is not None else storable(result)


def _missing_column(error: Exception) -> str | None:
    if isinstance(error, AttributeError) and isinstance(error.obj, pd.DataFrame):
        return repr(error.name)
    return str(error) if isinstance(error, KeyError) else None
