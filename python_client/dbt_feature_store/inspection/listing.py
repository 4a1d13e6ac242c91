"""Lists what a project serves."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from os import PathLike
from typing import Any

from ..definitions import Aggregate, Derived, HistoryTable, PlainTable, format_duration
from ..expressions import Expression
from ..project import Project, ServedTable
from ..values import from_micros, to_micros


@dataclass(frozen=True)
class FeatureInfo:
    """`window` is a plain table's ttl. `newest_event` is the table's, in the build, as naive UTC."""

    entity: str
    keys: tuple[str, ...]
    table: str
    source: str | None
    name: str
    definition: str
    window: str | None
    description: str
    newest_event: datetime | None
    age_seconds: float | None


def list_features(project_dir: str | PathLike[str] = ".", **project: Any) -> list[FeatureInfo]:
    """Every served feature, by entity and table. Takes `target`, `profiles_dir` and `connection`."""
    with Project(project_dir, **project).open() as build:
        tables = sorted(build.served, key=lambda served: served.definition.entity)
        return [feature for served in tables for feature in _features(served)]


def find_feature(table: HistoryTable, name: str) -> Aggregate | Derived:
    features: list[Aggregate | Derived] = [*table.aggregates, *table.derived]
    return next(feature for feature in features if feature.name == name)


def describe(table: HistoryTable | PlainTable, name: str) -> tuple[str, int | None, str]:
    """A feature's definition in words, its window and its description."""
    if isinstance(table, PlainTable):
        return f"{name} of the newest row", table.ttl, table.descriptions.get(name, "")
    feature = find_feature(table, name)
    if isinstance(feature, Derived):
        return feature.expression.text, None, feature.description
    assert not callable(feature.aggregation)
    column = f"({feature.column.text})" if feature.column else ""
    where = f" where {feature.where.text}" if isinstance(feature.where, Expression) else ""
    return f"{feature.aggregation.name}{column}{where}", feature.window, feature.description


def greatest(served: ServedTable, column: str) -> int | None:
    """The greatest value in one of the latest model's columns of times."""
    latest = served.latest
    found = latest.warehouse.query(f"select max({latest.column(column)}) from {latest.sql} as t")
    time: int | None = found[0][0].as_py()
    return time


def _features(served: ServedTable) -> Iterator[FeatureInfo]:
    table = served.definition
    newest = greatest(served, "__f__newest")
    age = None if newest is None else (to_micros(datetime.now(UTC)) - newest) / 1e6
    for name, behind in table.served.items():
        definition, window, description = describe(table, behind)
        yield FeatureInfo(
            entity=table.entity,
            keys=table.keys,
            table=table.name,
            source=table.source,
            name=name,
            definition=definition,
            window=format_duration(window) if window else None,
            description=description,
            newest_event=None if newest is None else from_micros(newest),
            age_seconds=age,
        )
