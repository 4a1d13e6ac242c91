"""Shows how a feature comes by its value."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..batch import StoredFrame
from ..engine.builds import LoadedBuild
from ..expressions import Expression
from ..features import Derived, HistoryTable, PlainTable, respelled
from ..offline import Store, events_stream
from ..offline.history import NUMBER
from ..online import Clock, wall_time
from ..project import Build, Project, TableModels
from ..values import from_micros, key_converter, to_micros
from .listing import describe, find_feature
from .replay import Replay
from .rows import Key, Row, evaluate, read_events, read_rows, typed

logger = logging.getLogger("dbt_feature_store")


@dataclass(frozen=True)
class Explanation:
    """The window is from `start` to `as_of`, both included; without a window or ttl, `start` is None.

    `events` are those in it that meet the feature's `where`, oldest first; `filtered_out` counts the rest.
    `received` says how many of `events` the server has and the build lacks. An expression has `inputs`.
    """

    name: str
    definition: str
    description: str
    value: Any
    as_of: datetime
    start: datetime | None = None
    events: list[Row] = field(default_factory=list)
    filtered_out: int = 0
    received: int = 0
    inputs: list[Explanation] = field(default_factory=list)


def explain(
    entity: str,
    feature: str,
    key: Mapping[str, Any],
    *,
    as_of: Any = None,
    project_dir: str | PathLike[str] = ".",
    offline_path: str | PathLike[str] | None = None,
    **options: Any,
) -> Explanation:
    """A feature of one key at any moment, past ones included. The default is the moment that a lookup uses.

    Takes `target`, `profiles_dir` and `connection`. `offline_path` is the server's, if not the default.
    """
    project = Project(project_dir, **options)
    moment = None if as_of is None else _as_datetime(as_of)
    with project.open() as build:
        models = _find_table(build, entity, feature)
        table = models.definition
        parts = _read_key(table, key)
        built = _built_events(models, parts)
        received = _received_events(
            build, table, parts, Path(offline_path or project.offline_path).expanduser()
        )
    time, clock = table.timestamp_column, Clock("wall", None)
    events = sorted(built + received, key=lambda row: row[time])
    if moment is None:
        due = (row[time] for row in events if to_micros(row[time]) <= clock.horizon())
        moment = max([from_micros(wall_time()), *due])
    moment = from_micros(table.floored(to_micros(moment)))
    events = [row for row in events if row[time] <= moment]
    replay = Replay(table)
    for row in events:
        replay.add(row)
    facts = _Facts(table, events, set(map(id, received)), moment, replay.at(parts, moment))
    return replace(facts.explain(table.outputs[feature]), name=feature)


@dataclass(frozen=True)
class _Facts:
    table: HistoryTable | PlainTable
    events: list[Row]
    received: set[int]  # by identity
    moment: datetime
    values: Mapping[str, Any]

    def explain(self, name: str) -> Explanation:
        table = self.table
        definition, window, description = describe(table, name)
        found = Explanation(name, definition, description, self.values[name], self.moment)
        start = None if window.is_lifetime else from_micros(window.edges(to_micros(self.moment))[0])
        inside = [row for row in self.events if start is None or row[table.timestamp_column] >= start]
        if isinstance(table, PlainTable):
            created = table.created_column
            counted = [
                row
                for row in inside
                if not (created and row[created]) or _as_datetime(row[created]) <= self.moment
            ]
            read = [name, *filter(None, [created]), *(table.valid_to.columns if table.valid_to else ())]
        else:
            feature = find_feature(table, name)
            if isinstance(feature, Derived):
                return replace(found, inputs=list(map(self.explain, feature.expression.columns)))
            counted = inside
            if feature.where:
                matches = evaluate(Expression.when(feature.where, None), inside, table.types)
                counted = [row for row, match in zip(inside, matches, strict=True) if match]
            read = [column for expression in feature.inputs.values() for column in expression.columns]
        shown = [table.timestamp_column, *table.identifiers[len(table.keys) :], *read]
        return replace(
            found,
            start=start,
            events=[{column: row[column] for column in shown} for row in counted],
            filtered_out=len(inside) - len(counted),
            received=sum(id(row) in self.received for row in counted),
        )


def _as_datetime(value: Any) -> datetime:
    return from_micros(to_micros(value))


def _find_table(build: Build, entity: str, feature: str) -> TableModels:
    tables = [models for models in build.models if models.definition.entity == entity]
    if not tables:
        known = sorted({models.definition.entity for models in build.models})
        raise ValueError(f"entity {entity!r} is unknown; use one of {', '.join(known)}")
    features = {name: models for models in tables for name in models.definition.outputs}
    if feature not in features:
        raise ValueError(f"{entity!r} has no feature {feature!r}; use one of {', '.join(features)}")
    return features[feature]


def _read_key(table: HistoryTable | PlainTable, key: Mapping[str, Any]) -> Key:
    given = _spelled_as(table.keys, key)
    if len(key) != len(table.keys) or any(given.get(name) is None for name in table.keys):
        got = ", ".join(f"{name}={value}" for name, value in key.items()) or "nothing"
        raise ValueError(f"{table.entity!r} is looked up by {', '.join(table.keys)}, but got {got}")
    return tuple(key_converter(table.types[name])(given[name]) for name in table.keys)


def _spelled_as(names: tuple[str, ...], row: Mapping[str, Any]) -> Row:
    return {**row, **{name: row[spelling] for name, spelling in respelled(names, row).items()}}


def _built_events(models: TableModels, key: Key) -> list[Row]:
    """The key's events in the warehouse, as far as the build had come."""
    table = models.definition
    counts = ["__f__rows"] if isinstance(table, HistoryTable) else []
    [latest] = read_rows(models.latest, table, [key], ["__f__newest", *counts])
    if not latest:
        return []
    [events] = read_events(models, [key], latest[0]["__f__newest"])
    if latest[0].get("__f__rows", len(events)) != len(events):
        logger.warning("%s has changed since the build, so lookups may differ; run `dbt build`", table.source)
    return events


def _received_events(build: Build, table: HistoryTable | PlainTable, key: Key, store: Path) -> list[Row]:
    """The key's events that a restarted engine would put on top of the build."""
    if not store.exists():
        return []
    loaded = LoadedBuild(build, Clock("wall", None))
    loaded.catch_up(Store(store), build)
    kept, rows = np.concatenate([[-1], *loaded.kept[table.name]]), list[Row]()
    for events in Store(store).read(lambda contents: list(contents.events(events_stream(table.source)))):
        places = np.flatnonzero(np.isin(events[NUMBER], kept))
        rows += (typed(table, row) for row in StoredFrame(events, table).rows(places))
    return [row for row in rows if tuple(row[name] for name in table.keys) == key]
