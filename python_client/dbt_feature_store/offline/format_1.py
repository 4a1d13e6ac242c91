"""Reads a store of format 1 as one of today's whose events are all pending. A writer then stores them.

In format 1 an entity's history held its events too, with only the columns that its features read. The history
files stay where they are.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import StoreError
from ..values import from_micros
from .codec import decode, pack, unpack
from .events import BUILD, KNOWN_TO, PARTIAL, PRIVATE, RECEIVED, TIME, table_of
from .files import checksum, damaged, read_tables
from .history import NUMBER, Layout, by_key
from .index import File, Index, kept_state, partial_stream
from .log import LOG_FILE, read_frames
from .pending import Pending, State

_WHOLE_ROW = "__f__row"
_SPAN = re.compile(r"(\d{12})-(\d{12})\.\w+")

# Whether it began its key's state, the moment answered for, the event's time, *inputs, *features.
type Record = list[Any]
type Row = dict[str, Any]


def read(root: Path) -> tuple[Index, Pending]:
    index, pending, logged = Index(), Pending(), _read_log(root / LOG_FILE)
    entities: dict[str, _Events] = defaultdict(_Events)
    folders = (*root.glob("history/*"), *root.glob("received/*"))
    for stream in sorted({*logged, *(folder.relative_to(root).as_posix() for folder in folders)}):
        files = _files(root, stream)
        end = files[-1].end if files else 0
        layout, start, records = logged.get(stream, (None, 0, []))
        unflushed = [(layout, record) for record in records[end - start :] if layout]
        if start > end:
            raise StoreError(f"the file with record {end} of {root / stream} has been deleted")
        events = (*(_read_file(root / file.path) for file in files), unflushed)
        if stream.startswith("received/"):
            _receive(root, stream, [record for own in events for _, record in own], pending)
            continue
        if files:
            index.streams[stream] = files
            index.layouts[stream] = _layout(root / files[-1].path).to_json()
        if layout and unflushed:
            columns = list(map(list, zip(*(record for _, record in unflushed), strict=True)))
            answers = [columns[1], *columns[3 : 3 + len(layout.keys)], *columns[3 + len(layout.inputs) :]]
            pending.tables[stream] = [by_key(layout.table(answers))]
        if not stream.endswith(".dbt"):
            for own_layout, record in (*own for own in events):
                entities[own_layout.entity].add(stream, own_layout, record)
    pending.tables |= {partial_stream(name): events.tables() for name, events in entities.items()}
    return index, pending


class _Events:
    """An entity's events, each once.

    A feature that was registered late had a stream of its own, and an engine that did not restore began
    each key anew. Either may have been given the same rows again, so a row is known if one from such an
    earlier run equals it.
    """

    def __init__(self) -> None:
        self._rows: list[Row] = []
        self._by_key: dict[object, list[Row]] = defaultdict(list)
        self._unmatched: dict[object, dict[int, list[Row]]] = {}  # by stream and key, then by time

    def add(self, stream: str, layout: Layout, record: Record) -> None:
        is_first, _, time, *values = record
        row = dict(zip(layout.inputs, values, strict=False))
        row = (
            row.pop(_WHOLE_ROW, {PARTIAL: True})
            | row
            | {layout.timestamp_column: from_micros(time), TIME: time}
        )
        key = tuple(row[name] for name in layout.keys)
        if is_first or (stream, key) not in self._unmatched:
            self._unmatched[stream, key] = defaultdict(list)
            for earlier in self._by_key[key]:
                self._unmatched[stream, key][earlier[TIME]].append(earlier)
        ties = self._unmatched[stream, key].get(time, [])
        for place, twin in enumerate(ties):
            if all(twin.get(name, value) == value for name, value in row.items()):
                ties.pop(place).update(row)
                return
        self._rows.append(row)
        self._by_key[key].append(row)

    def tables(self) -> list[pa.Table]:
        """One for each set of columns, since a column that was not stored is not a null."""
        alike = defaultdict(list)
        for row in self._rows:
            alike[frozenset(row)].append(row)
        return list(map(table_of, alike.values()))


def _receive(root: Path, stream: str, records: list[Record], pending: Pending) -> None:
    """A dbt source's rows were whole. The `kept` file repeats those in its range that a build lacked."""
    name, rows, kept_numbers = f"events/{stream.removeprefix('received/')}.dbt", [], list[int]()
    kept_files = sorted((root / stream).glob("_state/kept/*.arrows"))[-1:]
    kept = [
        unpack(one) for path in kept_files for one in _opened(path, read_tables)[0][_WHOLE_ROW].to_pylist()
    ]
    # When a row came was not stored, but it was no later than the last write.
    written = max(
        path.stat().st_mtime_ns for path in (root / LOG_FILE, *root.glob("received/**")) if path.exists()
    )
    for number, (_, _, time, packed) in enumerate(records):
        row, build, known_to = unpack(packed)
        if len(kept_numbers) < len(kept) and pack(kept[len(kept_numbers)][0]) == pack(row):
            known_to = kept[len(kept_numbers)][2]
            kept_numbers.append(number)
        row = {str(column): value for column, value in row.items() if not str(column).startswith(PRIVATE)}
        private = {TIME: time, RECEIVED: written // 1000, BUILD: build}
        rows.append(row | private | {KNOWN_TO + table: True for table in known_to})
    if rows:
        pending.tables[name] = [table_of(rows)]
    for path in kept_files:
        numbers = pa.table({NUMBER: pa.array(kept_numbers, pa.int64())})
        pending.states[kept_state(name)] = State(int(path.stem[13:]), {"numbers": numbers})


def _files(root: Path, stream: str) -> list[File]:
    """Without those that a larger one has replaced."""
    found = ((_SPAN.fullmatch(path.name), path) for path in (root / stream).glob("[0-9]*/*"))
    spans = sorted((int(span[1]), -int(span[2]), path) for span, path in found if span)
    files: list[File] = []
    for start, negative_end, path in spans:
        reached = files[-1].end if files else 0
        if start > reached:
            raise StoreError(f"the file with record {reached} of {root / stream} has been deleted")
        # A killed upgrade leaves a file of today's format, whose rows are still in the log.
        if start == reached and "__f__first" in _opened(path, pq.read_schema).names:
            files.append(File(path.relative_to(root).as_posix(), checksum(path), start, -negative_end))
    return files


def _read_file(path: Path) -> Iterator[tuple[Layout, Record]]:
    """Its records in order of arrival, without their moments and features."""
    layout = _layout(path)
    names = [name if name in layout.keys else f"__f__in_{name}" for name in layout.inputs]
    read = [NUMBER, "__f__first", "__f__event_time", *names]
    table = _opened(path, lambda path: pq.ParquetFile(path).read(read)).sort_by(NUMBER)
    times = table["__f__event_time"].cast(pa.int64()).to_pylist()
    inputs = [decode(table[name], kind) for name, kind in zip(names, layout.inputs.values(), strict=True)]
    for record in zip(table["__f__first"].to_pylist(), times, times, *inputs, strict=True):
        yield layout, list(record)


def _read_log(path: Path) -> dict[str, tuple[Layout, int, list[Record]]]:
    """By stream: the layout of its records, the number of the first, and the records."""
    streams: dict[str, tuple[Layout, int, list[Record]]] = {}
    for frame in read_frames(path) if path.exists() else ():
        if isinstance(frame, dict):
            layout, known = Layout.from_json(frame["layout"]), streams.get(frame["stream"])
            goes_on = (
                known
                and known[1] + len(known[2]) == frame["next"]
                and (*known[0].inputs, *known[0].features) == (*layout.inputs, *layout.features)
            )
            streams[frame["stream"]] = (
                (layout, *known[1:]) if known and goes_on else (layout, frame["next"], [])
            )
        else:
            for stream, record in frame:
                streams[stream][2].append(record)
    return streams


def _layout(path: Path) -> Layout:
    return _opened(path, lambda path: Layout.of(pq.read_schema(path)))


def _opened[T](path: Path, reader: Callable[[Path], T]) -> T:
    try:
        return reader(path)
    except FileNotFoundError:
        raise
    except OSError, ValueError, KeyError, TypeError, pa.ArrowException:
        raise damaged(path) from None
