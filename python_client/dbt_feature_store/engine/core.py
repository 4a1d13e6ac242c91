"""What an engine does with its tables and its store. `FeatureEngine` holds the lock around all of it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..errors import StoreError
from ..features import NEVER, Feature
from ..offline import Entry, MemoryStore, Store
from ..online import Answer, Changes, Clock, LiveTable, wall_time
from ..values import from_micros
from .builds import LoadedBuild
from .catalog import Catalog
from .declared import Declared
from .entities import check_together
from .registry import Registry
from .sources import logger


class Core:
    def __init__(self, registry: Registry, clock: Clock, offline_path: Path | None) -> None:
        self.clock = clock
        self.disk = Store(offline_path) if offline_path else None
        self.store: Store | MemoryStore | None = self.disk  # where events go
        self.declared = Declared(registry, self.disk, clock)
        self.dbt_tables: Sequence[LiveTable] = ()
        self.fingerprints: dict[str | None, int] = {}  # of the build, by source
        self._catalog: Catalog | None = None
        self._unsaved: LoadedBuild | None = None
        self._fresh_until: float = 0
        self._is_closed = False

    # Events

    def take(
        self, rows: Sequence[dict[str, Any]], source_name: str | None, numbered: bool = False
    ) -> list[dict[str, Answer]]:
        """All of the rows, or none."""
        source, store = (self._catalog or self.catalog()).source(source_name), self.store
        if store and store.is_due:
            self.flush(with_snapshots=True)
        changes = Changes()
        answers: list[dict[str, Answer]] = []
        entries: list[Entry] = []
        try:
            for row in rows:
                answers.append(source.take(row, self.clock, changes, entries))
            now = wall_time()
            if entries and not self.lock(changes):  # only now, so that a refused row leaves nothing on disk
                return self.take(rows, source_name, numbered)
            if entries and store:
                store.append(source.stream, self.fingerprints.get(source.name), now, entries)
        except BaseException as error:
            changes.undo()
            if numbered and isinstance(error, ValueError) and len(answers) < len(rows):
                raise ValueError(f"row {len(answers)}: {error}") from None
            raise
        changes.confirm(now)
        return answers

    def now(self) -> int:
        """The moment that lookups answer for. The event clock never passes the wall clock."""
        now = wall_time()
        if not self.clock.is_wall:
            return min(now, self._newest())
        if now > self._fresh_until:
            self._warn_if_stale(now)
        return now

    def _newest(self) -> int:
        newest = NEVER
        for table in self.catalog().tables:
            newest = max(newest, table.newest)
        return newest

    def _warn_if_stale(self, now: int) -> None:
        widest = max((table.definition.widest for table in self.catalog().tables), default=0)
        if widest and (newest := self._newest()) > NEVER:
            self._fresh_until = newest + widest
            if now > self._fresh_until:
                self._fresh_until = float("inf")
                logger.warning(
                    "the newest event is from %s UTC, so every window is empty now. Run dbt build, or pass "
                    "clock='event' to answer for the time of the newest event",
                    from_micros(newest),
                )

    # Tables

    def catalog(self) -> Catalog:
        """Tables for newly registered features are made on first use, so that they can share one."""
        if self._catalog is None:
            self.declared.load(self.dbt_tables)
            self._catalog = Catalog([*self.dbt_tables, *self.declared.tables])
        return self._catalog

    def register(self, feature: Feature) -> None:
        if len({table.definition.source for table in self.dbt_tables}) > 1:
            raise ValueError("features registered in Python need a project with one source of events")
        for table in (table.definition for table in self.dbt_tables):
            if table.entity == feature.entity.name:
                check_together(table.entity, table.keys, feature.entity.keys, table.outputs, [feature.name])
        if self.declared.registry.add(feature):
            self._catalog = None

    def reload(self) -> None:
        """Read the tables that are declared in Python from the store again."""
        self._catalog = None
        self.declared.load(self.dbt_tables, anew=True)

    def serve(self, build: LoadedBuild) -> None:
        """Take the events that came while the build was loading, and then answer from it."""
        assert self.store
        Catalog([*build.tables, *self.catalog().tables[len(self.dbt_tables) :]])  # refuses tables that clash
        build.catch_up(self.store)
        if self.store.is_writer:
            build.save(self.store)
        self._unsaved = None if self.store.is_writer else build
        self.dbt_tables, self.fingerprints, self._catalog = build.tables, build.fingerprints, None

    # The store

    def lock(self, changes: Changes) -> bool:
        """Become the store's writer.

        False if the tables first had to take up what another engine wrote. The `changes` are then undone.
        """
        if self._is_closed:
            raise StoreError("the engine is closed")
        if self.disk is None or self.disk.is_writer:
            return True
        self.disk.lock()
        try:
            build, is_behind = self._unsaved, self.declared.is_behind()
            if build or is_behind:
                changes.undo()
            if build:
                self.serve(build)
            if is_behind:
                self.reload()
        except BaseException:
            self.disk.close()
            raise
        return not (build or is_behind)

    def flush(self, with_snapshots: bool = False) -> None:
        if self.disk and self.disk.is_writer:
            self.disk.flush()
            if with_snapshots:
                self.declared.save_snapshots()

    def close(self, with_snapshots: bool) -> None:
        self._is_closed = True
        if self.disk and self.disk.is_writer:
            try:
                if with_snapshots and self.disk.is_in_place:
                    self.declared.save_snapshots(closing=True)
            finally:
                self.disk.close()
