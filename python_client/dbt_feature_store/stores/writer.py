"""The one process that writes to a store."""

import json
import os
import weakref
from collections.abc import Mapping, Sequence
from math import inf
from pathlib import Path
from time import monotonic

import pyarrow as pa
from filelock import FileLock, Timeout

from ..errors import StoreError
from ..values import widen
from .files import delete_leftovers, make_folder, publish
from .layout import Layout, Record, numbered
from .log import Log, Pending, read_log
from .stream import Stream, by_key

FORMAT = 1
FORMAT_FILE = "format.json"
LOG_FILE = "log"
_LOCK_FILE = "writer.lock"
# The log moves to Parquet after so many events: few at first, so that a short run shows there soon.
FIRST_EVENTS_PER_FILE = 500
EVENTS_PER_FILE = 1 << 16
SECONDS_PER_FILE = 60

_writers: weakref.WeakSet[Writer] = weakref.WeakSet()


class Writer:
    """Call `prepare` whenever `ready` is false: all that can fail happens there, before an event is taken."""

    def __init__(self, root: Path) -> None:
        make_folder(root)
        self._lock = FileLock(root / _LOCK_FILE, timeout=0, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise StoreError(
                f"another engine is writing to {root}; close that one, or give this one another offline_path"
            ) from None
        self._root = root
        self._process = os.getpid()
        self._locked_file = _identity(root / _LOCK_FILE)
        self._log: Log | None = None
        self._events = 0
        self._most_events = min(FIRST_EVENTS_PER_FILE, EVENTS_PER_FILE)
        self._deadline = inf
        self._failure: str | None = None
        self.ready = False
        try:
            self._recover()
        except BaseException:
            self._lock.release()
            raise
        _writers.add(self)

    def _recover(self) -> None:
        if not (self._root / FORMAT_FILE).exists():
            version = json.dumps({"format": FORMAT}).encode()
            publish([(self._root / FORMAT_FILE, lambda file: file.write(version))])
        for folder in ("history", "received"):
            delete_leftovers(self._root / folder)
        self.pending = read_log(self._root / LOG_FILE)
        for name, pending in self.pending.items():
            pending.forget_before(Stream(self._root, name).end())
        self.flush()
        self.pending = {}

    @property
    def full(self) -> bool:
        return self._events >= self._most_events or monotonic() > self._deadline

    def end(self, stream: str) -> int:
        """How many records the stream has."""
        return self.pending[stream].end if stream in self.pending else Stream(self._root, stream).end()

    def declare(self, stream: str, layout: Layout) -> None:
        """Say what the stream's next records hold. Its types may be wider than those of pending records."""
        known = self.pending.get(stream)
        if known and known.layout == layout and known.layout.same_columns(layout):
            return
        if known and known.fields and not _widens(known.layout, layout):
            self.flush()
        self.prepare()
        assert self._log
        known = self.pending.setdefault(stream, Pending(layout, self.end(stream)))
        known.layout = layout
        self._log.declare(stream, known)

    def prepare(self) -> None:
        self._check()
        if self._log is None:
            log = Log(self._root / LOG_FILE)
            for stream, pending in self.pending.items():
                log.declare(stream, pending)
            self._log, self._deadline = log, monotonic() + SECONDS_PER_FILE
        self._log.reserve()
        self.ready = not self.full

    def append(self, records: list[tuple[str, Record]]) -> None:
        """Store one event's records, by stream: all of them, or after a crash perhaps none."""
        try:
            has_room = self._log.append(records)  # type: ignore[union-attr]
        except (OSError, ValueError) as error:
            self.ready = False
            self._failure = (
                f"an event was counted but not stored ({error}); start a new engine and restore it"
            )
            raise StoreError(self._failure) from error
        pending = self.pending
        for stream, record in records:
            pending[stream].fields += record
        self._events += 1
        self.ready = has_room and self._events < self._most_events and monotonic() < self._deadline

    def append_tables(self, tables: Mapping[str, Sequence[pa.Table]]) -> None:
        """Store whole tables of records, by stream. If the disk is full, none is stored."""
        self.flush()
        ends = {name: self.end(name) for name in tables}
        publish(
            draft for name in tables for draft in Stream(self._root, name).drafts(tables[name], ends[name])
        )
        for name in tables.keys() & self.pending.keys():
            self.pending[name].start = ends[name] + sum(map(len, tables[name]))

    def compact(self, stream: str) -> None:
        Stream(self._root, stream).compact()

    def flush(self) -> None:
        """Move the log's records to Parquet, where they survive a power cut."""
        self._check()
        self.ready = False
        written = [name for name, pending in self.pending.items() if pending.fields]
        for name in written:
            pending, stream = self.pending[name], Stream(self._root, name)
            schema = stream.last_schema()
            table = pending.layout.encode(pending.fields, Layout.of(schema) if schema else None)
            publish(stream.drafts([by_key(numbered(table, pending.start))], pending.start))
            pending.forget_before(pending.end)
        self._close_log()
        (self._root / LOG_FILE).unlink(missing_ok=True)
        self._most_events = min(self._most_events + self._events, EVENTS_PER_FILE)
        self._events, self._deadline = 0, inf
        for name in written:
            self.compact(name)

    def close(self) -> None:
        if os.getpid() != self._process:
            return
        try:
            if not self._failure and self._has_store():
                self.flush()
        finally:
            self.ready, self._failure = False, "the engine is closed"
            self._close_log()
            self._lock.release()

    def _close_log(self) -> None:
        if self._log:
            self._log.close()
        self._log = None

    def _check(self) -> None:
        if os.getpid() != self._process:
            raise StoreError(f"the process that this one was forked from is writing to {self._root}")
        if self._failure:
            raise StoreError(self._failure)
        if not self._has_store():
            raise StoreError(
                f"{self._root} was deleted or moved while this engine wrote to it; make a new one"
            )

    def _has_store(self) -> bool:
        """A store made anew at the same path is another engine's, whose files must not be replaced."""
        return _identity(self._root / _LOCK_FILE) == self._locked_file


def _identity(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None


def _widens(old: Layout, new: Layout) -> bool:
    before, after = ([*layout.inputs.values(), *layout.features.values()] for layout in (old, new))
    return old.same_columns(new) and list(map(widen, before, after, strict=False)) == after


def _stop_writers() -> None:
    for writer in _writers:
        writer.ready = False


if os.name == "posix":
    os.register_at_fork(after_in_child=_stop_writers)
