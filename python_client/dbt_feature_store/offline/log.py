"""The log: what has been acknowledged and is not yet in the other files.

It is a run of frames: a length, a CRC-32 and a MessagePack value. Space is filled with zeros ahead of time
and mapped into memory, so a frame needs no system call, and outlives a killed process once it is written.
"""

import mmap
import re
from pathlib import Path
from struct import Struct
from typing import Any
from zlib import crc32

from .codec import packer, unpack
from .files import damaged, publish

LOG_FILE = "log"
_HEADER = Struct("<II")
_FIRST_SIZE = 1 << 16
_LIKE_A_FRAME = re.compile(rb"(?=...\0....[\x80-\x9f])", re.DOTALL)


class Log:
    def __init__(self, path: Path, number: int) -> None:
        self._path, self._pack = path, packer()
        payload = self._pack((number, True))
        first = _HEADER.pack(len(payload), crc32(payload)) + payload
        publish(path, lambda file: file.write(first.ljust(_FIRST_SIZE, b"\0")))
        self.end, self._map = len(first), self._mapped()

    def append(self, value: object) -> None:
        """The header goes last, so a frame that has one was whole. `True` keeps it from ending in 0."""
        payload = self._pack((value, True))
        header = self.end
        start = header + _HEADER.size
        end = start + len(payload)
        if end > len(self._map):
            self._grow(len(payload))
        self._map[start:end] = payload
        self._map[header:start] = _HEADER.pack(len(payload), crc32(payload))
        self.end = end

    def take_back(self, end: int) -> None:
        """Erase what was written from `end` on."""
        self._map[end:] = bytes(len(self._map) - end)
        self.end = end

    def close(self) -> None:
        self._map.close()

    def _grow(self, needed: int) -> None:
        with self._path.open("ab") as file:
            file.write(bytes(needed + min(len(self._map), 1 << 20)))
        self._map, old = self._mapped(), self._map
        old.close()

    def _mapped(self) -> mmap.mmap:
        with self._path.open("r+b") as file:
            return mmap.mmap(file.fileno(), 0)


def read_frames(path: Path) -> list[Any]:
    """Each frame's value, up to a torn end. What looks damaged is read again, as a writer may be at it."""
    stopped_at = None
    while True:
        data, position, values = path.read_bytes(), 0, []
        while payload := _payload(data, position):
            values.append(unpack(payload))
            position += _HEADER.size + len(payload)
        if _is_torn_end(data.rstrip(b"\0"), data, position):
            return values
        if position == stopped_at:
            raise damaged(
                path, f"restore it, or cut it to {position} bytes and give up the events that follow those"
            )
        stopped_at = position


def _payload(data: bytes, position: int) -> bytes | None:
    start = position + _HEADER.size
    if start > len(data):
        return None
    size, checksum = _HEADER.unpack_from(data, position)
    payload = data[start : start + size] if start + size <= len(data) else None
    return payload if payload and crc32(payload) == checksum else None


def _is_torn_end(used: bytes, data: bytes, position: int) -> bool:
    """Whether all that follows is one frame that a kill left without its header, or a power cut short."""
    start = position + _HEADER.size
    if len(used) <= start:
        return True
    size, checksum = _HEADER.unpack_from(data, position)
    is_whole = 0 < size <= len(used) - start or crc32(used[start:]) == checksum
    later = _LIKE_A_FRAME.finditer(used, start)
    return not is_whole and not any(_payload(data, found.start()) for found in later)
