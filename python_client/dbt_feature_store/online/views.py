"""A view is one window, and the features over it."""

from collections.abc import Callable, Sequence
from typing import Any

from ..features import Aggregation, Window
from .evaluator import Answer, Parts
from .timeline import Cursor, Event, Timeline

# Up to this many events cost less to read anew than to keep summaries of.
SHORT = 16


class View:
    def __init__(self, window: Window) -> None:
        self.window = window
        self._is_lifetime = window.is_lifetime
        self._by_field: dict[int, list[tuple[str, Callable[[Any], Any]]]] = {}
        self._by_summary: list[tuple[str, Callable[[Any], Any], int]] = []
        self._summaries: dict[object, tuple[int, Aggregation]] = {}

    def add(self, name: str, aggregation: Aggregation, field: int, summary_id: object) -> None:
        """A feature that reads this field of each event. Those with one `summary_id` share a summary."""
        self._summaries.setdefault(summary_id, (field, aggregation))
        self._by_field.setdefault(field, []).append((name, aggregation.of))
        self._by_summary.append((name, aggregation.of_summary, list(self._summaries).index(summary_id)))

    def read(self, timeline: Timeline, moment: int, answer: Answer) -> None:
        """Put into `answer` each feature that has items at this moment."""
        start, end = timeline.span(self.window, moment)
        is_long = end - start > SHORT and timeline.cursors is not None  # a key may be read only once
        if is_long or (self._is_lifetime and timeline.older):
            cursor = timeline.cursors and timeline.cursors.get(self)
            if cursor and abs(start - cursor.start) + abs(end - cursor.end) <= end - start + SHORT:
                cursor.move(timeline.events, start, end)
            else:
                cursor = self._new_cursor(timeline, start, end)
            for name, of_summary, place in self._by_summary:
                if (summary := cursor.summaries[place]).count:
                    answer[name] = of_summary(summary)
        elif start < end:
            events = timeline.events[start:end]
            for field, features in self._by_field.items():
                if items := _items(events, field) if field else timeline.times[start:end]:
                    for name, of in features:
                        answer[name] = of(items)

    def parts(self, events: Sequence[Event], older: Sequence[Parts | None]) -> list[Parts | None]:
        """Of each summary, once these events are added to the older ones."""
        return [summary.parts() if summary.count else None for summary in self._summarise(events, older)]

    def _new_cursor(self, timeline: Timeline, start: int, end: int) -> Cursor:
        older = timeline.older.parts if self._is_lifetime and timeline.older else ()
        fields = [field for field, _ in self._summaries.values()]
        cursor = Cursor(fields, self._summarise(timeline.events[start:end], older), start, end)
        timeline.cursors = (timeline.cursors or {}) | {self: cursor}
        return cursor

    def _summarise(self, events: Sequence[Event], older: Sequence[Parts | None]) -> list[Any]:
        return [
            aggregation.summarise(_items(events, field), older[place] if older else None)
            for place, (field, aggregation) in enumerate(self._summaries.values())
        ]


def _items(events: Sequence[Event], field: int) -> list[Any]:
    return [event[field] for event in events if event[field] is not None]
