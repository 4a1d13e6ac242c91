"""Checkpoints, from which a killed `compute()` goes on."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from ..features import HistoryTable
from ..offline.codec import pack, unpack
from ..offline.files import make_folder, publish
from ..online import Answer
from .fingerprint import fingerprint

_PREFIX = "dbt-feature-store-checkpoint"
_OWN_FILE = re.compile(rf"\.?{_PREFIX}-([0-9a-f]{{32}}-\d+|made-this-folder)(\.unfinished)?")


class Checkpoints:
    def __init__(self, folder: Path | None, every: int) -> None:
        if type(every) is not int or every < 1:
            raise ValueError(f"checkpoint_every is a number of rows, not {every!r}")
        self._folder = folder
        self._every = every

    def resume(
        self, table: HistoryTable, data: Iterable[object], remaining: Callable[[int], Iterator[Answer]]
    ) -> Iterator[Answer]:
        """Each row's values: first those saved for this very table and data, then `remaining(that many)`."""
        if self._folder is None:
            yield from remaining(0)
            return
        if not self._folder.is_dir():
            make_folder(self._folder)
            (self._folder / f"{_PREFIX}-made-this-folder").touch()
        digest = sha256(fingerprint([feature for feature in table.aggregates if feature.needs_frame]))
        for part in data:
            digest.update(pack(part))
        name, done = f"{_PREFIX}-{digest.hexdigest()[:32]}", 0
        while saved := _read(self._folder / f"{name}-{done}"):
            yield from saved
            done += len(saved)
        unsaved: list[Answer] = []
        for values in remaining(done):
            unsaved.append(values)
            if len(unsaved) == self._every:
                _write(self._folder / f"{name}-{done}", unsaved)
                done, unsaved = done + len(unsaved), []
            yield values

    def delete(self) -> None:
        if self._folder is not None:
            own = [path.name for path in self._folder.glob("*") if _OWN_FILE.fullmatch(path.name)]
            for name in own:
                (self._folder / name).unlink(missing_ok=True)
            if f"{_PREFIX}-made-this-folder" in own:
                with suppress(OSError):  # it holds someone else's files
                    self._folder.rmdir()


def _write(path: Path, values: list[Answer]) -> None:
    packed = pack(values)
    publish(path, lambda file: file.write(sha256(packed).digest() + packed))


def _read(path: Path) -> list[Answer]:
    data = path.read_bytes() if path.exists() else b""
    return unpack(data[32:]) if sha256(data[32:]).digest() == data[:32] else []
