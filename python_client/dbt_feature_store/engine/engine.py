"""The public face of the engine."""

import os
import weakref
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from enum import Enum
from pathlib import Path
from threading import Lock, RLock
from typing import Any, Self

lazy import pandas as pd

from ..features import NEVER, Feature, Table
from ..offline import FeatureRecord, MemoryStore
from ..online import Changes, Clock, LiveTable
from ..values import from_micros, to_micros
from .builds import LoadedBuild, hydrated
from .core import Core
from .history import offline_features
from .registry import Registry
lazy from ..batch import Checkpoints
lazy from ..project import BuiltTable, Project
lazy from .computing import compute

type PathLike = str | os.PathLike[str]

_engines: weakref.WeakSet[FeatureEngine] = weakref.WeakSet()
_locked_for_fork: list[FeatureEngine] = []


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
        _engines.add(self)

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
        project = Project(project_dir, target=target, profiles_dir=profiles_dir, connection=connection)
        if offline_path is Default.IN_PROJECT:
            offline_path = project.offline_path
        engine = cls(offline_path=offline_path, clock=clock, max_future=max_future)
        engine._project = project
        engine._core.store = engine._core.disk or MemoryStore()
        engine.refresh()
        engine._core.declared.registry.timestamp_column = engine.tables[0].timestamp_column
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
        engine._core.dbt_tables = [
            LiveTable.of(table, table.types) if isinstance(table, Table) else hydrated(table)
            for table in tables
        ]
        return engine

    def register(self, feature: Feature) -> None:
        """Add a feature. It covers earlier events too, or is None for as long as it would lack some."""
        if not isinstance(feature, Feature):
            raise ValueError(f"register takes a Feature, not {feature!r}")
        with self._lock:
            self._core.register(feature)

    def update(self, row: Any, source: str | None = None) -> dict[str, dict[str, Any]]:
        """Take in one event, and give its entities' features as of its own time.

        Once this returns, the event survives the death of the process. A refused row changes nothing.
        """
        with self._lock:
            return self._core.take((row if type(row) is dict else _as_dict(row),), source)[0]

    def update_many(self, rows: Iterable[Any], source: str | None = None) -> list[dict[str, dict[str, Any]]]:
        """`update()` for each row, in order. If any row is refused, none is taken."""
        events = [row if type(row) is dict else _as_dict(row) for row in _records(rows)]
        with self._lock:
            return self._core.take(events, source, numbered=True)

    def compute(
        self,
        df: Any,
        checkpoint_dir: PathLike | None = None,
        checkpoint_every: int = 100_000,
        *,
        source: str | None = None,
        verbose: bool = False,
        log_every: int = 100_000,
    ) -> dict[str, Any]:
        """Add an "entity:feature" column to a pandas DataFrame for each feature, and give a report.

        The values depend on `df` alone. The rows that the engine lacks are also taken in, as by `update()`.
        With `checkpoint_dir`, a killed run of users' functions can resume. `verbose` logs progress at INFO.
        """
        if type(log_every) is not int or log_every < 1:
            raise ValueError(f"log_every is a number of rows, not {log_every!r}")
        if not isinstance(df, pd.DataFrame):
            raise ValueError(
                "compute() adds columns to a pandas DataFrame; for Polars and Arrow, use with_features()"
            )
        frame, columns, report = self._compute(
            df, checkpoint_dir, checkpoint_every, source, verbose * log_every
        )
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
        frame, columns, _ = self._compute(table, checkpoint_dir, checkpoint_every, source, 0)
        return frame.with_columns(columns)

    def _compute(
        self, data: Any, folder: PathLike | None, every: int, source: str | None, log_every: int
    ) -> tuple[Any, Any, Any]:
        if not isinstance(folder, str | os.PathLike | None):
            raise ValueError(f"checkpoint_dir is a folder, not {folder!r}; give verbose= and others by name")
        checkpoints = Checkpoints(None if folder is None else Path(folder), every)
        with self._lock:
            return compute(self._core, data, source, checkpoints, log_every)

    def get_online_features(self, entity: str = "", /, *, as_of: Any = None, **key: Any) -> dict[str, Any]:
        """A key's features at `as_of`, or else for the engine's clock."""
        with self._lock:
            core = self._core
            tables = core.catalog().entity(entity or _named_entity(key))
            return tables.look_up(key, core.now(), None if as_of is None else _moment(as_of), core.clock)

    def get_online_features_many(
        self, entity: str, keys: Iterable[Mapping[str, Any]], as_of: Any = None
    ) -> list[dict[str, Any]]:
        """The features of each key, in the order asked, all from one state of the engine."""
        keys = _records(keys)
        if wrong := [key for key in keys if type(key) is not dict and not isinstance(key, Mapping)]:
            raise ValueError(f"each key is a dict of the key's columns, not {wrong[0]!r}")
        with self._lock:
            core = self._core
            tables = core.catalog().entity(entity)
            now, moment = core.now(), None if as_of is None else _moment(as_of)
            return [tables.look_up(key, now, moment, core.clock) for key in keys]

    def get_offline_features(
        self, entity: str = "", /, feature_name: str | None = None, as_of: Any = None, **key: Any
    ) -> list[FeatureRecord]:
        """The values that were computed for a key, oldest first: of one feature or all, up to `as_of`."""
        until = None if as_of is None else from_micros(_moment(as_of))
        with self._lock:
            return offline_features(self._core, entity or _named_entity(key), feature_name, until, key)

    def restore_online_from_offline(self) -> int:
        """Read the store again, as an engine does by itself on first use. Returns the number of keys."""
        with self._lock:
            if self._core.disk is None:
                raise ValueError("this engine has offline_path=None, so there is nothing to restore from")
            self._core.reload()
            entities = self._core.catalog().entities.values()
            return sum(len({*table.keys() for table in entity.tables}) for entity in entities)

    def refresh(self) -> dict[str, int]:
        """Take up the project's newest build. Counts the received events that it lacks, and that it replaces.

        Lookups and updates go on meanwhile. If this fails, the old state goes on serving.
        """
        if self._project is None:
            raise ValueError("only an engine made by from_dbt() has a build to refresh")
        core = self._core
        assert core.store
        with self._refreshing:
            with self._project.open() as build:
                loaded = LoadedBuild(build, core.clock)
                with self._lock:
                    received = core.store.reader()
                loaded.catch_up(received, build)
            with self._lock:
                received = core.store.reader()
            loaded.catch_up(received)  # leaves little to do under the lock
            with self._lock:
                core.serve(loaded)
        return dict(loaded.counts)

    @property
    def tables(self) -> Sequence[Table]:
        """The definitions of the tables served."""
        with self._lock:
            return [table.definition for table in self._core.catalog().tables]

    def newest_events(self) -> dict[str, datetime | None]:
        """The time of each table's newest event."""
        with self._lock:
            tables = sorted(self._core.catalog().tables, key=lambda table: table.newest)
            return {t.definition.name: None if t.newest == NEVER else from_micros(t.newest) for t in tables}

    def lock_store(self) -> None:
        """Become the offline store's one writer now, and not at the first write."""
        with self._lock:
            self._core.lock(Changes())

    def flush(self) -> None:
        """Make every event so far survive a power cut, and show in the Parquet files."""
        with self._lock:
            self._core.flush()

    def close(self) -> None:
        """Flush, and let another engine write to the store. Lookups still work."""
        with self._refreshing, self._lock:
            self._core.close(with_snapshots=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _as_dict(row: Any) -> dict[str, Any]:
    if hasattr(row, "_asdict"):
        return dict(row._asdict())
    if isinstance(row, Mapping):
        return dict(row)
    if type(row).__name__ == "Series" and hasattr(row, "index"):
        return dict(zip(row.index.tolist(), row.tolist(), strict=True))
    raise ValueError(f"a row is a dict or a pandas row, not a {type(row).__name__}")


def _named_entity(key: dict[str, Any]) -> Any:
    """The entity is positional, so that a key column may be named `entity`. It may still be given by name."""
    return key.pop("entity_name" if "entity_name" in key else "entity", "")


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
        core.close(with_snapshots=False)


def _before_fork() -> None:
    """A child must not inherit a call that is half done, or a lock that no thread of its own will release."""
    for engine in list(_engines):
        engine._lock.acquire()
        _locked_for_fork.append(engine)


def _after_fork(is_child: bool) -> None:
    while _locked_for_fork:
        engine = _locked_for_fork.pop()
        if is_child:
            engine._refreshing = Lock()
            if engine._core.disk:
                engine._core.disk.forget_log()
        engine._lock.release()


if os.name == "posix":
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=lambda: _after_fork(False),
        after_in_child=lambda: _after_fork(True),
    )
