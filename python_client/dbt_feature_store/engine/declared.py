"""The tables of the features that are registered in Python. Each covers earlier events too, or has gaps."""

from collections.abc import Sequence
from functools import partial

from ..errors import StoreError
from ..features import Feature
from ..offline import Store, events_stream
from ..online import Clock, LiveTable
from ..values import UNKNOWN, ColumnType
from .recovery import Recovered, recover
from .registry import Registry
from .witnesses import gaps_beside


class Declared:
    """With a store an entity has one table. Without one, features registered late have their own."""

    def __init__(self, registry: Registry, store: Store | None, clock: Clock) -> None:
        self.registry, self._store, self._clock = registry, store, clock
        self.tables: list[LiveTable] = []
        self._recovered: dict[str, Recovered] = {}  # by entity

    def load(self, dbt_tables: Sequence[LiveTable], anew: bool = False) -> None:
        """Make tables for the features that are in none; or `anew`, for all."""
        known = {
            (table.definition.entity, name) for table in self.tables for name in table.definition.outputs
        }
        stream = events_stream(dbt_tables[0].definition.source if dbt_tables else None)
        for entity, features in list(self.registry.features.items()):
            if anew or any((entity, name) not in known for name in features):
                try:
                    self._load(entity, features, stream, dbt_tables)
                except StoreError:
                    self._forget_new_features(entity, known)
                    raise
        self.find_gaps(dbt_tables)

    def _load(
        self, entity: str, features: dict[str, Feature], stream: str, dbt_tables: Sequence[LiveTable]
    ) -> None:
        others = [table for table in self.tables if table.definition.entity != entity]
        if self._store:
            definition = self.registry.table(features.values())
            self._recovered[entity] = self._store.read(partial(recover, definition, stream, self._clock))
            self.tables, added = others, self._recovered[entity].table
        else:
            self.tables = [table for table in self.tables if table in others or not table.is_empty]
            known = {*table.definition.outputs for table in self.tables if table not in others}
            added = LiveTable.of(self.registry.table(f for f in features.values() if f.name not in known), {})
            if not dbt_tables:
                added.gaps = gaps_beside(added, [table for table in self.tables if not table.gaps])
        added.adopt(added.evaluator.with_types(_key_types(added, [*dbt_tables, *self.tables])))
        self.tables.append(added)
        self.tables.sort(key=lambda table: list(self.registry.features).index(table.definition.entity))

    def _forget_new_features(self, entity: str, known: set[tuple[str, str]]) -> None:
        """An engine that was working goes on without the features that the stored events do not fit."""
        if known:
            features = self.registry.features[entity]
            self.registry.features[entity] = {
                name: f for name, f in features.items() if (entity, name) in known
            }
            if not self.registry.features[entity]:
                del self.registry.features[entity]

    def find_gaps(self, dbt_tables: Sequence[LiveTable]) -> None:
        """After a new build, or a `compute()` that may have filled some."""
        for table in self.tables:
            if dbt_tables:
                table.gaps = gaps_beside(table, dbt_tables)
            elif not self._store and any(gap.witness is None for gap in table.gaps):
                table.gaps = (
                    gaps_beside(table, [other for other in self.tables if not other.gaps]) and table.gaps
                )

    def is_behind(self) -> bool:
        """Whether another engine has written since the tables were read."""
        assert self._store
        return self._store.read(
            lambda contents: any(contents.end(r.stream) != r.end for r in self._recovered.values())
        )

    def save_snapshots(self, closing: bool = False) -> None:
        assert self._store
        for recovered in self._recovered.values():
            end = self._store.read(lambda contents: contents.end(recovered.stream))  # noqa: B023
            if recovered.is_due(end, closing):
                self._store.add({}, {recovered.snapshot_name: recovered.snapshot(end)})


def _key_types(table: LiveTable, others: Sequence[LiveTable]) -> dict[str, ColumnType]:
    """A key has the type that it has in the tables before, unless this one has found its own."""
    unknown = [name for name in table.definition.keys if table.evaluator.types[name] == UNKNOWN]
    return {
        name: ColumnType(o.evaluator.types[name].kind)
        for o in others
        for name in unknown
        if name in o.definition.keys
    }
