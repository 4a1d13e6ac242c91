"""Files that appear whole or not at all, and that are checked before they are read."""

import os
import sys
from collections.abc import Callable, Iterable
from functools import lru_cache
from hashlib import file_digest
from pathlib import Path
from typing import IO
lazy import fcntl

import pyarrow as pa
from xxhash import xxh3_64

from ..errors import StoreError

UNFINISHED = ".unfinished"
_WORTH_REMEMBERING = 1 << 20  # bytes

type Write = Callable[[IO[bytes]], object]


def damaged(path: Path, advice: str = "restore it from a backup") -> StoreError:
    return StoreError(f"{path} is damaged; {advice}")


def publish(path: Path, write: Write) -> None:
    """Write the file to the disk itself, and only then give it its name."""
    make_folder(path.parent)
    draft = path.with_name(f".{path.name}{UNFINISHED}")
    try:
        with draft.open("wb") as file:
            write(file)
            file.flush()
            _sync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    _sync_folder(path.parent)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync_folder(folder.parent)


def checksum(path: Path) -> str:
    """A large file is read again only once it has changed."""
    status = path.stat()
    read = _checksum if status.st_size > _WORTH_REMEMBERING else _checksum.__wrapped__
    return read(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(1 << 14)
def _checksum(path: Path, version: object) -> str:
    with path.open("rb") as file:
        return file_digest(file, xxh3_64).hexdigest()


def write_tables(tables: Iterable[pa.Table], file: IO[bytes]) -> None:
    """As Arrow IPC streams, end to end, since their schemas may differ."""
    for table in tables:
        with pa.ipc.new_stream(file, table.schema) as writer:
            writer.write_table(table)


def read_tables(path: Path) -> list[pa.Table]:
    tables = []
    with pa.OSFile(str(path)) as file:
        while file.tell() < file.size():
            tables.append(pa.ipc.open_stream(file).read_all())
    return tables


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # where `fsync` leaves the data in the drive's cache
        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    else:
        os.fsync(descriptor)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)
