"""The public face of the engine."""

import os
import weakref
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from enum import Enum
from pathlib import Path
from threading import Lock, RLock
from typing import TYPE_CHECKING, Any, Self

from ..definitions import Feature, Table
from ..stores import FeatureRecord
from ..streaming import NEVER, LiveTable
from ..values import from_micros, to_micros
from .builds import Uptake, hydrated
from .clock import Clock
from .core import Core
from .offline import offline_features
from .registry import Registry
from .roster import Roster, as_dict

if TYPE_CHECKING:
    from ..project import BuiltTable, Project

PathLike = str | os.PathLike[str]


class Default(Enum):
    IN_PROJECT = "offline_store/<target>, in the project"


class FeatureEngine:
    """Computes features from events, one at a time or a DataFrame at once, and serves them.

    `offline_path` is the folder for history and recovery; None keeps nothing on disk. Rows of a key that
    repeat an id in `event_id_col` count once. Lookups answer for the newest event seen (`clock="event"`) or
    for now (`"wall"`). Events more than `max_future` ahead of now are refused. Threads may share an engine.
    """

    def __init__(
        self,
        timestamp_col: str = "ts",
        offline_path: PathLike | None = "offline_store",
        *,
        event_id_col: str | None = None,
        clock: str = "event",
        max_future: str | timedelta | None = None,
    ) -> None:
        root = None if offline_path is None else Path(offline_path).expanduser().absolute()
        self._core = Core(Registry(timestamp_col, event_id_col), Clock(clock, max_future), root)
        self._project: Project | None = None
        self._lock = RLock()
        self._refreshing = Lock()
        weakref.finalize(self, _abandon, self._core, self._lock)

    @classmethod
    def from_dbt(
        cls,
        project_dir: PathLike,
        *,
        target: str | None = None,
        profiles_dir: PathLike | None = None,
        connection: Any = None,
        offline_path: PathLike | Default | None = Default.IN_PROJECT,
        clock: str = "wall",
        max_future: str | timedelta | None = None,
    ) -> Self:
        """An engine that serves each of a built project's feature tables that has a latest model."""
        from ..project import Project

        project = Project(project_dir, target=target, profiles_dir=profiles_dir, connection=connection)
        if offline_path is Default.IN_PROJECT:
            offline_path = project.offline_path
        engine = cls(offline_path=offline_path, clock=clock, max_future=max_future)
        engine._project = project
        engine._take_up(project, is_restart=True)
        engine._core.registry.timestamp_column = engine.tables[0].timestamp_column
        engine._core.now()  # warns if the data is stale
        return engine

    @classmethod
    def from_tables(
        cls,
        tables: Iterable[Table | BuiltTable],
        clock: str = "event",
        max_future: str | timedelta | None = None,
    ) -> Self:
        """An engine with a project's definitions, empty unless they come built. It keeps nothing on disk."""
        engine = cls(offline_path=None, clock=clock, max_future=max_future)
        engine._core.roster = Roster(
            LiveTable.of(table, table.types) if isinstance(table, Table) else hydrated(table)
            for table in tables
        )
        return engine

    def register(self, feature: Feature) -> None:
        """Add a feature. It covers later events, and those that `compute()` or a restore gives it."""
        if not isinstance(feature, Feature):
            raise ValueError(f"register takes a Feature, not {feature!r}")
        with self._lock:
            self._core.roster.check_room_for(feature)
            self._core.registry.add(feature)
            self._core.has_new_features = True

    def update(self, row: Any, source: str | None = None) -> dict[str, dict[str, Any]]:
        """Take in one event, and give its entities' features as of each key's newest event.

        Once this returns, the event survives the death of the process. A refused row changes nothing.
        """
        with self._lock:
            return self._core.update(row if type(row) is dict else as_dict(row), source)

    def update_many(self, rows: Iterable[Any], source: str | None = None) -> list[dict[str, dict[str, Any]]]:
        """`update()` for each row, in order. If any row is refused, none is taken."""
        events = [row if type(row) is dict else as_dict(row) for row in _records(rows)]
        with self._lock:
            self._core.check_all(events, source)
            return [self._core.update(row, source) for row in events]

    def compute(
        self,
        df: Any,
        checkpoint_dir: PathLike | None = None,
        checkpoint_every: int = 100_000,
        *,
        source: str | None = None,
    ) -> dict[str, Any]:
        """Add an "entity:feature" column to a pandas DataFrame for each feature, and give a report.

        The values depend on `df` alone. Rows newer than what a feature has seen for their key are also
        taken in, as by `update()`. With `checkpoint_dir`, a killed run of users' functions can resume.
        """
        import pandas as pd

        if not isinstance(df, pd.DataFrame):
            raise ValueError(
                "compute() adds columns to a pandas DataFrame; for Polars and Arrow, use with_features()"
            )
        frame, columns, report = self._compute(df, checkpoint_dir, checkpoint_every, source)
        frame.assign(columns)
        return report  # type: ignore[no-any-return]

    def with_features(
        self,
        table: Any,
        checkpoint_dir: PathLike | None = None,
        checkpoint_every: int = 100_000,
        *,
        source: str | None = None,
    ) -> Any:
        """Like `compute()`, for Polars, Arrow or pandas: gives a new table of the same kind."""
        frame, columns, _ = self._compute(table, checkpoint_dir, checkpoint_every, source)
        return frame.with_columns(columns)

    def _compute(
        self, data: Any, folder: PathLike | None, every: int, source: str | None
    ) -> tuple[Any, Any, Any]:
        from ..batch import Checkpoints  # pandas is slow to import
        from .computing import compute

        checkpoints = Checkpoints(None if folder is None else Path(folder), every)
        with self._lock:
            return compute(self._core, data, source, checkpoints)

    def get_online_features(self, entity: str, /, *, as_of: Any = None, **key: Any) -> dict[str, Any]:
        """A key's features at `as_of`, or else for the engine's clock."""
        with self._lock:
            core = self._core
            subject = core.current().subject(entity)
            return subject.read(key, core.now(), None if as_of is None else _moment(as_of))

    def get_online_features_many(
        self, entity: str, keys: Iterable[Mapping[str, Any]], as_of: Any = None
    ) -> list[dict[str, Any]]:
        """The features of each key, in the order asked, all from one state of the engine."""
        keys = _records(keys)
        if wrong := [key for key in keys if type(key) is not dict and not isinstance(key, Mapping)]:
            raise ValueError(f"each key is a dict of the key's columns, not {wrong[0]!r}")
        with self._lock:
            subject = self._core.current().subject(entity)
            now, moment = self._core.now(), None if as_of is None else _moment(as_of)
            return [subject.read(key, now, moment) for key in keys]

    def get_offline_features(
        self, entity: str, /, feature_name: str | None = None, as_of: Any = None, **key: Any
    ) -> list[FeatureRecord]:
        """The values that were computed for a key, oldest first: of one feature or all, up to `as_of`."""
        until = None if as_of is None else from_micros(_moment(as_of))
        with self._lock:
            return offline_features(self._core, entity, feature_name, until, key)

    def restore_online_from_offline(self) -> int:
        """Give each key the state that it had when last written. Returns the number of keys."""
        with self._lock:
            self._core.restore()
            return sum(subject.count_keys() for subject in self._core.roster.subjects.values())

    def refresh(self) -> dict[str, int]:
        """Take up the project's newest build. Counts the received events that it lacks, and that it replaces.

        Lookups and updates go on meanwhile. If this fails, the old state goes on serving.
        """
        if self._project is None:
            raise ValueError("only an engine made by from_dbt() has a build to refresh")
        with self._refreshing:
            uptake = self._take_up(self._project, is_restart=False)
        return {"kept": sum(map(len, uptake.kept.values())), "superseded": uptake.superseded}

    def _take_up(self, project: Project, is_restart: bool) -> Uptake:
        core = self._core
        with project.open() as build:
            uptake = Uptake(build, core.clock.horizon(), is_restart)
            uptake.catch_up(core.inbox, build)
        with self._lock:
            core.roster_with(uptake)  # refuses tables that do not go together, before anything is forgotten
            writer = core.store and core.store.writer
            if writer:
                writer.flush()  # what is saved next must not be ahead of the records on disk
        is_saved = writer is not None or core.store is None
        if is_saved:
            uptake.save(core.inbox)
        uptake.catch_up(core.inbox)  # leaves little to do under the lock
        with self._lock:
            uptake.catch_up(core.inbox, locked=True)
            core.serve(uptake, is_saved)
        return uptake

    @property
    def tables(self) -> Sequence[Table]:
        """The definitions of the tables served."""
        with self._lock:
            return [table.definition for table in self._core.current().tables]

    def newest_events(self) -> dict[str, datetime | None]:
        """The time of each table's newest event."""
        with self._lock:
            tables = sorted(self._core.current().tables, key=lambda table: table.moment)
            return {t.definition.name: None if t.moment == NEVER else from_micros(t.moment) for t in tables}

    def lock_store(self) -> None:
        """Become the offline store's one writer now, and not at the first write."""
        with self._lock:
            self._core.writer()

    def flush(self) -> None:
        """Make every event so far survive a power cut, and show in the Parquet files."""
        with self._lock:
            if self._core.store and self._core.store.writer:
                self._core.store.writer.flush()

    def close(self) -> None:
        """Flush, and let another engine write to the store. Lookups still work."""
        with self._refreshing, self._lock:
            self._core.close(save=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _records(rows: Any) -> list[Any]:
    """Iterating over a pandas DataFrame would give the names of its columns."""
    return list(rows.to_dict("records") if hasattr(rows, "itertuples") else rows)


def _moment(as_of: Any) -> int:
    try:
        return to_micros(as_of)
    except ValueError as error:
        raise ValueError(f"as_of: {error}") from None


def _abandon(core: Core, lock: RLock) -> None:
    """An engine that is dropped, or whose program ends, leaves its records in Parquet."""
    with lock:
        core.close(save=False)
