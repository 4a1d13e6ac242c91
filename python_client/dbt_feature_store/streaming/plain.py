"""The program of a plain table: a key's value is its newest visible row."""

from bisect import insort
from collections.abc import Mapping
from copy import deepcopy
from itertools import repeat
from time import time_ns
from typing import Any

from ..definitions import PlainTable
from ..stores.layout import record_of
from ..values import INTEGER, OTHER, ColumnType, to_micros
from .parsing import Event
from .program import NEVER, Cells, Program, Taken, Values, sortable
from .retries import SeenIds
from .segments import CREATED, IDS, MOMENT, NEWEST, TIMES, input_column

# (time, creation time or NEVER, event id, *values). Rows rank in that order, with nulls lowest.
_Row = tuple[Any, ...]
_TIME, _CREATED, _FIRST_VALUE = 0, 1, 3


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
        inputs = {name: table.values.index(column) for name, column in table.served.items()}
        self.result_types = {name: self.input_types[str(number)] for name, number in inputs.items()}
        self._places = [(name, _FIRST_VALUE + number) for name, number in inputs.items()]
        self._is_mutable = OTHER in self.result_types.values()
        self.new, self.take, self.read = _State, self._take, self._read

    def _take(self, state: _State, event: Event, columns: tuple[Any, ...]) -> Taken:
        is_first = state.newest == NEVER
        is_new = self._add(state, event)
        values = self._read(state, state.moment)
        return values, record_of(is_first, state.moment, event[0], columns, values) if is_new else None

    def _add(self, state: _State, event: Event) -> bool:
        time, event_id, created = event[0], event[1], NEVER
        if self.table.created_column:
            event, created = event[:-1], NEVER if event[-1] is None else to_micros(event[-1])
        if event_id is not None and not state.seen.admit(event_id, time, state.newest, self.table.id_memory):
            return False
        row = (time, created, *event[1:])
        if time > state.newest:
            state.newest = time
            state.rows.append(row)
        else:
            insort(state.rows, row, key=_rank)
        state.rows = _unbeaten(state.rows, state.newest)
        known_at = created if time < created <= time_ns() // 1000 else time
        state.moment = max(state.moment, known_at)
        return True

    def _read(self, state: _State, now: int) -> Values:
        ttl = self.table.ttl
        for row in reversed(state.rows):
            if row[_CREATED] <= now and (ttl is None or now - row[_TIME] <= ttl):
                values = deepcopy(row) if self._is_mutable else row
                return {name: values[place] for name, place in self._places}
        return dict.fromkeys(self.table.served)

    def thaw(self, cells: Cells) -> _State:
        state = _State()
        state.newest, state.moment = cells(NEWEST, INTEGER), cells(MOMENT, INTEGER)
        created = [NEVER if time is None else time for time in cells(CREATED, INTEGER) or ()] or repeat(NEVER)
        values = [
            cells(input_column(str(n)), self.input_types[str(n)]) for n in range(len(self.table.values))
        ]
        ids = cells(IDS, self.id_type) or repeat(None)
        state.rows = list(zip(cells(TIMES, INTEGER), created, ids, *values, strict=False))
        if self.table.event_id_column:
            state.seen.thaw(cells, self.id_type)
        return state


def _rank(row: _Row) -> tuple[Any, ...]:
    return (row[_TIME], row[_CREATED], *map(sortable, row[_CREATED + 1 :]))


def _unbeaten(ranked: list[_Row], newest: int) -> list[_Row]:
    """A row matters only if it is visible sooner than each row above it."""
    kept = [ranked[-1]]
    for row in reversed(ranked):
        if kept[-1][_CREATED] <= newest:
            break
        if row[_CREATED] < kept[-1][_CREATED]:
            kept.append(row)
    return kept[::-1]
