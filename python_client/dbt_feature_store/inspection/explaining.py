"""Shows how a feature comes by its value."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any

from ..definitions import Derived, HistoryTable, PlainTable
from ..engine.builds import Uptake
from ..engine.clock import Clock
from ..engine.inbox import Inbox
from ..engine.roster import respelled
from ..expressions import Expression
from ..project import Build, Project, ServedTable
from ..stores import Store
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
        served = _find_table(build, entity, feature)
        table = served.definition
        parts = _read_key(table, key)
        built = _built_events(served, parts)
        received = _received_events(
            build, table, parts, Path(offline_path or project.offline_path).expanduser()
        )
    time = table.timestamp_column
    events = sorted(built + received, key=lambda row: row[time])
    moment = moment or max([_as_datetime(datetime.now(UTC)), *(row[time] for row in events[-1:])])
    events = [row for row in events if row[time] <= moment]
    replay = Replay(table)
    for row in events:
        replay.add(row)
    facts = _Facts(table, events, set(map(id, received)), moment, replay.at(parts, moment))
    return replace(facts.explain(table.served[feature]), name=feature)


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
        start = from_micros(to_micros(self.moment) - window) if window else None
        inside = [row for row in self.events if start is None or row[table.timestamp_column] >= start]
        if isinstance(table, PlainTable):
            created = table.created_column
            counted = [
                row
                for row in inside
                if not (created and row[created]) or _as_datetime(row[created]) <= self.moment
            ]
            read = [name, *([created] if created else [])]
        else:
            feature = find_feature(table, name)
            if isinstance(feature, Derived):
                return replace(found, inputs=list(map(self.explain, feature.expression.columns)))
            counted = inside
            if isinstance(feature.where, Expression):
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


def _find_table(build: Build, entity: str, feature: str) -> ServedTable:
    tables = [served for served in build.served if served.definition.entity == entity]
    if not tables:
        known = sorted({served.definition.entity for served in build.served})
        raise ValueError(f"entity {entity!r} is unknown; use one of {', '.join(known)}")
    features = {name: served for served in tables for name in served.definition.served}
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


def _built_events(served: ServedTable, key: Key) -> list[Row]:
    """The key's events in the warehouse, as far as the build had come."""
    table = served.definition
    counts = ["__f__rows"] if isinstance(table, HistoryTable) else []
    [latest] = read_rows(served.latest, table, [key], ["__f__newest", *counts])
    if not latest:
        return []
    [events] = read_events(served, [key], latest[0]["__f__newest"])
    if latest[0].get("__f__rows", len(events)) != len(events):
        logger.warning("%s has changed since the build, so lookups may differ; run `dbt build`", table.source)
    return events


def _received_events(build: Build, table: HistoryTable | PlainTable, key: Key, store: Path) -> list[Row]:
    """The key's events that a restarted engine would put on top of the build."""
    if not store.exists():
        return []
    uptake = Uptake(build, Clock("wall", None).horizon(), is_restart=True)
    uptake.catch_up(Inbox(Store(store)), build)
    names = (table.timestamp_column, *table.columns)
    kept = (one.row for one in uptake.kept[table.source or ""] if table.name not in one.held_by)
    rows = (typed(table, _spelled_as(names, row)) for row in kept)
    return [row for row in rows if tuple(row[name] for name in table.keys) == key]
