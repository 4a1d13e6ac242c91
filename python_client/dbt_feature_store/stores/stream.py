"""A stream: one table's numbered records, in Parquet files, and the snapshots of its state."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from .files import Span, current_spans, delete_replaced, names_in, publish
from .layout import NUMBER, Layout, numbered

_ROW_GROUP = 1 << 15
_LARGE_FILE = 1 << 16  # rows; never compacted again
_MERGED_AT_ONCE = 8
_SNAPSHOT = ".arrows"

Draft = tuple[Path, Callable[[IO[bytes]], object]]


class Stream:
    """Its folder has a subfolder for each run of records that share a schema."""

    def __init__(self, root: Path, name: str) -> None:
        self._folder = root / name
        # Only history is for others to read, so only history matches *.parquet.
        self._suffix = ".parquet" if name.startswith("history/") else ".records"

    def runs(self) -> list[list[Span]]:
        folders = (self._folder / name for name in names_in(self._folder) if name.isdigit())
        return [spans for folder in folders if (spans := current_spans(folder, self._suffix))]

    def end(self) -> int:
        runs = self.runs()
        return runs[-1][-1].end if runs else 0

    def last_schema(self) -> pa.Schema | None:
        runs = self.runs()
        return pq.read_schema(runs[-1][-1].path) if runs else None

    def drafts(self, tables: Sequence[pa.Table], start: int) -> Iterator[Draft]:
        """The files that would add these records. Each table's are in order of key, then of arrival."""
        runs, schema = self.runs(), self.last_schema()
        folder = runs[-1][0].path.parent if runs else self._folder
        for table in tables:
            if NUMBER not in table.column_names:
                table = numbered(table, start)
            if schema is None or not _same_schema(schema, table.schema):
                folder, schema = self._folder / f"{start:012}", table.schema
            yield self._draft(table, folder, start)
            start += len(table)

    def compact(self) -> None:
        """Merge the newest files when there are enough of a size, so that each record is rewritten rarely."""
        while runs := self.runs():
            spans = runs[-1]
            folder, limit = spans[0].path.parent, min(_size_class(spans[-1]), _LARGE_FILE)
            delete_replaced(folder, self._suffix)
            small: list[Span] = []
            while spans and spans[-1].end - spans[-1].start < limit and _adjoins(spans[-1], small):
                small.insert(0, spans.pop())
            if len(small) < _MERGED_AT_ONCE:
                return
            merged = pa.concat_tables([pq.ParquetFile(span.path).read() for span in small])
            publish([self._draft(by_key(merged), folder, small[0].start)])

    def snapshots(self, kind: str) -> list[Span]:
        return current_spans(self._folder / "_state" / kind, _SNAPSHOT)

    def write_snapshot(self, kind: str, start: int, end: int, tables: Sequence[pa.Table]) -> None:
        def write(file: IO[bytes]) -> None:
            for table in tables:
                with pa.ipc.new_stream(file, table.schema) as writer:
                    writer.write_table(table)

        span = Span.named(self._folder / "_state" / kind, start, end, _SNAPSHOT)
        publish([(span.path, write)])
        delete_replaced(span.path.parent, _SNAPSHOT)

    def _draft(self, table: pa.Table, folder: Path, start: int) -> Draft:
        layout = Layout.of(table.schema)

        def write(file: IO[bytes]) -> None:
            pq.write_table(
                table,
                file,
                row_group_size=_ROW_GROUP,
                use_dictionary=[field.name for field in table.schema if field.type == pa.string()],
                write_statistics=[*layout.keys, layout.timestamp_column, NUMBER],
            )

        return Span.named(folder, start, start + len(table), self._suffix).path, write


def read_snapshot(span: Span) -> list[pa.Table]:
    tables = []
    with pa.OSFile(str(span.path)) as file:
        while file.tell() < file.size():
            tables.append(pa.ipc.open_stream(file).read_all())
    return tables


def by_key(table: pa.Table) -> pa.Table:
    """Sorted, stably, so that a reader of one key skips most row groups."""
    keys = Layout.of(table.schema).keys
    return table.sort_by([(key, "ascending") for key in keys]) if keys else table


def _same_schema(a: pa.Schema, b: pa.Schema) -> bool:
    return bool(a.equals(b)) and Layout.of(a) == Layout.of(b)


def _size_class(span: Span) -> int:
    """The power of eight above the file's rows."""
    return 1 << 3 * (((span.end - span.start).bit_length() + 2) // 3)


def _adjoins(span: Span, later: list[Span]) -> bool:
    return not later or span.end == later[0].start
