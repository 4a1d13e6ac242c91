"""Lists what a project serves."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from os import PathLike
from typing import Any

from ..features import LIFETIME, Aggregate, Derived, HistoryTable, PlainTable, Window
from ..features.windows import Sliding
from ..online.history import HistoryEvaluator
from ..project import Project, TableModels
from ..values import from_micros, to_micros


@dataclass(frozen=True)
class FeatureInfo:
    """`window` is a plain table's ttl. `newest_event` is the table's, in the build, as naive UTC.

    `by_duckdb` says that the client leaves some of the feature's SQL to DuckDB, which is slower.
    """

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
    by_duckdb: bool


def list_features(project_dir: str | PathLike[str] = ".", **project: Any) -> list[FeatureInfo]:
    """Every served feature, by entity and table. Takes `target`, `profiles_dir` and `connection`."""
    with Project(project_dir, **project).open() as build:
        tables = sorted(build.models, key=lambda models: models.definition.entity)
        return [feature for models in tables for feature in _features(models)]


def find_feature(table: HistoryTable, name: str) -> Aggregate | Derived:
    features: list[Aggregate | Derived] = [*table.aggregates, *table.derived]
    return next(feature for feature in features if feature.name == name)


def describe(table: HistoryTable | PlainTable, name: str) -> tuple[str, Window, str]:
    """A feature's definition in words, its window and its description."""
    if isinstance(table, PlainTable):
        return (
            f"{name} of the newest row",
            Sliding(table.ttl) if table.ttl else LIFETIME,
            table.descriptions.get(name, ""),
        )
    feature = find_feature(table, name)
    if isinstance(feature, Derived):
        return feature.expression.text, LIFETIME, feature.description
    assert feature.aggregation
    column = f"({feature.column.text})" if feature.column else ""
    where = f" where {feature.where.text}" if feature.where else ""
    return f"{feature.aggregation.name}{column}{where}", feature.window, feature.description


def greatest(models: TableModels, column: str) -> int | None:
    """The greatest value in one of the latest model's columns of times."""
    latest = models.latest
    found = latest.warehouse.query(f"select max({latest.column(column)}) from {latest.sql} as t")
    time: int | None = found[0][0].as_py()
    return time


def _features(models: TableModels) -> Iterator[FeatureInfo]:
    table = models.definition
    newest = greatest(models, "__f__newest")
    age = None if newest is None else (to_micros(datetime.now(UTC)) - newest) / 1e6
    by_duckdb = _by_duckdb(table) if isinstance(table, HistoryTable) else set()
    for name, behind in table.outputs.items():
        definition, window, description = describe(table, behind)
        yield FeatureInfo(
            entity=table.entity,
            keys=table.keys,
            table=table.name,
            source=table.source,
            name=name,
            definition=definition,
            window=str(window) or None,
            description=description,
            newest_event=None if newest is None else from_micros(newest),
            age_seconds=age,
            by_duckdb=behind in by_duckdb,
        )


def _by_duckdb(table: HistoryTable) -> set[str]:
    evaluator = HistoryEvaluator(table, table.types)
    names = {f.name for f in table.aggregates if any(evaluator.inputs[id].is_by_duckdb for id in f.inputs)}
    return names | {name for name, bound in evaluator.derived.items() if bound.is_by_duckdb}
