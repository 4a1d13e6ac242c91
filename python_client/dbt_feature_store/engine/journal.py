"""Keeps the offline store in step with an engine's tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..definitions import HistoryTable
from ..stores import Store, Writer
from ..stores.store import Run
from ..stores.writer import EVENTS_PER_FILE
from ..streaming import Checked, LiveTable, Program
from .restore import restore
from .roster import logger


@dataclass
class _Progress:
    """How a table declared in Python stands to its stream. All are numbers of records."""

    start: int  # its state comes from the records from here on
    end: int  # what the stream held when the table last read it
    saved: int  # of those from `start`, how many a snapshot covers
    size: int = 0  # what that snapshot is worth in events


class Journal:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.declared: dict[str, Program] = {}  # by stream: whose records the writer expects
        self._progress: dict[str, _Progress] = {}
        self._has_warned = False

    def restore(self, tables: Iterable[LiveTable], streams: Mapping[str, Sequence[Run]]) -> None:
        progress = {}
        for table in tables:
            saved = restore(table, self.store, streams)
            end = streams[table.stream][-1].end if table.stream in streams else 0
            progress[table.stream] = _Progress(0, end, saved, sum(segment.size for segment in table.segments))
        self._progress = progress

    def is_behind(self, writer: Writer) -> bool:
        """Whether another engine wrote between this one's restoring and its taking the lock."""
        return any(writer.end(stream) != progress.end for stream, progress in self._progress.items())

    def prepare(self, writer: Writer, tables: Sequence[LiveTable], takers: Iterable[Checked]) -> None:
        """Do all that storing the next event needs and that can fail."""
        if writer.full:
            writer.flush()
        self.save(writer, tables)
        for table, program, _, _ in takers:
            self.begin(writer, table)
            writer.declare(table.stream, program.layout)
            self.declared[table.stream] = program
        writer.prepare()

    def begin(self, writer: Writer, table: LiveTable) -> None:
        """Note where a table that was not restored joins its stream."""
        if table.definition.in_dbt or table.stream in self._progress:
            return
        end = writer.end(table.stream)
        self._progress[table.stream] = _Progress(end, end, 0)
        if end and not self._has_warned:
            self._has_warned = True
            logger.warning(
                "%s holds earlier events of '%s', but this engine starts from nothing. They are kept; "
                "to go on from them, call restore_online_from_offline() before the first write",
                self.store.root,
                table.definition.entity,
            )

    def save(self, writer: Writer, tables: Iterable[LiveTable], closing: bool = False) -> None:
        """Snapshot each table whose unsaved records outnumber the events in its state.

        So a restore costs in proportion to the state, and snapshots cost a constant amount per event.
        """
        for table in tables:
            if (progress := self._progress.get(table.stream)) and not table.is_torn:
                end = writer.end(table.stream)
                due = max(1000, progress.size // 8) if closing else max(EVENTS_PER_FILE, 2 * progress.size)
                if end - progress.start - progress.saved >= due:
                    assert isinstance(table.definition, HistoryTable)
                    writer.flush()
                    segments = table.snapshot()
                    states = [segment.table for segment in segments]
                    stream = self.store.stream(table.stream)
                    stream.write_snapshot(table.definition.state_hash, progress.start, end, states)
                    progress.saved, progress.size = end - progress.start, sum(s.size for s in segments)
