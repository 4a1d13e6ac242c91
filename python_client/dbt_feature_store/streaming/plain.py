"""The program of a plain table: a key's value is its newest visible row."""

from bisect import insort
from collections.abc import Mapping
from copy import deepcopy
from itertools import repeat
from time import time_ns
from typing import Any, NamedTuple

from ..definitions import PlainTable
from ..values import INTEGER, OTHER, ColumnType, to_micros
from .parsing import Event
from .program import NEVER, Cells, Program, Taken, Values, sortable
from .retries import SeenIds
from .segments import CREATED, IDS, MOMENT, NEWEST, TIMES, input_column


class _Row(NamedTuple):
    """Rows compare by rank."""

    time: int
    created: int  # NEVER if null
    ties: tuple[Any, ...]
    values: Event


class _State:
    __slots__ = ("moment", "newest", "rows", "seen")

    def __init__(self) -> None:
        self.newest = self.moment = NEVER
        self.rows: list[_Row] = []  # those that a lookup can still meet, from the lowest rank
        self.seen = SeenIds()


class PlainProgram(Program):
    table: PlainTable

    def __init__(self, table: PlainTable, types: Mapping[str, ColumnType]) -> None:
        super().__init__(table, types)
        self._places = {name: table.values.index(column) for name, column in table.served.items()}
        self.result_types = {name: self.input_types[str(place)] for name, place in self._places.items()}
        self._is_mutable = OTHER in self.result_types.values()
        self.new, self.take, self.read = _State, self._take, self._read

    def _take(self, state: _State, event: Event, columns: tuple[Any, ...]) -> Taken:
        is_first = state.newest == NEVER
        is_new = self._add(state, event)
        values = self._read(state, state.moment)
        return values, (is_first, state.moment, event[0], *columns, *values.values()) if is_new else None

    def _add(self, state: _State, event: Event) -> bool:
        time, event_id, *values = event
        created = values.pop() if self.table.created_column else None
        created = NEVER if created is None else to_micros(created)
        if event_id is not None and not state.seen.admit(event_id, time, state.newest, self.table.id_memory):
            return False
        state.newest = max(state.newest, time)
        state.moment = max(state.moment, time, created if created <= time_ns() // 1000 else NEVER)
        insort(state.rows, _row(time, created, event_id, *values), key=lambda row: row[:3])
        # A row matters only if it is visible sooner than each row above it.
        kept: list[_Row] = []
        for row in reversed(state.rows):
            if not kept or max(row.created, state.newest) < kept[-1].created:
                kept.append(row)
        state.rows = kept[::-1]
        return True

    def _read(self, state: _State, now: int) -> Values:
        ttl = self.table.ttl
        for row in reversed(state.rows):
            if row.created <= now and (ttl is None or now - row.time <= ttl):
                values = deepcopy(row.values) if self._is_mutable else row.values
                return {name: values[place] for name, place in self._places.items()}
        return dict.fromkeys(self._places)

    def thaw(self, cells: Cells) -> _State:
        state = _State()
        state.newest, state.moment = cells(NEWEST, INTEGER), cells(MOMENT, INTEGER)
        created = [NEVER if time is None else time for time in cells(CREATED, INTEGER) or ()] or repeat(NEVER)
        values = [
            cells(input_column(str(n)), self.input_types[str(n)]) for n in range(len(self.table.values))
        ]
        ids = cells(IDS, self.id_type) or repeat(None)
        state.rows = list(map(_row, cells(TIMES, INTEGER), created, ids, *values))
        if self.table.event_id_column:
            state.seen.thaw(cells, self.id_type)
        return state


def _row(time: int, created: int, event_id: object, *values: object) -> _Row:
    return _Row(time, created, tuple(map(sortable, (event_id, *values))), values)
