"""What a call has done to its tables. If the call then fails, for whatever reason, all of it is undone."""

from bisect import bisect_right
from typing import TYPE_CHECKING

from ..features import NEVER
from .ids import Digests
from .parsing import Key
from .timeline import Event, Timeline

if TYPE_CHECKING:
    from .table import LiveTable


class Arrival:
    """An event at its key's timeline. A null key has no timeline."""

    __slots__ = (
        "_first_attempt",
        "_newest",
        "digest",
        "event",
        "is_new",
        "key",
        "moment",
        "table",
        "timeline",
    )

    def __init__(self, table: LiveTable, key: Key, event: Event, timeline: Timeline | None) -> None:
        self.table, self.key, self.event, self.timeline = table, key, event, timeline
        self.moment, self.is_new = NEVER, False  # the moment is when the event became known
        self.digest: int | None = None
        self._first_attempt: int | None = None

    def insert(self, changes: Changes) -> None:
        table, timeline = self.table, self.timeline or Timeline.empty()
        self.timeline, self._newest = timeline, timeline.newest
        self.moment, self.is_new = table.evaluator.moment_of(self.event), True
        changes.append(self)
        table.timelines[self.key] = timeline
        if self.digest is not None:
            table.ids.newest.add(self.digest)
        if self.moment > timeline.newest:
            timeline.newest = self.moment
        timeline.insert(self.event)

    def find_first_attempt(self) -> None:
        """A retry is answered as that was, if the timeline still has it."""
        events = self.timeline.events if self.timeline else []
        for place in reversed(range(len(events))):
            if events[place][1] == self.event[1]:
                self._first_attempt, self.moment = place, self.table.evaluator.moment_of(events[place])
                return

    def timeline_at(self, moment: int) -> Timeline | None:
        """A retry does not see the ties that came after its first attempt."""
        timeline, place = self.timeline, self._first_attempt
        if place is None or timeline is None or timeline.times[place] != moment:
            return timeline
        return timeline.copy(place + 1) if bisect_right(timeline.times, moment) > place + 1 else timeline

    def undo(self) -> None:
        assert self.timeline
        self.timeline.remove(self.event)
        self.timeline.newest = self._newest
        self.table.ids.newest.discard(self.digest)
        if not self.timeline.events:
            self.table.timelines.pop(self.key, None)

    def confirm(self, now: int) -> None:
        table, timeline = self.table, self.timeline
        assert timeline
        if self.moment > table.newest:
            table.newest = self.moment
        if len(timeline.times) > timeline.trim_at and table.timelines.get(self.key) is timeline:
            table.evaluator.trim(timeline, table.definition.kept_from(min(timeline.times[-1], now)))
        if self.digest is not None:
            table.ids.tidy()


class Savepoint:
    """Made before a table adopts an evaluator or loads a segment, whose ids have these `digests`."""

    def __init__(self, table: LiveTable, digests: Digests | None = None) -> None:
        self._table, self._digests = table, digests
        self._before = (table.evaluator, table.timelines, table.segments, table.newest)

    def undo(self) -> None:
        table = self._table
        table.evaluator, table.timelines, table.segments, table.newest = self._before

    def confirm(self, now: int) -> None:
        if self._digests is not None:
            self._table.ids.update(self._digests)


class Changes(list[Arrival | Savepoint]):
    def undo(self) -> None:
        while self:
            self.pop().undo()

    def confirm(self, now: int) -> None:
        """Only now are timelines trimmed, since that cannot be undone."""
        for change in self:
            change.confirm(now)
