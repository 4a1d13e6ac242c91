"""Features for which a user's function sees the window as a DataFrame."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..features import Aggregate
from ..offline.codec import pack, storable, unpack
from ..offline.events import PARTIAL
from ..values import plain
from .evaluator import Answer
from .parsing import Row
from .row_frames import Rows, matches
from .segments import WHOLE_ROW
from .timeline import Event, Timeline

if TYPE_CHECKING:
    from .history import HistoryEvaluator


def whole_row(row: Row, converted: Row) -> dict[str, Any]:
    """All of the row is kept, since nobody can tell which columns a function reads."""
    whole: dict[str, Any] = unpack(pack({name: converted.get(name, value) for name, value in row.items()}))
    return whole


class Functions:
    def __init__(self, evaluator: HistoryEvaluator) -> None:
        self._evaluator = evaluator
        self._features = [feature for feature in evaluator.table.aggregates if feature.needs_frame]
        self._row = evaluator.items.places[WHOLE_ROW]
        self._usual_types = dict(evaluator.all_types)

    def at(self, timeline: Timeline, moment: int) -> Answer:
        spans = [timeline.span(feature.window, moment) for feature in self._features]
        start, end = min(start for start, _ in spans), max(end for _, end in spans)
        return self.over(Timeline(timeline.times[start:end], timeline.events[start:end], None, moment))(
            end, moment
        )

    def over(self, timeline: Timeline) -> Callable[[int, int], Answer]:
        """A function of how many of the events have arrived, and of the moment."""
        rows = Rows([event[self._row] for event in timeline.events], self._usual_types)

        def values(arrived: int, moment: int) -> Answer:
            found = {}
            for feature in self._features:
                start, end = timeline.span(feature.window, moment)
                end = min(end, arrived)
                found[feature.name] = self._value(feature, rows.frame(start, end), timeline.events[start:end])
            return found

        return values

    def _value(self, feature: Aggregate, window: pd.DataFrame, events: Sequence[Event]) -> object:
        place = f"{self._evaluator.table.name}.{feature.name}"
        try:
            kept = self._matches(feature, window, events) if events else None
            if kept is not None:
                window = window[np.array(kept)]
            if feature.function is None:
                return self._built_in(feature, events if kept is None else list(compress(events, kept)))
            try:
                value = feature.function(window)
            except Exception:
                if len(window):
                    raise
                return None  # few functions expect a window of no rows
            if isinstance(value, pd.Series | pd.DataFrame):
                raise ValueError(f"{place}: the function returned a {type(value).__name__}, not one value")
            return float(value) if isinstance(plain(value), Decimal) else storable(value)  # type: ignore[arg-type]
        except Exception as error:
            if column := _missing_column(error):
                if any(event[self._row].get(PARTIAL) for event in events):
                    return None  # the rows may have had it, but it was not stored
                raise ValueError(f"{place}: the function reads {column}, which the rows lack") from error
            error.add_note(f"while computing {place}")
            raise

    def _matches(
        self, feature: Aggregate, window: pd.DataFrame, events: Sequence[Event]
    ) -> list[bool] | None:
        if feature.match_id:
            field = self._evaluator.items.places[feature.match_id]
            return [event[field] is not None for event in events]
        if feature.where_function is None:
            return None
        if (kept := matches(feature.where_function, window)) is None:
            name = f"{self._evaluator.table.name}.{feature.name}"
            raise ValueError(f"{name}: `where` must give one boolean for each row")
        return kept

    def _built_in(self, feature: Aggregate, events: Sequence[Event]) -> object:
        aggregation = self._evaluator.aggregations[feature.name]
        field = self._evaluator.items.field(feature, aggregation.reads)
        items = [event[field] for event in events if event[field] is not None]
        return aggregation.of(items) if items else aggregation.empty


def _missing_column(error: Exception) -> str | None:
    if isinstance(error, AttributeError) and isinstance(error.obj, pd.DataFrame):
        return repr(error.name)
    return str(error) if isinstance(error, KeyError) else None
