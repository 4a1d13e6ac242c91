"""Which of a frame's rows the store has."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..batch import Frame
from ..batch.frame import Flags, Positions
from ..batch.matching import pair_off
from ..features import respelled
from ..offline import MemoryStore, State, Store, events_stream, replaced_state
from ..offline.events import PRIVATE, TIME
from ..offline.history import NUMBER


class StoredRows:
    """An event of format 1 is only partial. A row that has more of it `is_fuller`, and is to take its place."""

    def __init__(
        self, store: Store | MemoryStore | None, stream: str, frame: Frame, timestamp_column: str
    ) -> None:
        self._stream, self._frame, self._timestamp_column = stream, frame, timestamp_column
        self.is_known, self.is_fuller = np.zeros((2, len(frame)), bool)
        self.replaced: dict[str, State | None] = {}  # the states to store beside those rows
        if store and len(frame):
            store.read(self._find)

    def _find(self, contents: Any) -> None:
        times = self._frame.times(self._timestamp_column)
        if times.null_count == len(times):
            return
        span = tuple(pc.min_max(times).as_py().values())
        is_whole = np.zeros(len(times), bool)
        for events in contents.events(self._stream, times=span):
            is_whole[self._equal(~is_whole, events)[0]] = True
        self.is_known, self.is_fuller, self.replaced = is_whole.copy(), np.zeros_like(is_whole), {}
        for stream in contents.partial_streams if self._stream == events_stream(None) else ():
            self._find_partial(contents, stream, span, is_whole)
        if self.replaced:
            self.replaced |= dict.fromkeys(
                name for name in contents.index.states if name.startswith("snapshots/")
            )

    def _find_partial(self, contents: Any, stream: str, span: Any, is_whole: Flags) -> None:
        is_found, numbers = is_whole.copy(), []
        for events in contents.events(stream, times=span):
            rows, is_paired = self._equal(~is_found, events)
            is_found[rows] = self.is_known[rows] = True
            absent = [
                n for n in events.column_names if not n.startswith(PRIVATE) and n not in self._frame.spellings
            ]
            if len(rows) and len(respelled(absent, self._frame.spellings)) == len(absent):
                self.is_fuller[rows] = True
                numbers += events[NUMBER].filter(is_paired).to_pylist()
        if numbers:
            before = contents.state(replaced_state(stream))
            numbers += before.tables["numbers"][NUMBER].to_pylist() if before else []
            self.replaced[replaced_state(stream)] = State(0, {"numbers": pa.table({NUMBER: numbers})})

    def _equal(self, is_open: Flags, events: pa.Table) -> tuple[Positions, Flags]:
        """The open rows that equal one of the events, and which events those are."""
        shares_time = pc.is_in(self._frame.times(self._timestamp_column), events[TIME].combine_chunks())
        rows = np.flatnonzero(is_open & shares_time.to_numpy(zero_copy_only=False))
        if not len(rows):
            return rows, np.zeros(len(events), bool)
        is_known, is_paired = pair_off(self._frame, rows, self._timestamp_column, events)
        return rows[is_known], is_paired
