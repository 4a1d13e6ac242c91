"""Files that appear whole or not at all, named after the span of records that they cover."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

_UNFINISHED = ".unfinished"


class Span(NamedTuple):
    """A file that covers a stream's records from number `start` up to, and without, `end`."""

    start: int
    end: int
    path: Path

    @staticmethod
    def named(folder: Path, start: int, end: int, suffix: str) -> Span:
        return Span(start, end, folder / f"{start:012}-{end:012}{suffix}")


def all_spans(folder: Path, suffix: str) -> list[Span]:
    """In order, each before those that it covers."""
    named = re.compile(rf"(\d{{12}})-(\d{{12}}){re.escape(suffix)}")
    found = filter(None, map(named.fullmatch, names_in(folder)))
    spans = (Span(int(match[1]), int(match[2]), folder / match[0]) for match in found)
    return sorted(spans, key=lambda span: (span.start, -span.end))


def current_spans(folder: Path, suffix: str) -> list[Span]:
    """Without the files that a larger one has replaced, which linger until the writer deletes them."""
    current: list[Span] = []
    for span in all_spans(folder, suffix):
        if not current or span.end > current[-1].end:
            current.append(span)
    return current


def delete_replaced(folder: Path, suffix: str) -> None:
    for span in set(all_spans(folder, suffix)) - set(current_spans(folder, suffix)):
        span.path.unlink()


def delete_leftovers(root: Path) -> None:
    """What a killed writer leaves: files that it had not finished, and files that it had replaced."""
    for path in root.rglob(f".*{_UNFINISHED}"):
        path.unlink()
    for folder, suffix in {(path.parent, path.suffix) for path in root.rglob("*-*.*")}:
        delete_replaced(folder, suffix)


def names_in(folder: Path) -> list[str]:
    """A listing made while files are being replaced can miss both old and new, so list until it holds."""
    try:
        names = sorted(os.listdir(folder))
        while (again := sorted(os.listdir(folder))) != names:
            names = again
    except FileNotFoundError, NotADirectoryError:
        return []
    return names


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync_folder(folder.parent)


def publish(files: Iterable[tuple[Path, Callable[[IO[bytes]], object]]]) -> None:
    """Write the files to the disk itself, and only then give any of them its name."""
    with _drafts() as drafts:
        for path, write in files:
            make_folder(path.parent)
            drafts[path] = path.with_name(f".{path.name}{_UNFINISHED}")
            with drafts[path].open("wb") as file:
                write(file)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
            _sync_folder(path.parent)


@contextmanager
def _drafts() -> Iterator[dict[Path, Path]]:
    drafts: dict[Path, Path] = {}
    try:
        yield drafts
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
