"""Turns what is pending into files, and keeps those few."""

import re
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from .contents import TABLE_NAME
from .events import TIME, coalesced, numbered
from .files import UNFINISHED, Write, checksum, publish, read_tables, write_tables
from .history import Layout, by_key, write_history
from .index import File, Index
from .pending import Pending

_LARGE_FILE = 1 << 16  # rows; never merged again
_MERGED_AT_ONCE = 8
_OWN_FILE = re.compile(rf"\.?\d{{12}}-\d{{12}}\.(parquet|arrows|records)({UNFINISHED})?")


def with_pending(root: Path, index: Index, pending: Pending) -> Index:
    """Writes the files, and gives the index that would commit them."""
    index = replace(deepcopy(index), log_number=index.log_number + 1)
    for stream in dict.fromkeys([*pending.tables, *(shape.stream for shape in pending.shapes)]):
        if not stream.startswith("history/") and (tables := pending.events(stream)):
            file = _events_file(root, stream, tables, index.end(stream))
            index.streams.setdefault(stream, []).append(file)
    for stream in pending.layouts:
        before = Layout.from_json(index.layouts[stream]) if stream in index.layouts else None
        given = len(pending.tables.get(stream, ()))  # those are in order of key already
        for place, table in enumerate(pending.history(stream, before)):
            start, layout = index.end(stream), Layout.of(table.schema).to_json()
            files = index.streams.setdefault(stream, [])
            is_alike = files and layout == index.layouts[stream] and _has_schema(root, files[-1], table)
            folder = _folder(files[-1]) if is_alike else f"{stream}/{start:012}"
            table = numbered(table, start)
            files.append(_history_file(root, folder, table if place < given else by_key(table), start))
            index.layouts[stream] = layout
    for name, state in pending.states.items():
        # A state replaces the others in its folder, such as a snapshot of other definitions.
        for other in [other for other in index.states if other.rpartition("/")[0] == name.rpartition("/")[0]]:
            del index.states[other]
        if state:
            named = [table.replace_schema_metadata({TABLE_NAME: own}) for own, table in state.tables.items()]
            path = f"state/{name}/{index.log_number:012}-{state.end:012}.arrows"
            index.states[name] = _written(root, path, partial(write_tables, named), 0, state.end)
    return index


def with_merged(root: Path, index: Index) -> Index | None:
    """Merges a stream's newest files when there are enough of a size, so that a row is rarely rewritten."""
    for stream, files in index.streams.items():
        size = files[-1].end - files[-1].start
        limit = min(1 << 3 * ((size.bit_length() + 2) // 3), _LARGE_FILE)  # the next power of eight
        small: list[File] = []
        for file in reversed(files):
            if file.end - file.start >= limit or _folder(file) != _folder(files[-1]):
                break
            small.insert(0, file)
        if len(small) >= _MERGED_AT_ONCE:
            paths, start = [file.checked(root) for file in small], small[0].start
            if stream.startswith("history/"):
                table = pa.concat_tables([pq.ParquetFile(path).read() for path in paths])
                merged = _history_file(root, _folder(small[0]), by_key(table), start)
            else:
                merged = _events_file(
                    root, stream, list(coalesced(*read_tables(path) for path in paths)), start
                )
            return replace(index, streams=index.streams | {stream: [*files[: -len(small)], merged]})
    return None


def strays(root: Path, index: Index) -> set[str]:
    """Files that the index lacks. Events beyond its end are set aside: it may be from an older backup."""
    found = (path for path in root.glob("*/**/*") if _OWN_FILE.fullmatch(path.name))
    paths = {path.relative_to(root).as_posix() for path in found} - index.paths
    for path in paths:
        stream, _, name = path.rpartition("/")
        if stream.startswith("events/") and name.endswith(".arrows") and int(name[13:25]) > index.end(stream):
            (root / path).replace(root / f"{path}.unlisted")
    return paths


def delete_unlisted(root: Path, index: Index, paths: set[str]) -> set[str]:
    """Of these files. Gives those that must wait, as a reader on Windows has them open."""
    waiting = paths - index.paths
    for path in list(waiting):
        with suppress(PermissionError):
            (root / path).unlink(missing_ok=True)
            waiting.remove(path)
    return waiting


def _events_file(root: Path, stream: str, tables: Sequence[pa.Table], start: int) -> File:
    end = start + sum(map(len, tables))
    extremes = [time for table in tables for time in pc.min_max(table[TIME]).as_py().values()]
    file = _written(root, f"{stream}/{start:012}-{end:012}.arrows", partial(write_tables, tables), start, end)
    return file._replace(times=(min(extremes), max(extremes)))


def _history_file(root: Path, folder: str, table: pa.Table, start: int) -> File:
    end = start + len(table)
    return _written(
        root, f"{folder}/{start:012}-{end:012}.parquet", partial(write_history, table), start, end
    )


def _written(root: Path, path: str, write: Write, start: int, end: int) -> File:
    publish(root / path, write)
    return File(path, checksum(root / path), start, end)


def _folder(file: File) -> str:
    return str(PurePosixPath(file.path).parent)


def _has_schema(root: Path, file: File, table: pa.Table) -> bool:
    """One layout may have several, as integers beyond 64 bits are decimals. A damaged file has none."""
    try:
        return bool(pq.read_schema(root / file.path).types[:-1] == table.schema.types)
    except OSError, ValueError, pa.ArrowException:
        return False
