"""A feature table in memory: the timeline of each of its keys."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, count, repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..features import NEVER, HistoryTable, PlainTable, Table
from ..values import ColumnType
from .changes import Arrival, Changes, Savepoint
from .evaluator import Answer, Evaluator
from .gaps import Gap
from .history import HistoryEvaluator
from .ids import SeenIds, digest
from .parsing import Key, Row, WiderType, parts_of
from .plain import PlainEvaluator
from .segments import NEWEST, ROWS, Segment, merged
from .timeline import Event, Timeline

_MOST_SEGMENTS = 8


class LiveTable:
    """A key is in `timelines` once it has been used. Until then it is in the newest segment that has it."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.definition = evaluator.table
        self.timelines: dict[Key, Timeline] = {}
        self.segments: list[Segment] = []
        self.ids = SeenIds()
        self.newest = NEVER  # of any key
        self.gaps: Sequence[Gap] = ()
        self.built: Segment | None = None  # what a dbt build gave it

    @staticmethod
    def of(definition: Table, types: Mapping[str, ColumnType]) -> LiveTable:
        if isinstance(definition, HistoryTable):
            return LiveTable(HistoryEvaluator(definition, types))
        assert isinstance(definition, PlainTable)
        return LiveTable(PlainEvaluator(definition, types))

    @property
    def is_empty(self) -> bool:
        return not self.timelines and not self.segments

    def find(self, key: Key) -> Timeline | None:
        timeline = self.timelines.get(key)
        if timeline is None:
            for segment in reversed(self.segments):
                if (row := segment.rows(self.evaluator).get(key)) is not None:
                    timeline = self.timelines[key] = segment.timeline(row, self.evaluator)
                    break
        return timeline

    def take(self, row: Row, changes: Changes) -> Arrival:
        """Insert a row's event, unless it is a retry or its key is null. Adds to `changes` what it does."""
        try:
            key, event = self.evaluator.event(row)
        except WiderType:
            wider = self.evaluator.wide_enough_for(row)
            changes.append(Savepoint(self))
            self.adopt(wider)
            key, event = wider.event(row)
        return Arrival(self, None, event, None) if key is None else self.insert(key, event, changes)

    def insert(self, key: Key, event: Event, changes: Changes) -> Arrival:
        arrival = Arrival(self, key, event, self.find(key))
        if event[1] is not None:
            arrival.digest = digest((*parts_of(key), event[1]))
            if arrival.digest in self.ids:
                arrival.find_first_attempt()
                return arrival
        arrival.insert(changes)
        return arrival

    def read(self, key: Key, timeline: Timeline | None, moment: int, is_lookup: bool = False) -> Answer:
        moment -= moment % self.definition.tick
        answer = self.evaluator.read(timeline, moment, is_lookup)
        for gap in self.gaps:
            answer |= dict.fromkeys(gap.incomplete(key, timeline, moment))
        return answer

    def adopt(self, evaluator: Evaluator) -> None:
        """Go on with an evaluator of wider types. Timelines go to rest, and are converted as they wake."""
        if evaluator is not self.evaluator:
            if self.timelines:
                self.segments, self.timelines = self.snapshot(), {}
            self.evaluator = evaluator

    def load(self, segment: Segment) -> None:
        """Take these keys' timelines in place of any that they had."""
        if len(segment.table):
            if self.timelines:
                loaded = segment.rows(self.evaluator)
                self.timelines = {key: each for key, each in self.timelines.items() if key not in loaded}
            self.segments = [*self.segments, segment]
            self.newest = max(self.newest, segment.newest)
            if len(self.segments) > _MOST_SEGMENTS:
                self.segments = merged(self._distinct_segments(set()))

    def snapshot(self) -> list[Segment]:
        """Every key's timeline, once."""
        awake = [Segment.of(self.timelines, self.evaluator)] if self.timelines else []
        return merged(self._distinct_segments(set(self.timelines))) + awake

    def timelines_of(self, keys: Sequence[Key]) -> Iterator[tuple[NDArray[np.int64], pa.Table]]:
        """Those of these keys that it has, as segments' tables, each with its rows' places among the keys."""
        is_left = np.ones(len(keys), bool)
        if awake := list(compress(count(), map(self.timelines.__contains__, keys))):
            is_left[awake] = False
            timelines = {keys[place]: self.timelines[keys[place]] for place in awake}
            yield np.array(awake), Segment.of(timelines, self.evaluator).table
        for segment in reversed(self.segments):
            rows = np.fromiter(map(segment.rows(self.evaluator).get, keys, repeat(-1)), np.int64, len(keys))
            if len(found := np.flatnonzero(is_left & (rows >= 0))):
                is_left[found] = False
                yield found, segment.table.take(rows[found])

    def _distinct_segments(self, newer: set[Key]) -> list[Segment]:
        distinct = []
        for segment in reversed(self.segments):
            distinct.append(segment.without(newer, self.evaluator) if newer else segment)
            if segment is not self.segments[0]:
                newer |= segment.rows(self.evaluator).keys()
        return [segment for segment in distinct if len(segment.table)]

    def newest_by_key(self) -> dict[Key, int]:
        newest: dict[Key, int] = {}
        for segment in self.segments:
            newest.update(zip(segment.rows(self.evaluator), segment.table[NEWEST].to_pylist(), strict=True))
        return newest | {key: timeline.newest for key, timeline in self.timelines.items()}

    def keys(self) -> set[Key]:
        return set(self.timelines).union(*(segment.rows(self.evaluator) for segment in self.segments))

    def count_rows(self) -> int:
        return sum(pc.sum(segment.table[ROWS]).as_py() for segment in self.snapshot())
