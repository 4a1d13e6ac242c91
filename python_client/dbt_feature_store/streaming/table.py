"""A feature table in memory: the state of each of its keys."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from itertools import compress, count
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..definitions import HistoryTable, PlainTable, Table
from ..errors import FeatureStoreError
from ..stores import Record
from ..values import UNKNOWN, ColumnType
from .history import HistoryProgram
from .parsing import Key, Parsed, WiderType
from .plain import PlainProgram
from .program import NEVER, Program, Taken, Values
from .segments import NEWEST, Segment

_MOST_SEGMENTS = 8

# A row that a table will take without fail: the table, by which program, as what, and its functions' values.
Checked = tuple["LiveTable", Program, Parsed, Values | None]


class _Torn:
    """Stands for a state that was left half changed, so that it is never served."""

    def __getattr__(self, name: str) -> NoReturn:
        raise FeatureStoreError(
            "an update() of this key was interrupted; call restore_online_from_offline() or make a new engine"
        )


class LiveTable:
    """A key is in `states` once it has been used. Until then it is in the newest segment that has it."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.definition = program.table
        self.states: dict[Key, Any] = {}
        self.segments: list[Segment] = []
        self.moment = NEVER  # the newest of any key
        self.is_torn = False
        self.stream = ""  # where its records go
        self._needs_frame = program.table.needs_frame

    @staticmethod
    def of(definition: Table, types: Mapping[str, ColumnType]) -> LiveTable:
        if isinstance(definition, HistoryTable):
            return LiveTable(HistoryProgram(definition, types))
        assert isinstance(definition, PlainTable)
        return LiveTable(PlainProgram(definition, types))

    def copy_of(self, keys: Iterable[Key], program: Program) -> LiveTable:
        """A table with only these keys, which can be changed without changing this one."""
        other = LiveTable(self.program)
        for key in keys:
            if (state := self.find(key)) is not None:
                state = other.states[key] = copy(state)
                for name in state.__slots__:
                    setattr(state, name, copy(getattr(state, name)))
        other.adopt(program)
        return other

    @property
    def is_empty(self) -> bool:
        return not self.states and not self.segments

    def find(self, key: Key) -> Any:
        """The key's state; None if it is unseen."""
        state = self.states.get(key)
        if state is None and self.segments:
            for segment in reversed(self.segments):
                if (row := segment.rows(self.program).get(key)) is not None:
                    state = self.states[key] = self.program.thaw(segment.cells(row))
                    break
        return state

    def newest_of(self, keys: Sequence[Key]) -> NDArray[np.int64]:
        """The time of each key's newest event, without building its state."""
        newest = np.full(len(keys), NEVER)
        for segment in self.segments:
            rows = segment.rows_of(keys, self.program)
            newest[rows >= 0] = segment.table[NEWEST].to_numpy()[rows[rows >= 0]]
        for place in self._live_places(keys):
            newest[place] = self.states[keys[place]].newest
        return newest

    def _live_places(self, keys: Sequence[Key]) -> list[int]:
        return list(compress(count(), map(self.states.__contains__, keys)))

    def states_of(self, keys: Sequence[Key]) -> Iterator[tuple[NDArray[np.int64], pa.Table]]:
        """These known keys' states as tables, each with its rows' places among the keys."""
        assert isinstance(self.program, HistoryProgram)
        is_left = np.ones(len(keys), bool)
        if live := self._live_places(keys):
            is_left[live] = False
            yield np.array(live), self.program.freeze({keys[at]: self.states[keys[at]] for at in live})
        for segment in reversed(self.segments):
            rows = segment.rows_of(keys, self.program)
            if len(found := np.flatnonzero(is_left & (rows >= 0))):
                is_left[found] = False
                yield found, segment.table.take(rows[found])

    def read(self, state: Any, now: int) -> Values:
        program = self.program
        values = program.read(program.new() if state is None else state, now)
        if self._needs_frame:
            assert isinstance(program, HistoryProgram)
            values |= program.frames.at([] if state is None else state.events, now)
        return values

    def check(self, row: Mapping[str, Any]) -> Checked | None:
        """Do all that can fail for a row, and change nothing. None if its key is null."""
        program = self.program
        try:
            parsed = program.parse(row)
        except WiderType:
            program, parsed = program.learn(row)
        if parsed is None:
            return None
        return self, program, parsed, self._preview(program, parsed) if self._needs_frame else None

    def take(self, program: Program, parsed: Parsed, previewed: Values | None = None) -> Taken:
        """Fold in a row. Gives the key's features, and the record to store unless it was a retry."""
        key, event, columns = parsed
        if program is not self.program:
            self.adopt(program)
        state = self.states.get(key) or self.find(key)
        if state is None:
            state = self.states[key] = program.new()
        try:
            taken = program.take(state, event, columns)
        except BaseException:  # Ctrl-C, say
            self.states[key], self.is_torn = _Torn(), True
            raise
        if state.moment > self.moment:
            self.moment = state.moment
        return amended(*taken, previewed) if previewed else taken

    def replay(self, row: Mapping[str, Any], is_first: bool = False) -> None:
        """Fold in a stored row, whose features nobody needs. A key's first row starts it afresh."""
        program, parsed = self.program.learn(row)
        if parsed is not None:
            self.adopt(program)
            if is_first:
                self.states[parsed[0]] = program.new()
            self.take(program, parsed)

    def _preview(self, program: Program, parsed: Parsed) -> Values:
        assert isinstance(program, HistoryProgram)
        key, event, _ = parsed
        table = self if program is self.program else self.copy_of([key], program)
        state = table.find(key) or program.new()
        events = list(state.events)
        if event[1] is None or not state.seen.holds(event[1], state.newest - self.definition.id_memory):
            events.insert(bisect_right(state.times, event[0]), event)
        return program.frames.at(events, events[-1][0])

    def adopt(self, program: Program) -> None:
        """Go on with a program of wider types."""
        if program is not self.program:
            before, after = self.program.input_types, program.input_types
            if any(before[id] not in (UNKNOWN, after[id]) for id in before):
                self.freeze()  # thawing converts the values
            self.program = program

    def load(self, segment: Segment) -> None:
        """Take these keys' states in place of any that they had."""
        if len(segment.table):
            if self.states:
                for key in segment.rows(self.program).keys() & self.states.keys():
                    del self.states[key]
            self.segments.append(segment)
            self.moment = max(self.moment, segment.moment)
            if len(self.segments) > _MOST_SEGMENTS:
                self.segments = _merged(self._distinct_segments(set()))

    def install(self, states: Mapping[Key, Any]) -> None:
        self.states.update(states)
        self.moment = max(self.moment, max((state.moment for state in states.values()), default=NEVER))

    def snapshot(self) -> list[Segment]:
        """Every key's state, once."""
        assert isinstance(self.program, HistoryProgram)
        self.segments = _merged(self._distinct_segments(set(self.states)))
        return self.segments + ([Segment(self.program.freeze(self.states))] if self.states else [])

    def freeze(self) -> None:
        self.segments, self.states = self.snapshot(), {}

    def _distinct_segments(self, newer: set[Key]) -> list[Segment]:
        distinct = []
        for segment in reversed(self.segments):
            distinct.append(segment.without(newer, self.program) if newer else segment)
            if segment is not self.segments[0]:
                newer |= segment.rows(self.program).keys()
        return [segment for segment in distinct if len(segment.table)]

    def keys(self) -> set[Key]:
        return set(self.states).union(*(segment.rows(self.program) for segment in self.segments))


class Rehearsal(LiveTable):
    """Refuses the rows that a table would, given the rows before them, and leaves that table as it is."""

    def __init__(self, real: LiveTable) -> None:
        super().__init__(real.program)
        self._real = real

    def find(self, key: Key) -> Any:
        if (state := super().find(key)) is None:
            state = self._real.copy_of([key], self.program).find(key)
        if state is not None:
            self.states[key] = state
        return state

    def take(self, program: Program, parsed: Parsed, previewed: Values | None = None) -> Taken:
        if self._needs_frame:  # only a user's function can fail because of a key's earlier events
            return super().take(program, parsed, previewed)
        self.adopt(program)
        return {}, None


def amended(values: Values, record: Record | None, more: Values) -> Taken:
    """With the values of users' functions in their places."""
    values |= more
    return values, record and (*record[: -len(values)], *values.values())


def _merged(segments: Iterable[Segment]) -> list[Segment]:
    """Segments with no key in common, as one for each schema."""
    alike: dict[object, list[Segment]] = {}
    for segment in segments:
        alike.setdefault((tuple(segment.table.schema), segment.from_warehouse), []).append(segment)
    return [
        Segment(pa.concat_tables([s.table for s in group]), group[0].from_warehouse)
        if group[1:]
        else group[0]
        for group in alike.values()
    ]
