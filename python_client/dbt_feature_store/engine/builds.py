"""Takes up a dbt build: its timelines, and on top of those the received events that it does not hold."""

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING, Any
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..errors import StoreError
from ..features import NEVER, PlainTable
from ..offline import MemoryStore, State, Store, events_stream, kept_state
from ..offline.events import BUILD, KNOWN_TO, RECEIVED
from ..offline.history import NUMBER
from ..online import Changes, Clock, LiveTable, Segment, wall_time
from ..online.ids import Digests, digests
from ..online.segments import IDS, NEWEST, ROWS
from ..values import read_key_column, to_list
lazy from ..batch import StoredFrame, Task, take_frame

if TYPE_CHECKING:
    from ..project import Build, BuiltTable

type Numbers = NDArray[np.int64]


class LoadedBuild:
    """New tables, which no other thread sees until the engine serves them."""

    def __init__(self, build: Build, clock: Clock) -> None:
        self._clock, self._built = clock, {built.definition.name: built for built in build.tables}
        self.tables = [hydrated(built) for built in build.tables]
        self.fingerprints: dict[str | None, int] = {}  # by source: differs between builds of different events
        self._newest: dict[str, int] = {}
        for built in build.tables:
            name, source = built.definition.name, built.definition.source
            newest = built.state[NEWEST].to_numpy().astype(np.int64)
            # One row from a clock that is far ahead must not make every received event look old.
            self._newest[name] = int(newest[newest <= clock.horizon()].max(initial=NEVER))
            rows = 0 if isinstance(built.definition, PlainTable) else built.state[ROWS].to_numpy().sum()
            summary = f"{name} {len(newest)} {newest.sum()} {rows}"
            self.fingerprints[source] = crc32(summary.encode(), self.fingerprints.get(source, 0))
        self.kept: dict[str, list[Numbers]] = defaultdict(list)  # by table: the received events that it took
        self.counts = {"kept": 0, "superseded": 0}
        self._ends: dict[str | None, int] = {}  # by source: how far its events have been read

    def catch_up(self, store: Store | MemoryStore, build: Build | None = None) -> None:
        """Take the events received since the last call. Without the build, only its recent ids are known."""
        for source in self.fingerprints:
            kept, received, self._ends[source] = store.read(partial(self._read, source))
            tables = [table for table in self.tables if table.definition.source == source]
            for events in received:
                taken = [self._take(table, events, kept, build) for table in tables]
                count = len(np.unique(np.concatenate(taken)))
                self.counts["kept"] += count
                self.counts["superseded"] += len(events) - count
            for table in tables:
                if kept and (ids := kept.tables.get(f"ids of {table.definition.name}")) is not None:
                    table.ids.update(ids["digest"].to_numpy())

    def save(self, store: Store | MemoryStore) -> None:
        """Give up the superseded events for good, so that a later build can delete them."""
        for source, end in self._ends.items():
            tables, numbers = {}, [np.zeros(0, np.int64)]
            for table in self.tables:
                if table.definition.source == source:
                    name = table.definition.name
                    numbers.append(np.concatenate([numbers[0], *self.kept[name]]))
                    tables[f"numbers of {name}"] = pa.table({NUMBER: numbers[-1]})
                    tables[f"ids of {name}"] = pa.table({"digest": table.ids.all()})
            if end:
                tables["numbers"] = pa.table({NUMBER: np.unique(np.concatenate(numbers))})
                store.keep(events_stream(source), State(end, tables))

    def _read(self, source: str | None, contents: Any) -> tuple[State | None, list[pa.Table], int]:
        stream, start, kept = events_stream(source), self._ends.get(source), None
        if start is None and (kept := contents.state(kept_state(stream))):
            start = min([kept.end, *kept.tables["numbers"][NUMBER][:1].to_pylist()])
        received = (
            events.filter(_is_kept(events, kept, "numbers")) for events in contents.events(stream, start or 0)
        )
        return kept, list(filter(len, received)), contents.end(stream)

    def _take(self, table: LiveTable, events: pa.Table, kept: State | None, build: Build | None) -> Numbers:
        """Gives the table the events that the build does not hold, and says which those are."""
        definition, changes = table.definition, Changes()
        frame = StoredFrame(events, definition)
        is_wanted = _is_kept(events, kept, f"numbers of {definition.name}")
        if KNOWN_TO + definition.name in events.column_names:
            is_wanted &= ~events[KNOWN_TO + definition.name].fill_null(False).to_numpy()
        try:
            columns = [
                frame.read(name, partial(read_key_column, known=definition.types[name]))[0]
                for name in definition.identifiers
            ]
            has_id = np.logical_and.reduce(
                [column.is_valid().to_numpy(zero_copy_only=False) for column in columns]
            )
            with_id = np.flatnonzero(has_id & is_wanted & bool(definition.event_id_column))
            is_held = self._may_be_held(table, events, frame)
            is_held[with_id] = self._has_ids(table, [column.take(with_id) for column in columns], build)
            computed = take_frame(
                table, Task(frame, self._clock, changes, np.flatnonzero(is_wanted & ~is_held))
            )
        except ValueError as error:
            raise StoreError(
                f"an event received for '{definition.source}' does not fit '{definition.name}' as it is now "
                f"built: {error}. Load the received events into the warehouse and run dbt build"
            ) from None
        changes.confirm(wall_time())
        table.ids.update(digests([column.take(with_id) for column in columns]))
        numbers: Numbers = events[NUMBER].to_numpy()[computed.taken]
        self.kept[definition.name].append(numbers)
        return numbers

    def _may_be_held(self, table: LiveTable, events: pa.Table, frame: StoredFrame) -> NDArray[np.bool_]:
        """Without an id: whether the build is new, was made after the event came, and reaches its time."""
        definition = table.definition
        times = definition.floored(frame.times(definition.timestamp_column).fill_null(0).to_numpy())
        is_held: NDArray[np.bool_] = (
            (events[BUILD].to_numpy() != self.fingerprints[definition.source])
            & (events[RECEIVED].to_numpy() < self._built[definition.name].built_at)
            & (times <= self._newest[definition.name])
        )
        return is_held

    def _has_ids(self, table: LiveTable, columns: list[pa.Array], build: Build | None) -> list[bool] | bool:
        if not build or not len(columns[0]):
            return False
        types = [table.definition.types[name] for name in table.definition.identifiers]
        asked = [(row[:-1], row[-1]) for row in zip(*map(to_list, columns, types, strict=True), strict=True)]
        found = build.ids_among(self._built[table.definition.name], asked)
        return [event in found for event in asked]


def _is_kept(events: pa.Table, kept: State | None, name: str) -> NDArray[np.bool_]:
    """A table that the last build did not have gets the events that were kept for any."""
    numbers = events[NUMBER].to_numpy()
    if kept is None:
        return np.ones(len(numbers), bool)
    listed = kept.tables.get(name, kept.tables["numbers"])[NUMBER].to_numpy()
    return (numbers >= kept.end) | np.isin(numbers, listed)  # type: ignore[no-any-return]


def hydrated(built: BuiltTable) -> LiveTable:
    definition, state = built.definition, built.state
    table = LiveTable.of(definition, definition.types)
    if isinstance(definition, PlainTable):
        state = state.drop_columns(NEWEST).rename_columns({"__f__moment": NEWEST})
    table.built = Segment(state)
    table.built.rows(table.evaluator)  # now, and not during the first lookup
    table.load(table.built)
    if "valid_to" in definition.inputs:  # or else the event clock would never reach the last deletion
        ends = pc.list_flatten(state["__f__in_valid_to"]).drop_null().to_numpy()
        table.newest = int(ends[ends <= wall_time()].max(initial=table.newest))
    if definition.event_id_column:
        for name in {IDS, "__f__known_ids"} & set(state.column_names):
            table.ids.update(_digests(table, state, name))
    return table


def _digests(table: LiveTable, state: pa.Table, name: str) -> Digests:
    definition, lists = table.definition, state[name].combine_chunks()
    ids, owners = lists.flatten(), pc.list_parent_indices(lists)
    columns = [*(state[key].take(owners) for key in definition.keys), ids]
    typed = zip(columns, definition.identifiers, strict=True)
    return digests(
        [read_key_column(column.filter(ids.is_valid()), definition.types[n])[0] for column, n in typed]
    )
