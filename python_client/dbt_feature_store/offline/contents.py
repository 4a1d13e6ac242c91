"""A store as it was at one moment: its files, and what was pending."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path, PurePosixPath

import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import StoreError
from . import format_1
from .events import numbered, selected
from .files import damaged, read_tables
from .history import NUMBER, Layout
from .index import INDEX_FILE, Index, replaced_state
from .log import LOG_FILE, read_frames
from .pending import Pending, Shape, State

FORMAT = 2
FORMAT_FILE = "format.json"
TABLE_NAME = b"name"  # in the metadata of a state's tables


@dataclass(frozen=True)
class Contents:
    """Reading raises FileNotFoundError for a file that a writer has replaced since."""

    root: Path
    index: Index
    pending: Pending

    def end(self, stream: str) -> int:
        """How many events the stream has had."""
        return self.index.end(stream) + self.pending.length(stream)

    @property
    def partial_streams(self) -> list[str]:
        return [name for name in self.index.streams | self.pending.tables if name.startswith("partial/")]

    def events(self, stream: str, start: int = 0, times: tuple[int, int] | None = None) -> Iterator[pa.Table]:
        """Those from number `start` on, in order of arrival; with `times`, only those between the two."""
        replaced = self.state(replaced_state(stream))
        without = replaced.tables["numbers"][NUMBER] if replaced else None
        return selected(self._tables(stream, start, times), start, times, without)

    def _tables(self, stream: str, start: int, times: tuple[int, int] | None) -> Iterator[pa.Table]:
        for file in self.index.streams.get(stream, ()):
            assert file.times
            if file.end > start and not (times and (file.times[1] < times[0] or times[1] < file.times[0])):
                yield from _numbered(read_tables(file.checked(self.root)), file.start)
        if self.end(stream) > start:
            yield from _numbered(self.pending.events(stream), self.index.end(stream))

    def state(self, name: str) -> State | None:
        if name in self.pending.states or name not in self.index.states:
            return self.pending.states.get(name)
        file = self.index.states[name]
        tables = read_tables(file.checked(self.root))
        return State(file.end, {table.schema.metadata[TABLE_NAME].decode(): table for table in tables})

    @property
    def layouts(self) -> dict[str, Layout]:
        """The newest of each history stream."""
        return {
            name: Layout.from_json(text) for name, text in self.index.layouts.items()
        } | self.pending.layouts

    def history(self, stream: str, key: object) -> Iterator[tuple[Layout, pa.Table | list[Path]]]:
        """Each run of rows with one layout, oldest first. `key` is the first part of the key to be read."""
        layout = None
        for _, files in groupby(
            self.index.streams.get(stream, ()), lambda file: PurePosixPath(file.path).parent
        ):
            paths = [file.checked(self.root) for file in files]
            layout = Layout.of(pq.read_schema(paths[0]))
            yield layout, paths
        for table in self.pending.history(stream, layout, key):
            yield Layout.of(table.schema), table


def _numbered(tables: Sequence[pa.Table], start: int) -> Iterator[pa.Table]:
    for table in tables:
        yield numbered(table, start)
        start += len(table)


def load(root: Path) -> Contents:
    version = stated_format(root)
    # An index may be beside format 1 if the upgrade was killed, but then it is the first.
    if version == 1 and not ((root / INDEX_FILE).exists() and Index.read(root).log_number > 1):
        return Contents(root, *format_1.read(root))
    # The log is read first: an event that leaves it meanwhile is then found in the other files.
    try:
        frames = read_frames(root / LOG_FILE)
    except FileNotFoundError:
        frames = None
    pending = Pending()
    if not version and not (root / INDEX_FILE).exists():
        if any((root / folder).exists() for folder in ("events", "history")) and not stated_format(root):
            raise StoreError(f"{root / FORMAT_FILE} has been deleted; restore it from a backup")
        return Contents(root, Index(), pending)
    index = Index.read(root)
    if index.has_log and frames is None:
        raise FileNotFoundError(2, "", str(root / LOG_FILE))
    if index.has_log and not frames:
        raise damaged(root / LOG_FILE)
    if frames and frames[0] == [index.log_number, True]:
        for (shapes, records), _ in frames[1:]:
            pending.add(list(map(Shape.from_description, shapes)), records)
    return Contents(root, index, pending)


def stated_format(root: Path) -> int | None:
    try:
        version = json.loads((root / FORMAT_FILE).read_bytes())["format"]
    except FileNotFoundError:
        return None
    except NotADirectoryError:
        raise StoreError(f"{root} is not an offline store; choose another offline_path") from None
    except ValueError, KeyError, TypeError:
        raise damaged(root / FORMAT_FILE, "restore it, or choose another offline_path") from None
    if version not in (1, FORMAT):
        raise StoreError(
            f"{root / FORMAT_FILE} says format {version}, not {FORMAT}; upgrade dbt-feature-store"
        )
    return int(version)
