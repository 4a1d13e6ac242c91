"""The store: any process may read it, and one at a time writes."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf
from pathlib import Path
from time import monotonic

import pyarrow as pa
from filelock import FileLock, Timeout

from ..errors import StoreError
from .commits import delete_unlisted, strays, with_merged, with_pending
from .contents import FORMAT, FORMAT_FILE, Contents, load, stated_format
from .files import make_folder, publish
from .index import Index, kept_state
from .log import LOG_FILE, Log
from .pending import Entry, Pending, State

_LOCK_FILE = "writer.lock"
# The log is emptied after so many events: few at first, so that a short run shows in Parquet soon.
FIRST_EVENTS_PER_FILE = 500
EVENTS_PER_FILE = 1 << 16
SECONDS_PER_FILE = 60
_ATTEMPTS = 20


class Store:
    """All methods but `read` and `lock` are for the writer. Each stores all that it is given, or nothing."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.is_writer = False
        self._lock = FileLock(root / _LOCK_FILE, timeout=0, thread_local=False)
        self._index, self._pending = Index(), Pending()
        self._log: Log | None = None
        self._most_events, self._deadline = min(FIRST_EVENTS_PER_FILE, EVENTS_PER_FILE), inf
        self._undeleted: set[str] = set()

    def read[T](self, reader: Callable[[Contents], T]) -> T:
        """Calls `reader` anew if a file that it needs is replaced meanwhile."""
        missing = None
        for _ in range(_ATTEMPTS):
            try:
                contents = (
                    Contents(self.root, self._index, self._pending) if self.is_writer else load(self.root)
                )
                return reader(contents)
            except FileNotFoundError as error:
                if str(error) == missing:
                    raise StoreError(
                        f"{error.filename} has been deleted; restore the whole folder from a backup"
                    ) from None
                missing = str(error)
        raise StoreError(f"the files in {self.root} keep changing; try again")

    def reader(self) -> Store:
        """For another thread, which then reads as another process would."""
        return Store(self.root)

    def lock(self) -> None:
        """Become the writer, and put into files what the last one left in the log or in format 1."""
        version = stated_format(self.root)
        make_folder(self.root)
        try:
            self._lock.acquire()
        except Timeout:
            raise StoreError(
                f"another engine is writing to {self.root}; close that one, "
                "or give this one another offline_path"
            ) from None
        try:
            self._identity = self._current_identity()
            self._index, self._pending = self.read(lambda contents: (contents.index, contents.pending))
            if version is None:
                self._index.write(self.root)
            self._write_pending()
            if version != FORMAT:
                publish(
                    self.root / FORMAT_FILE, lambda file: file.write(json.dumps({"format": FORMAT}).encode())
                )
                (self.root / LOG_FILE).unlink(missing_ok=True)
            self._undeleted = delete_unlisted(self.root, self._index, strays(self.root, self._index))
            self.is_writer = True
        except BaseException:
            self._lock.release()
            raise

    @property
    def is_in_place(self) -> bool:
        """Whether this is the process that took the lock, and the folder is the one that it locked."""
        return self._identity == self._current_identity()

    @property
    def is_due(self) -> bool:
        """Whether it is time to `flush`."""
        return self._pending.count >= self._most_events or monotonic() > self._deadline

    def append(self, stream: str, build: int | None, received: int, entries: Sequence[Entry]) -> None:
        """Once this returns, the events survive the death of the process."""
        log, pending = self._log or self._open_log(), self._pending
        end, count, shape_count = log.end, pending.count, len(pending.shapes)
        try:
            shapes, records = pending.records(stream, build, received, entries)
            log.append(([shape.described() for shape in shapes], records))
            pending.add(shapes, records)
        except BaseException:
            log.take_back(end)
            pending.take_back(count, shape_count)
            raise

    def add(self, tables: Mapping[str, list[pa.Table]], states: Mapping[str, State | None]) -> None:
        """Store whole tables, by stream, and states, by name. A history table must be in order of key."""
        self.flush()
        self._pending.tables, self._pending.states = dict(tables), dict(states)
        try:
            self.flush()
        finally:
            self._pending = Pending()

    def keep(self, stream: str, kept: State) -> None:
        """Of a dbt source's events before `kept.end`, only those among its `numbers` still count."""
        self.add({}, {kept_state(stream): kept})

    def flush(self) -> None:
        """Move the log's events into files, where they survive a power cut."""
        self._check()
        self._write_pending()
        with suppress(OSError, StoreError):  # a damaged file is left as it is, and a full disk can wait
            while merged := with_merged(self.root, self._index):
                self._commit(merged)

    def close(self) -> None:
        if self.is_writer:
            try:
                if self.is_in_place:
                    self.flush()
                    if self._index.has_log:
                        self._commit(replace(self._index, has_log=False))
                    (self.root / LOG_FILE).unlink(missing_ok=True)
            finally:
                self.forget_log()
                self.is_writer = False
                if self._identity[0] == os.getpid():
                    self._lock.release()

    def forget_log(self) -> None:
        """The next event then checks whether this process may write. A forked one calls this."""
        if self._log:
            self._log.close()
        self._log = None

    def _write_pending(self) -> None:
        pending = self._pending
        if pending.count or pending.tables or pending.states or stated_format(self.root) == 1:
            self._commit(with_pending(self.root, self._index, pending))
        self.forget_log()
        self._pending, self._deadline = Pending(), inf
        self._most_events = min(self._most_events + pending.count, EVENTS_PER_FILE)

    def _commit(self, index: Index) -> None:
        index.write(self.root)
        replaced, self._index = self._index.paths | self._undeleted, index
        self._undeleted = delete_unlisted(self.root, index, replaced)

    def _open_log(self) -> Log:
        self._check()
        log = Log(self.root / LOG_FILE, self._index.log_number)
        if not self._index.has_log:
            self._commit(replace(self._index, has_log=True))
        self._log, self._deadline = log, monotonic() + SECONDS_PER_FILE
        return log

    def _check(self) -> None:
        if self._identity[0] != os.getpid():
            raise StoreError(f"the process that this one was forked from is writing to {self.root}")
        if not self.is_in_place:  # a store made anew there is another engine's
            raise StoreError(
                f"{self.root} was deleted or moved while this engine wrote to it; make a new one"
            )

    def _current_identity(self) -> tuple[int, int | None]:
        lock = self.root / _LOCK_FILE
        return os.getpid(), lock.stat().st_ino if lock.exists() else None
