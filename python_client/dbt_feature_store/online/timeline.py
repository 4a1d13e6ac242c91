"""A key's timeline: its recent events in order of time, and a summary of all older ones."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..features import NEVER, Window
from ..features.summaries import Summary

# Its time, its id, and then what the table's features read of it. Ties are in order of arrival.
type Event = tuple[Any, ...]

_FEWEST_TRIMMED = 24


class Older(NamedTuple):
    """The events that a timeline no longer has one by one."""

    rows: int
    oldest: int
    newest: int
    parts: Sequence[Sequence[Any] | None] = ()  # of each lifetime summary; None for one without items

    @staticmethod
    def of(times: Sequence[int], before: Older | None, parts: Sequence[Sequence[Any] | None] = ()) -> Older:
        rows, oldest, newest, _ = before or (0, times[0], times[-1], ())
        return Older(rows + len(times), min(oldest, times[0]), max(newest, times[-1]), parts)


class Cursor:
    """Summaries of the events from `start` up to `end`. A move costs only those that enter or leave."""

    __slots__ = ("_adders", "end", "start", "summaries")

    def __init__(self, fields: Sequence[int], summaries: Sequence[Summary], start: int, end: int) -> None:
        self.summaries, self.start, self.end = summaries, start, end
        self._adders = [(field, summary.add) for field, summary in zip(fields, summaries, strict=True)]

    def move(self, events: list[Event], start: int, end: int) -> None:
        if end > self.end or start < self.start:
            self.count(events[self.end : end] + events[start : self.start], 1)
        if start > self.start or end < self.end:
            self.count(events[self.start : start] + events[end : self.end], -1)
        self.start, self.end = start, end

    def count(self, events: Sequence[Event], times: int) -> None:
        for event in events:
            for field, add in self._adders:
                if event[field] is not None:
                    add(event[field], times)


class Timeline:
    """`cursors` and `last_lookup` are caches, and may be dropped at any time."""

    __slots__ = ("cursors", "events", "last_lookup", "newest", "older", "times", "trim_at")

    def __init__(self, times: list[int], events: list[Event], older: Older | None, newest: int) -> None:
        self.times, self.events, self.older = times, events, older
        self.newest = newest  # the latest moment at which one of its events became known
        self.cursors: dict[Any, Cursor] | None = None
        self.last_lookup: tuple[object, dict[str, Any]] | None = None
        self.trim_at = _FEWEST_TRIMMED + len(times) * 3 // 2  # a length; so trimming costs little per event

    @staticmethod
    def empty() -> Timeline:
        return Timeline([], [], None, NEVER)

    def copy(self, end: int | None = None) -> Timeline:
        return Timeline(self.times[:end], self.events[:end], self.older, self.newest)

    def span(self, window: Window, moment: int) -> tuple[int, int]:
        """The places of the window's first event, and of the one after its last."""
        since, until = window.edges(moment)
        times = self.times
        end = len(times) if times and times[-1] <= until else bisect_right(times, until)
        return bisect_left(times, since) if since > NEVER else 0, end

    def insert(self, event: Event) -> None:
        times, time = self.times, event[0]
        self.last_lookup = None
        if not times or times[-1] <= time:
            times.append(time)
            self.events.append(event)
            return
        place = bisect_right(times, time)
        times.insert(place, time)
        self.events.insert(place, event)
        for cursor in (self.cursors or {}).values():
            if cursor.start <= place < cursor.end:
                cursor.count([event], 1)
            cursor.start += place < cursor.start
            cursor.end += place < cursor.end

    def remove(self, event: Event) -> None:
        """Undo the last `insert`, even if that was interrupted."""
        place = bisect_right(self.times, event[0]) - 1
        if len(self.times) == len(self.events) > 0 and self.events[place] is event:
            del self.times[place], self.events[place]
            self.cursors = self.last_lookup = None
        else:
            self.keep(lambda other: other is not event)

    def keep(self, is_kept: Callable[[Event], bool]) -> None:
        events = list(filter(is_kept, self.events))
        self.times, self.events, self.cursors, self.last_lookup = [e[0] for e in events], events, None, None

    def trim(self, count: int, older: Older | None, effort: int) -> None:
        """Replace the first events by their summary. `effort` is what it takes, in events, to update that."""
        cursors = {view: cursor for view, cursor in (self.cursors or {}).items() if cursor.start >= count}
        self.cursors = self.last_lookup = None
        self.older = older
        del self.times[:count], self.events[:count]
        for cursor in cursors.values():
            cursor.start -= count
            cursor.end -= count
        self.cursors, self.trim_at = cursors, _FEWEST_TRIMMED + len(self.times) * 3 // 2 + effort

    def rows_since(self, time: int) -> tuple[int, int]:
        """The least and the most that it can have had from this time on."""
        recent, older = len(self.times) - bisect_left(self.times, time), self.older
        if not older:
            return recent, recent
        return recent + older.rows * (time <= older.oldest), recent + older.rows * (time <= older.newest)
