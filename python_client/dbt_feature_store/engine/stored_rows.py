"""Which of a frame's rows the store has."""

from collections.abc import Container, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..batch import Frame
from ..batch.frame import Flags, Positions
from ..batch.matching import pair_off
from ..features import Table
from ..offline import MemoryStore, State, Store, events_stream, replaced_state
from ..offline.events import PRIVATE, TIME, by_shape
from ..offline.history import NUMBER
from .sources import logger


class StoredRows:
    """A row that has more columns than its stored event is to take that event's place, in `fuller`."""

    def __init__(
        self, store: Store | MemoryStore | None, stream: str, frame: Frame, tables: Sequence[Table]
    ) -> None:
        self._stream, self._frame, self._tables = stream, frame, tables
        self.is_known = np.zeros(len(frame), bool)
        self.fuller: list[pa.Table] = []
        self.replaced: dict[str, State | None] = {}  # the states to store beside those rows
        if store and tables and len(frame):
            self._times = frame.times(tables[-1].timestamp_column)
            self._names = {str(name).lower() for name in frame.names}
            if self._times.null_count < len(frame):
                store.read(self._find)

    def _find(self, contents: Any) -> None:
        self.is_known[:], self.fuller, self.replaced = False, [], {}
        is_declared = self._stream == events_stream(None)
        numbers = []
        for rows, events in self._pairs(contents, self._stream, self.is_known):
            if is_declared and not self._names <= _names(events):
                self.fuller.append(self._filled(rows, events))
                numbers += events[NUMBER].to_pylist()
        self._replace(contents, self._stream, numbers)
        if len(self._frame) > 1 and not self.is_known.any():
            self._warn_if_alike(contents)

        # Format 1 kept a part of each row for each entity.
        is_whole, is_fuller = self.is_known.copy(), np.zeros_like(self.is_known)
        for stream in contents.partial_streams if is_declared else ():
            numbers = []
            for rows, events in self._pairs(contents, stream, is_whole.copy()):
                self.is_known[rows] = True
                if _names(events) <= self._names:
                    is_fuller[rows] = True
                    numbers += events[NUMBER].to_pylist()
            self._replace(contents, stream, numbers)
        if is_fuller.any():
            self.fuller.append(self._frame.to_store(is_fuller, {TIME: self._times}))

    def _warn_if_alike(self, contents: Any) -> None:
        """They may be other events, or the same ones with a column such as `loaded_at`."""
        read = {name.lower() for table in self._tables for name in (table.timestamp_column, *table.columns)}
        if unread := self._names - read:
            is_alike = np.zeros_like(self.is_known)
            list(self._pairs(contents, self._stream, is_alike, unread))
            if is_alike.all():
                logger.warning(
                    "every row differs from a stored event only in columns that no feature reads (%s), "
                    "so each counts as a new event. To say which rows are the same, use event_id_col",
                    ", ".join(sorted(unread)),
                )

    def _pairs(
        self, contents: Any, stream: str, is_found: Flags, ignored: Container[str] = ()
    ) -> Iterator[tuple[Positions, pa.Table]]:
        """Rows that are not yet found, which they then are, and the event that equals each."""
        span = tuple(pc.min_max(self._times).as_py().values())
        for events in filter(self._is_comparable, by_shape(contents.events(stream, times=span))):
            shares_time = pc.is_in(self._times, events[TIME].combine_chunks())
            if len(rows := np.flatnonzero(~is_found & shares_time.to_numpy(zero_copy_only=False))):
                compared = events.select([n for n in events.column_names if n.lower() not in ignored])
                own, theirs = pair_off(self._frame, rows, self._tables[-1].timestamp_column, compared)
                if len(own):
                    is_found[rows[own]] = True
                    yield rows[own], events.take(theirs)

    def _is_comparable(self, events: pa.Table) -> bool:
        """Rows of different entities may well be equal in the few columns that they share."""
        names = _names(events)
        shares_key = any(names.issuperset(map(str.lower, table.keys)) for table in self._tables)
        return shares_key or names <= self._names

    def _filled(self, rows: Positions, events: pa.Table) -> pa.Table:
        is_kept = np.zeros_like(self.is_known)
        is_kept[rows] = True
        filled, only_stored = self._frame.to_store(is_kept, {TIME: self._times}), _names(events) - self._names
        for name in events.column_names:
            if name.lower() in only_stored:
                filled = filled.append_column(name, events[name])
        return filled

    def _replace(self, contents: Any, stream: str, numbers: list[int]) -> None:
        if numbers:
            before = contents.state(replaced_state(stream))
            numbers += before.tables["numbers"][NUMBER].to_pylist() if before else []
            self.replaced[replaced_state(stream)] = State(0, {"numbers": pa.table({NUMBER: numbers})})
            self.replaced |= {name: None for name in contents.index.states if name.startswith("snapshots/")}


def _names(events: pa.Table) -> set[str]:
    return {name.lower() for name in events.column_names if not name.startswith(PRIVATE)}
