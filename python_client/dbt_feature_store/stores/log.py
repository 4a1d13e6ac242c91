"""The log: records that have been acknowledged and are not yet in Parquet.

It is a run of frames: a length, a CRC-32 and a MessagePack value. Space is filled with zeros ahead of time
and mapped into memory, so an append needs no system call, cannot meet a full disk, and belongs to the
operating system, which outlives a killed process, as soon as it is made.
"""

import mmap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from struct import Struct
from typing import Any
from zlib import crc32

from .codec import packer, unpack
from .layout import Layout

_HEADER = Struct("<II")
_SPARE = 1 << 16


@dataclass
class Pending:
    """A stream's records from number `start` on. In one flat list, a column is a slice."""

    layout: Layout
    start: int
    fields: list[object] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.start + len(self.fields) // self.layout.width

    def forget_before(self, number: int) -> None:
        if number > self.start:
            self.fields, self.start = self.fields[(number - self.start) * self.layout.width :], number


class Log:
    def __init__(self, path: Path) -> None:
        path.write_bytes(bytes(_SPARE))
        self._path = path
        self._pack = packer()
        self._map = self._mapped()
        self._room = _SPARE
        self._spare = _SPARE

    def reserve(self, size: int = 0) -> None:
        """Make room for frames of `size` bytes, and for several of the largest frame so far."""
        self._spare = max(self._spare, 4 * size)
        if self._room <= self._spare:
            position = self._map.tell()
            with self._path.open("ab") as file:
                file.write(bytes(self._spare + min(len(self._map), 1 << 20)))
            self._map, old = self._mapped(), self._map
            old.close()
            self._map.seek(position)
            self._room = len(self._map) - position

    def declare(self, stream: str, pending: Pending) -> None:
        self.append({"stream": stream, "layout": pending.layout.to_json(), "next": pending.end})
        self.reserve()

    def append(self, value: object) -> bool:
        """Write one frame. Returns whether there is room for the next."""
        payload = self._pack(value)
        size = len(payload)
        if 2 * size > self._spare:
            self._spare = 4 * size
            if size + _HEADER.size > self._room:
                self.reserve()
        self._room -= self._map.write(_HEADER.pack(size, crc32(payload)) + payload)
        return self._room > self._spare

    def close(self) -> None:
        self._map.close()

    def _mapped(self) -> mmap.mmap:
        with self._path.open("r+b") as file:
            return mmap.mmap(file.fileno(), 0)


def read_log(path: Path) -> dict[str, Pending]:
    streams: dict[str, Pending] = {}
    for frame in _frames(path):
        if isinstance(frame, dict):
            layout, known = Layout.from_json(frame["layout"]), streams.get(frame["stream"])
            if known and known.layout.same_columns(layout) and known.end == frame["next"]:
                known.layout = layout
            else:  # what came before is in Parquet
                streams[frame["stream"]] = Pending(layout, frame["next"])
        else:
            for stream, record in frame:
                streams[stream].fields += record
    return streams


def _frames(path: Path) -> Iterator[Any]:
    """Up to the first frame that is not whole: its `update()` never returned."""
    try:
        data = memoryview(path.read_bytes())
    except FileNotFoundError:
        return
    position = 0
    while position + _HEADER.size <= len(data):
        size, checksum = _HEADER.unpack_from(data, position)
        position += _HEADER.size + size
        payload = data[position - size : position]
        if not size or len(payload) < size or crc32(payload) != checksum:
            return
        yield unpack(payload)
