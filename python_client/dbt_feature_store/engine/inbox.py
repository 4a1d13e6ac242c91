"""The rows that an engine has received for a dbt project, kept until a build holds them.

They are kept whole, and not as today's features read them, since the next build may have other features.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from ..stores import Layout, Record, Store
from ..stores.codec import pack, packer, unpack
from ..stores.store import Run, events
from ..stores.stream import read_snapshot
from ..streaming import WHOLE_ROW
from ..values import OTHER

LAYOUT = Layout("", (), "timestamp", {WHOLE_ROW: OTHER}, {})
_KEPT = "kept"


class Received(NamedTuple):
    row: dict[str, Any]
    build: int  # the mark of the build that the engine was serving
    held_by: Sequence[str] = ()  # tables that have this event from elsewhere


class Inbox:
    """It has each source's rows, numbered in order of arrival: in the store, or else in memory."""

    def __init__(self, store: Store | None) -> None:
        self._store = store
        self._pack = packer()
        self._kept: dict[str, tuple[list[bytes], int]] = {}  # with the number of the first of `_newer`
        self._newer: dict[str, list[bytes]] = {}

    @staticmethod
    def stream(source: str) -> str:
        return Store.stream_name("received", source)

    def pack(self, row: dict[str, Any], build: int, held_by: Sequence[str] = ()) -> bytes:
        try:
            return self._pack((row, build, held_by))
        except ValueError:  # a column that no table reads may hold anything
            return pack(({name: value for name, value in row.items() if _is_storable(value)}, build, held_by))

    @staticmethod
    def record(packed: bytes, time: int) -> Record:
        return (False, time, time, packed)

    def remember(self, source: str, packed: bytes) -> None:
        self._newer.setdefault(source, []).append(packed)

    def read(self, source: str, start: int | None, locked: bool) -> tuple[list[Received], int]:
        """The rows from number `start` on, or all that are kept; and the next number.

        Unless the engine is `locked`, the store is read as another process would read it.
        """
        if self._store is None:
            kept, first = self._kept.get(source, ([], 0))
            newer = self._newer.get(source, [])[0 if start is None else start - first :]
            packed, end = (kept + newer, first + len(newer)) if start is None else (newer, start + len(newer))
        else:
            store = self._store if locked else Store(self._store.root)
            packed, end = store.read(lambda streams: self._stored(store, streams, source, start), "received")
        return [Received(*unpack(one)) for one in packed], end

    def keep(self, source: str, kept: Sequence[Received], end: int) -> None:
        """Of the rows before number `end`, keep only these."""
        packed = list(map(packer(), kept))  # its own packer, since the engine may not be locked
        if self._store is None:
            del self._newer.setdefault(source, [])[: end - self._kept.get(source, ([], 0))[1]]
            self._kept[source] = (packed, end)
        elif end:
            table = pa.table({WHOLE_ROW: pa.array(packed, pa.large_binary())})
            self._store.stream(self.stream(source)).write_snapshot(_KEPT, 0, end, [table])

    def _stored(
        self, store: Store, streams: Mapping[str, Sequence[Run]], source: str, start: int | None
    ) -> tuple[list[bytes], int]:
        runs, packed = streams.get(self.stream(source)), []
        if not runs:
            return [], 0
        if start is None:
            start = 0
            for snapshot in store.stream(self.stream(source)).snapshots(_KEPT):
                packed, start = read_snapshot(snapshot)[0][WHOLE_ROW].to_pylist(), snapshot.end
        end = max(start, runs[-1].end)
        return packed + [row[WHOLE_ROW] for _, (_, _, row) in events(runs, start, end)], end


def _is_storable(value: object) -> bool:
    try:
        pack(value)
    except ValueError:
        return False
    return True
