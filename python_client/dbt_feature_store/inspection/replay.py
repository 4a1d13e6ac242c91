"""One feature table in an engine of its own."""

from dataclasses import replace
from datetime import datetime
from typing import Any

import pyarrow as pa

from ..engine import FeatureEngine
from ..features import HistoryTable, PlainTable
from ..project import BuiltTable
from .rows import Key, Row


class Replay:
    """Gives every feature under its own name, listed or not. Without `state`, it starts empty."""

    def __init__(self, table: HistoryTable | PlainTable, state: pa.Table | None = None) -> None:
        self._table = table = replace(table, outputs={name: name for name in feature_names(table)})
        start = table if state is None else BuiltTable(table, state)
        self._engine = FeatureEngine.from_tables([start], max_future="36500d")

    def add(self, row: Row) -> None:
        self._engine.update(row)

    def at(self, key: Key, moment: datetime) -> dict[str, Any]:
        parts = dict(zip(self._table.keys, key, strict=True))
        return self._engine.get_online_features_many(self._table.entity, [parts], moment)[0]


def feature_names(table: HistoryTable | PlainTable) -> list[str]:
    if isinstance(table, PlainTable):
        return list(table.values)
    return [feature.name for features in (table.aggregates, table.derived) for feature in features]
