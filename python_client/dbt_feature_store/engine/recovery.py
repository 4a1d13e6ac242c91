"""Makes a table that is declared in Python stand on the store's events: from a snapshot, and by replaying."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, count
from zlib import crc32

import numpy as np
import pyarrow as pa

from ..errors import StoreError
from ..features import NEVER, HistoryTable
from ..offline import Contents, State, events_stream, history_stream, partial_stream, store
from ..offline.events import TIME
from ..online import Changes, Clock, Gap, Key, LiveTable, Segment, wall_time
from ..values import ColumnType, Kind
lazy from ..batch import Computed, StoredFrame, Task, take_frame


@dataclass
class Recovered:
    table: LiveTable
    stream: str
    end: int  # how many events the stream had when it was read
    saved: int = 0  # how many of them a snapshot covers
    size: int = 0  # what that snapshot is worth in events

    @property
    def snapshot_name(self) -> str:
        definition = self.table.definition
        assert isinstance(definition, HistoryTable)
        folder = history_stream(definition.name, in_dbt=False).replace("history", "snapshots", 1)
        return f"{folder}/{definition.state_hash}{crc32(self.stream.encode()):08x}"

    def is_due(self, end: int, closing: bool) -> bool:
        """So restoring costs in proportion to the timelines, and snapshots a constant amount per event."""
        return end - self.saved >= (
            max(1000, self.size // 8) if closing else max(store.EVENTS_PER_FILE, 2 * self.size)
        )

    def snapshot(self, end: int) -> State:
        table, segments = self.table, self.table.snapshot()
        types = table.evaluator.all_types
        tables = {f"timelines {number}": segment.table for number, segment in enumerate(segments)}
        tables["types"] = pa.table({"column": list(types), "type": list(map(str, types.values()))})
        tables["ids"] = pa.table({"digest": table.ids.all()})
        self.saved, self.size = end, sum(segment.size for segment in segments) + len(table.ids) // 16
        return State(end, tables)


def recover(definition: HistoryTable, stream: str, clock: Clock, contents: Contents) -> Recovered:
    layout = contents.layouts.get(history_stream(definition.name, in_dbt=False))
    types = {
        name: known
        for name, known in (layout.inputs if layout else {}).items()
        if not (known.kind is Kind.TEXT and name in definition.numbers)  # it may not have been summed before
    }
    try:
        recovered = Recovered(LiveTable.of(definition, types), stream, contents.end(stream))
        # Events in format 1 were of features declared in Python alone.
        partial = (
            list(contents.events(partial_stream(definition.entity))) if stream == events_stream(None) else []
        )
        if not _load_snapshot(recovered, contents):
            for events in partial:
                replay(recovered.table, events, clock)
            recovered.saved = -sum(map(len, partial))
        for events in contents.events(stream, max(recovered.saved, 0)):
            replay(recovered.table, events, clock)
        if stream == events_stream(None):
            recovered.table.gaps = list(_partial_gaps(recovered.table, partial, contents))
    except ValueError as error:
        raise StoreError(
            f"'{definition.entity}' cannot be computed from the events in {contents.root} with its present "
            f"features: {error}. Change or drop the feature, or use a new offline_path"
        ) from error
    return recovered


def replay(table: LiveTable, events: pa.Table, clock: Clock, wants_values: bool = False) -> Computed:
    changes, frame = Changes(), StoredFrame(events, table.definition).as_taken()
    computed = take_frame(table, Task(frame, clock, changes, None, wants_values))
    changes.confirm(wall_time())
    return computed


def missing_history(
    table: LiveTable, stream: str, clock: Clock, contents: Contents
) -> dict[str, list[pa.Table]]:
    """For the table's features that have no history, that of the stored events, in a stream of its own."""
    definition = table.definition
    assert isinstance(definition, HistoryTable)
    layouts = [layout for layout in contents.layouts.values() if layout.entity == definition.entity]
    features = [
        f for f in definition.aggregates if not any(each.has(f.name, f.definition) for each in layouts)
    ]
    if not features or table.gaps:
        return {}
    outputs = {feature.name: feature.name for feature in features}
    fresh = LiveTable.of(
        replace(definition, aggregates=tuple(features), outputs=outputs), table.evaluator.all_types
    )
    partial = contents.events(partial_stream(definition.entity)) if stream == events_stream(None) else ()
    replayed = (
        replay(fresh, events, clock, wants_values=True) for events in chain(partial, contents.events(stream))
    )
    tables = [computed.history() for computed in replayed if len(computed.taken)]
    names = (f"{table.evaluator.layout.stream}.{number}" for number in count(2))
    return {next(name for name in names if name not in contents.layouts): tables} if tables else {}


def _load_snapshot(recovered: Recovered, contents: Contents) -> bool:
    """It is only a cache, so one that is damaged or gone is passed over."""
    with suppress(StoreError, FileNotFoundError):
        if snapshot := contents.state(recovered.snapshot_name):
            types = {
                row["column"]: ColumnType.parse(row["type"]) for row in snapshot.tables["types"].to_pylist()
            }
            table = recovered.table = LiveTable.of(recovered.table.definition, types)
            for name, timelines in snapshot.tables.items():
                if name.startswith("timelines"):
                    table.load(Segment(timelines))
            table.ids.update(snapshot.tables["ids"]["digest"].to_numpy())
            recovered.saved, recovered.size = snapshot.end, sum(segment.size for segment in table.segments)
            return True
    return False


def _partial_gaps(table: LiveTable, partial: list[pa.Table], contents: Contents) -> Iterator[Gap]:
    """What a store of format 1 did not keep: columns that no feature read, and the keys of other entities."""
    definition = table.definition
    assert isinstance(definition, HistoryTable)
    is_keyless = partial_stream(definition.entity) not in contents.partial_streams
    unusable = [*contents.events(stream) for stream in contents.partial_streams] if is_keyless else []
    for events in partial:
        frame = StoredFrame(events, definition)
        lacking = set(frame.lacking) - {definition.event_id_column}
        if not lacking.isdisjoint(definition.keys):
            unusable.append(events)
        elif lacking:
            until: dict[Key, int] = defaultdict(lambda: NEVER)
            for row, time in zip(
                frame.rows(np.arange(len(frame)), definition.keys), events[TIME].to_pylist(), strict=True
            ):
                key = table.evaluator.parser.key(row)
                until[key] = max(until[key], time)
            features = [
                f for f in definition.aggregates if f.needs_frame or not lacking.isdisjoint(f.columns)
            ]
            yield Gap.by_key(features, dict(until))
    if unusable:
        yield Gap.for_every_key(
            definition.aggregates, max(events[TIME].to_numpy().max() for events in unusable)
        )
