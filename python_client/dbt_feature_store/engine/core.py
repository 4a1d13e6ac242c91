"""What an engine does with its tables and its store. `FeatureEngine` holds the lock around all of it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import StoreError
from ..stores import Record, Store, Writer
from ..stores.store import Run
from ..streaming import Checked, LiveTable, Rehearsal
from ..streaming.program import Values
from ..values import from_micros
from .builds import Uptake
from .clock import Clock, wall_time
from .inbox import LAYOUT, Inbox
from .journal import Journal
from .registry import Registry
from .roster import Feed, Roster, logger


class Core:
    def __init__(self, registry: Registry, clock: Clock, offline_path: Path | None) -> None:
        self.registry = registry
        self.clock = clock
        self.store = Store(offline_path) if offline_path else None
        self.journal = Journal(self.store) if self.store else None
        self.inbox = Inbox(self.store)
        self.roster = Roster()
        self.has_new_features = False
        self.marks: Mapping[Any, int] = {}  # by source whose rows are kept for the next build
        self._unsaved: Uptake | None = None
        self._fresh_until: float = 0
        self._is_closed = False

    # Tables

    def current(self) -> Roster:
        """Tables for newly registered features are made on first use, so that they can share one."""
        if self.has_new_features:
            in_use = [table for table in self.roster.tables if table.definition.in_dbt or not table.is_empty]
            streams = self.store.read(dict) if self.store else {}
            self.roster = Roster(in_use + self.registry.tables(in_use, streams))
            self.has_new_features = False
        return self.roster

    def restore(self) -> None:
        if self.store is None or self.journal is None:
            raise ValueError("this engine has offline_path=None, so there is nothing to restore from")
        journal, built = self.journal, [table for table in self.roster.tables if table.definition.in_dbt]

        def restored(streams: Mapping[str, Sequence[Run]]) -> list[LiveTable]:
            tables = self.registry.tables(built, streams)
            journal.restore(tables, streams)
            return tables

        self.roster, self.has_new_features = Roster(built + self.store.read(restored)), False

    def roster_with(self, uptake: Uptake) -> Roster:
        declared = [table for table in self.current().tables if not table.definition.in_dbt]
        if declared and len(uptake.marks) > 1:
            raise ValueError("features registered in Python need a project with one source of events")
        return Roster(uptake.tables + declared)

    def serve(self, uptake: Uptake, is_saved: bool) -> None:
        self.roster, self.marks = self.roster_with(uptake), uptake.marks
        self._unsaved = None if is_saved else uptake
        if self.store and self.store.writer:
            self.store.writer.ready = False

    # Reading

    def now(self) -> int:
        if not self.clock.is_wall:
            return self.roster.moment
        now = wall_time()
        if now > self._fresh_until:
            self._warn_if_stale(now)
        return now

    def _warn_if_stale(self, now: int) -> None:
        widest = max((table.definition.widest for table in self.roster.tables), default=0)
        if widest and not all(table.is_empty for table in self.roster.tables):
            self._fresh_until = self.roster.moment + widest
            if now > self._fresh_until:
                self._fresh_until = float("inf")
                logger.warning(
                    "the newest event is from %s UTC, so every window is empty now. Run dbt build, or pass "
                    "clock='event' to answer for the time of the newest event",
                    from_micros(self.roster.moment),
                )

    # Writing

    def check(self, feed: Feed, row: dict[str, Any]) -> list[Checked]:
        takers = feed.check(row)
        for table, _, (_, event, _), _ in takers:
            if event[0] > self.clock.latest_allowed:
                self.clock.refuse_future(event[0], table.definition.timestamp_column)
        return takers

    def check_all(self, rows: Sequence[dict[str, Any]], source: str | None) -> None:
        """Raises what `update` would for any of the rows, once those before it have been taken."""
        feed = self.current().feed(source)
        trial = Feed([Rehearsal(table) for table in feed.tables], feed.source)
        trial.warned = feed.warned
        for number, row in enumerate(rows):
            try:
                for table, program, parsed, previewed in self.check(trial, row):
                    table.take(program, parsed, previewed)
            except ValueError as error:
                raise ValueError(f"row {number}: {error}") from None

    def update(self, row: dict[str, Any], source: str | None) -> dict[str, Values]:
        roster = self.current() if self.has_new_features else self.roster
        feed = roster.feeds.get(source) or roster.feed(source)
        takers = self.check(feed, row)
        if not takers:
            return {}
        packed = self.inbox.pack(row, self.marks[feed.source]) if feed.source in self.marks else None
        writer = None
        if journal := self.journal:
            writer = journal.store.writer
            if writer is None:
                self.writer()  # which may replace the tables
                return self.update(row, source)
            for table, program, _, _ in takers:
                if not writer.ready or journal.declared.get(table.stream) is not program:
                    self._prepare(journal, writer, takers)
                    break
        elif self._is_closed:
            raise StoreError("the engine is closed")

        # From here on nothing may fail.
        answers: dict[str, Values] = {}
        records: list[tuple[str, Record]] = []
        for table, program, parsed, previewed in takers:
            answers[table.definition.entity], record = table.take(program, parsed, previewed)
            if record:
                records.append((table.stream, record))
            if table.moment > roster.moment:
                roster.moment = table.moment
        if packed and records and feed.source:
            if writer:
                _, _, (_, event, _), _ = takers[0]
                records.append((feed.stream, self.inbox.record(packed, event[0])))
            else:
                self.inbox.remember(feed.source, packed)
        if writer and records:
            writer.append(records)
        if roster.has_shared_entities:
            answers |= roster.answer_together(takers)
        return answers

    def _prepare(self, journal: Journal, writer: Writer, takers: list[Checked]) -> None:
        for source in self.marks:
            writer.declare(self.inbox.stream(source), LAYOUT)
        journal.prepare(writer, self.roster.tables, takers)

    def writer(self) -> Writer | None:
        """Takes the store's lock, and whatever another engine has written since this one read the store."""
        if self._is_closed:
            raise StoreError("the engine is closed")
        if self.store is None or self.journal is None:
            return None
        if self.store.writer is None:
            writer = self.store.open_writer()
            try:
                if self.journal.is_behind(writer):
                    self.restore()
                if uptake := self._unsaved:
                    ends = dict(uptake.ends)
                    uptake.catch_up(self.inbox, locked=True)
                    uptake.save(self.inbox)
                    self._unsaved = None
                    if uptake.ends != ends:
                        self.serve(uptake, is_saved=True)
            except BaseException:
                self.store.writer = None
                writer.close()
                raise
        return self.store.writer

    def close(self, save: bool) -> None:
        self._is_closed = True
        if self.store and self.journal and (writer := self.store.writer):
            try:
                if save:
                    self.journal.save(writer, self.roster.tables, closing=True)
            finally:
                self.store.writer = None
                writer.close()
