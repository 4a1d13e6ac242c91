"""The index, which lists the store's files. Replacing it commits any number of them at once."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote
from zlib import crc32

from .files import checksum, damaged, publish

INDEX_FILE = "index"


def _folder(name: str) -> str:
    """A safe folder for any name, also on a disk that ignores case."""
    return "".join(f"%{ord(c):02X}" if "A" <= c <= "Z" or c in ".~" else quote(c, safe="") for c in name)


def events_stream(dbt_source: str | None) -> str:
    return f"events/{_folder(dbt_source)}.dbt" if dbt_source else "events/rows"


def history_stream(table: str, in_dbt: bool) -> str:
    return f"history/{_folder(table)}{'.dbt' * in_dbt}"


def partial_stream(entity: str) -> str:
    """An entity's events from format 1, which kept only the columns that its features read."""
    return f"partial/{_folder(entity)}"


def kept_state(stream: str) -> str:
    return f"kept/{stream}/numbers"


def replaced_state(stream: str) -> str:
    """Which events have since been stored again, with more columns."""
    return f"replaced/{stream}/numbers"


class File(NamedTuple):
    """It covers a stream's rows from number `start` up to, and without, `end`."""

    path: str
    checksum: str
    start: int
    end: int
    times: tuple[int, int] | None = None  # of its oldest and newest event

    def checked(self, root: Path) -> Path:
        if checksum(root / self.path) != self.checksum:
            raise damaged(root / self.path)
        return root / self.path


@dataclass(frozen=True)
class Index:
    streams: dict[str, list[File]] = field(default_factory=dict)
    states: dict[str, File] = field(default_factory=dict)
    layouts: dict[str, str] = field(default_factory=dict)  # of each history stream's newest file
    log_number: int = 0  # of the log whose events these files lack
    has_log: bool = False

    def end(self, stream: str) -> int:
        return self.streams[stream][-1].end if stream in self.streams else 0

    @property
    def paths(self) -> set[str]:
        return {file.path for files in (*self.streams.values(), self.states.values()) for file in files}

    def write(self, root: Path) -> None:
        """Twice, since without it nothing else could be trusted."""
        text = json.dumps(vars(self)).encode()
        publish(root / INDEX_FILE, lambda file: file.write(b"%08x %b\n\n" % (crc32(text), text) * 2))

    @staticmethod
    def read(root: Path) -> Index:
        for line in (root / INDEX_FILE).read_bytes().split(b"\n"):
            if line[9:] and line[:9] == b"%08x " % crc32(line[9:]):
                fields = json.loads(line[9:])
                streams = {name: [File(*file) for file in files] for name, files in fields["streams"].items()}
                states = {name: File(*file) for name, file in fields["states"].items()}
                return Index(**fields | {"streams": streams, "states": states})
        raise damaged(root / INDEX_FILE, "restore the whole folder from a backup")
