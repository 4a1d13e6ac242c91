"""Reads a store, while any process writes to it."""

import json
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import reduce
from itertools import compress, count, repeat
from operator import and_, eq
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..errors import StoreError
from .codec import decode, encode
from .files import Span, names_in
from .layout import FIRST_INPUT, NUMBER, Layout, StoredEvent, numbered
from .log import Pending, read_log
from .stream import Stream
from .writer import FORMAT, FORMAT_FILE, LOG_FILE, Writer

T = TypeVar("T")
_ATTEMPTS = 20


class FeatureRecord(NamedTuple):
    """The value that a feature had when the engine answered for `timestamp`, which is naive UTC."""

    timestamp: datetime
    value: Any
    feature_name: str


class Run(NamedTuple):
    """Consecutive records with one layout: in files, or else still in the log."""

    layout: Layout
    spans: Sequence[Span] = ()
    pending: Pending | None = None

    @property
    def end(self) -> int:
        return self.pending.end if self.pending else self.spans[-1].end


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.writer: Writer | None = None

    def open_writer(self) -> Writer:
        self._check_format()
        self.writer = Writer(self.root)
        return self.writer

    def stream(self, name: str) -> Stream:
        return Stream(self.root, name)

    @staticmethod
    def stream_name(kind: str, name: str, number: int = 1) -> str:
        """A safe folder for any name, also on a disk that ignores case."""
        safe = "".join(f"%{ord(c):02X}" if "A" <= c <= "Z" or c in ".~" else quote(c, safe="") for c in name)
        return f"{kind}/{safe}" + (f".{number}" if number > 1 else "")

    def read(self, reader: Callable[[dict[str, list[Run]]], T], kind: str = "history") -> T:
        """Call `reader` with each stream's runs; anew if a file that it needs is compacted meanwhile."""
        self._check_format()
        for _ in range(_ATTEMPTS):
            try:
                return reader(self._streams(kind))
            except FileNotFoundError:
                continue
            except pa.ArrowInvalid as error:
                raise StoreError(f"a file in {self.root} is damaged: {error}") from error
        raise StoreError(f"the files in {self.root} keep changing; try again")

    def _streams(self, kind: str) -> dict[str, list[Run]]:
        # The log is read first: a record that leaves it meanwhile is then found in Parquet.
        logged = self.writer.pending if self.writer else read_log(self.root / LOG_FILE)
        names = {f"{kind}/{name}" for name in names_in(self.root / kind)}
        streams = {}
        for name in sorted(names | {name for name in logged if name.startswith(f"{kind}/")}):
            runs = [
                Run(Layout.of(pq.read_schema(spans[0].path)), spans) for spans in self.stream(name).runs()
            ]
            if name in logged:
                pending = Pending(logged[name].layout, logged[name].start, logged[name].fields)
                pending.forget_before(runs[-1].end if runs else 0)
                runs += [Run(pending.layout, pending=pending)] if pending.fields else []
            if runs:
                streams[name] = runs
        return streams

    def _check_format(self) -> None:
        try:
            version = json.loads((self.root / FORMAT_FILE).read_bytes())["format"]
        except FileNotFoundError:
            return
        except ValueError, KeyError, TypeError, NotADirectoryError:
            raise StoreError(f"{self.root} is not an offline store; choose another offline_path") from None
        if version != FORMAT:
            raise StoreError(f"{self.root} has format {version}, not {FORMAT}; upgrade dbt-feature-store")


def events(runs: Sequence[Run], start: int, end: int) -> Iterator[tuple[Layout, StoredEvent]]:
    """The events of records `start` to `end`, each key's in order of arrival."""
    wanted = (pc.field(NUMBER) >= start) & (pc.field(NUMBER) < end)
    reached = start
    for layout, spans, pending in runs:
        for span in spans:
            if span.start <= reached < min(span.end, end):
                reached = span.end
                for batch in pq.ParquetFile(span.path).iter_batches(columns=layout.event_columns):
                    yield from zip(repeat(layout), layout.events(pa.table(batch).filter(wanted)))
        if pending and pending.start <= reached < min(pending.end, end):
            reached = pending.end
            table = numbered(layout.encode(pending.fields), pending.start)
            yield from zip(repeat(layout), layout.events(table.filter(wanted)))
    if reached < end:
        raise StoreError(f"the file with record {reached} of '{runs[-1].layout.entity}' has been deleted")


def feature_records(run: Run, names: Sequence[str], values: list[object]) -> list[FeatureRecord]:
    """The named features of the key that has these values, in the order written."""
    layout = run.layout
    if run.pending:
        fields, width = run.pending.fields, layout.width
        own = []
        for number in compress(count(), map(eq, fields[FIRST_INPUT::width], repeat(values[0]))):
            record = fields[number * width : (number + 1) * width]
            own += record if record[FIRST_INPUT : FIRST_INPUT + len(values)] == values else []
        if not own:
            return []
        table = layout.encode(own)
        layout = Layout.of(table.schema)
    else:
        stored = {
            name: layout.stored_keys(name, encode([value], layout.inputs[name]))[0]
            for name, value in zip(layout.keys, values, strict=True)
        }
        table = pq.read_table(
            [span.path for span in run.spans],
            columns=[layout.timestamp_column, *map(layout.feature_column, names)],
            filters=reduce(and_, (pc.field(name) == value for name, value in stored.items())),
            partitioning=None,
        )
    columns = {name: decode(table[layout.feature_column(name)], layout.features[name]) for name in names}
    times = table[layout.timestamp_column].to_pylist()
    return [FeatureRecord(time, columns[name][row], name) for row, time in enumerate(times) for name in names]
