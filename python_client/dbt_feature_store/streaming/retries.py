"""Remembers a key's event ids, so that a retry counts once."""

from collections.abc import Sequence

import pyarrow as pa

from ..values import INTEGER, ColumnType
from .program import Cells
from .segments import IDS, KNOWN_AT, KNOWN_IDS, TIMES, lists


class SeenIds(dict[object, int]):
    """For each id, the key's newest time once it had come. So a very late event is remembered as long."""

    __slots__ = ("_tidy_at",)

    def __init__(self) -> None:
        self._tidy_at = 8

    def admit(self, event_id: object, time: int, newest: int, memory: int) -> bool:
        """Note an id, unless it is a retry."""
        oldest = newest - memory
        if self.holds(event_id, oldest):
            return False
        if len(self) >= self._tidy_at:
            for forgotten in [known for known, at in self.items() if at < oldest]:
                del self[forgotten]
            self._tidy_at = len(self) + len(self) // 2 + 8
        self[event_id] = time if time > newest else newest
        return True

    def holds(self, event_id: object, oldest: int) -> bool:
        return event_id in self and self[event_id] >= oldest

    def thaw(self, cells: Cells, id_type: ColumnType) -> None:
        ids, times = cells(KNOWN_IDS, id_type), cells(KNOWN_AT, INTEGER)
        if ids is None:  # then they are those of the events that the key has kept
            ids, times = cells(IDS, id_type), cells(TIMES, INTEGER)
        self.update(zip(ids or (), times or (), strict=True))
        self.pop(None, None)

    @staticmethod
    def freeze(seen: Sequence[SeenIds], id_type: ColumnType) -> dict[str, pa.Array]:
        return {KNOWN_IDS: lists(seen, id_type), KNOWN_AT: lists([ids.values() for ids in seen], INTEGER)}
