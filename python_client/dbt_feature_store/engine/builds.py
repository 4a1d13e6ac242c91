"""Takes up a dbt build: its state, and on top of that the received events that it does not hold."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple
from zlib import crc32

import numpy as np

from ..errors import StoreError
from ..stores import Store
from ..streaming import NEVER, LiveTable, Segment
from ..streaming.segments import NEWEST
from ..values import key_converter, to_micros
from .inbox import Inbox, Received
from .roster import respelled

if TYPE_CHECKING:
    from ..project import Build, BuiltTable


class Uptake:
    """New tables, which no other thread sees until the engine serves them."""

    def __init__(self, build: Build, horizon: int, is_restart: bool) -> None:
        self._is_restart = is_restart
        self.tables = [hydrated(built) for built in build.tables]
        self.marks: dict[str, int] = {}  # by source: differs between builds that hold different events
        self._newest: dict[str, int] = {}
        for built in build.tables:
            name, source = built.definition.name, built.definition.source or ""
            newest = built.state[NEWEST].to_numpy().astype(np.int64)
            # One row from a clock that is far ahead must not make every received event look old.
            self._newest[name] = int(newest[newest <= horizon].max(initial=NEVER))
            rows = built.state["__f__rows"].to_numpy().sum() if "__f__rows" in built.state.column_names else 0
            summary = f"{name} {len(newest)} {newest.sum()} {rows}"
            self.marks[source] = crc32(summary.encode(), self.marks.get(source, 0))
        self.kept: dict[str, list[Received]] = {source: [] for source in self.marks}
        self.ends: dict[str, int | None] = dict.fromkeys(self.marks)  # how far the inbox has been read
        self.superseded = 0
        # By table: the ids folded in. A table's own memory of them is shorter.
        self._folded: dict[str, set[tuple[object, object]]] = {name: set() for name in self._newest}

    def catch_up(self, inbox: Inbox, build: Build | None = None, locked: bool = False) -> None:
        """Fold in the rows received since the last call. Without the build, only recent ids are known."""
        for source, start in self.ends.items():
            received, self.ends[source] = inbox.read(source, start, locked)
            tables = [table for table in self.tables if table.definition.source == source]
            wanted = [self._fold(table, received, build) for table in tables]
            for one, *takes in zip(received, *wanted, strict=True):
                if any(takes):
                    held_by = [t.definition.name for t, took in zip(tables, takes, strict=True) if not took]
                    self.kept[source].append(Received(one.row, one.build, held_by))
                else:
                    self.superseded += 1

    def save(self, inbox: Inbox) -> None:
        """Forget the superseded rows for good, so that a later build can delete their events."""
        for source, end in self.ends.items():
            inbox.keep(source, self.kept[source], end or 0)

    def _fold(self, table: LiveTable, received: Sequence[Received], build: Build | None) -> list[bool]:
        """Gives the table the rows that the build does not hold, and says which those are."""
        definition, folded = table.definition, self._folded[table.definition.name]
        try:
            arrivals = [_arrival(table, one) for one in received]
            asked = [(one.key, one.event_id) for one in arrivals if one and one.event_id is not None]
            held = set()
            if build and asked:
                held = build.held(next(b for b in build.tables if b.definition is definition), asked)
            taken = []
            for one, arrival in zip(received, arrivals, strict=True):
                if arrival is None:
                    is_wanted = False
                elif arrival.event_id is not None:
                    event = (arrival.key, arrival.event_id)
                    is_wanted = event not in held and event not in folded
                    folded.add(event)
                else:  # a restart on the very build that was being served cannot have gained the event
                    is_same_build = self._is_restart and one.build == self.marks[definition.source or ""]
                    is_wanted = is_same_build or arrival.time > self._newest[definition.name]
                record = None
                if arrival and is_wanted and (checked := table.check(arrival.row)):
                    _, program, parsed, previewed = checked
                    _, record = table.take(program, parsed, previewed)
                taken.append(record is not None)
        except (KeyError, ValueError) as error:
            cause = f"it has no column {error}" if isinstance(error, KeyError) else error
            raise StoreError(
                f"an event received for '{definition.source}' does not fit '{definition.name}' as it is now "
                f"built: {cause}. Load the received events into the warehouse and run dbt build"
            ) from None
        return taken


class _Arrival(NamedTuple):
    row: dict[str, Any]
    key: tuple[object, ...]
    time: int
    event_id: object


def _arrival(table: LiveTable, one: Received) -> _Arrival | None:
    """None if the row is not for this table. A row that the build holds need not fit it any further."""
    definition, program = table.definition, table.program
    spellings = respelled((definition.timestamp_column, *program.types), one.row)
    row = one.row | {name: one.row[spelling] for name, spelling in spellings.items()}
    if definition.name in one.held_by or (key := program.key(dict.fromkeys(definition.keys) | row)) is None:
        return None
    event_id = key_converter(program.id_type)(row.get(definition.event_id_column or ""))
    time = definition.floored(to_micros(row[definition.timestamp_column]))
    return _Arrival(row, key if definition.keys[1:] else (key,), time, event_id)


def hydrated(built: BuiltTable) -> LiveTable:
    table = LiveTable.of(built.definition, built.definition.types)
    table.stream = Store.stream_name("history", built.definition.name) + ".dbt"
    segment = Segment(built.state, from_warehouse=True)
    segment.rows(table.program)  # now, and not during the first lookup
    table.read(None, NEVER)  # likewise, this makes the table's code
    table.load(segment)
    return table
