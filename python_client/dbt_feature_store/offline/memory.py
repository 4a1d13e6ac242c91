"""Stands in for a store, to keep a dbt project's received events until a build has them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .events import coalesced, numbered, selected
from .history import NUMBER
from .index import kept_state
from .pending import Entry, Pending, State


class MemoryStore:
    """It has the methods of `Store` and `Contents` that concern events, and keeps no history."""

    is_writer = True
    is_due = False
    partial_streams = ()

    def __init__(self) -> None:
        self._pending = Pending()
        self._tables: dict[str, list[pa.Table]] = {}
        self._ends: dict[str, int] = {}
        self._states: dict[str, State] = {}

    def read[T](self, reader: Callable[[Any], T]) -> T:
        self.add({}, {})
        return reader(self)

    def reader(self) -> MemoryStore:
        self.add({}, {})
        other = copy(self)
        other._pending, other._tables, other._ends = Pending(), dict(self._tables), dict(self._ends)
        return other

    def end(self, stream: str) -> int:
        return self._ends.get(stream, 0)

    def events(self, stream: str, start: int = 0, times: tuple[int, int] | None = None) -> Iterator[pa.Table]:
        return selected(self._tables.get(stream, ()), start, times)

    def state(self, name: str) -> State | None:
        return self._states.get(name)

    def append(self, stream: str, build: int | None, received: int, entries: Sequence[Entry]) -> None:
        without_answers: list[Entry] = [(*entry[:3], {}) for entry in entries]
        self._pending.add(*self._pending.records(stream, build, received, without_answers))

    def add(self, tables: Mapping[str, list[pa.Table]], states: Mapping[str, State | None]) -> None:
        for stream in {*(shape.stream for shape in self._pending.shapes), *tables}:
            for table in self._pending.events(stream) + tables.get(stream, []):
                self._tables[stream] = [*self._tables.get(stream, ()), numbered(table, self.end(stream))]
                self._ends[stream] = self.end(stream) + len(table)
        self._pending = Pending()

    def keep(self, stream: str, kept: State) -> None:
        counts = pc.field(NUMBER).isin(kept.tables["numbers"][NUMBER]) | (pc.field(NUMBER) >= kept.end)
        self._tables[stream] = list(coalesced(table.filter(counts) for table in self._tables.get(stream, ())))
        self._states[kept_state(stream)] = kept
