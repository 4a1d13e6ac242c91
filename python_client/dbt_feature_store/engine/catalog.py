"""An engine's tables, by the entity that they describe and by the source that feeds them."""

from collections.abc import Iterable

from ..online import LiveTable
from .entities import EntityTables
from .sources import Source


class Catalog:
    def __init__(self, tables: Iterable[LiveTable] = ()) -> None:
        self.tables = list(tables)
        self.entities = {
            name: EntityTables(name, [table for table in self.tables if table.definition.entity == name])
            for name in dict.fromkeys(table.definition.entity for table in self.tables)
        }
        self.dbt_sources = list(
            dict.fromkeys(filter(None, (table.definition.source for table in self.tables)))
        )
        self._sources: dict[str | None, Source] = {}
        if len(self.dbt_sources) <= 1:  # tables declared in Python then take the same rows
            name = next(iter(self.dbt_sources), None)
            self._sources[None] = self._sources[name] = Source(name, self.tables, self.entities)
        elif not all(table.definition.in_dbt for table in self.tables):
            raise ValueError("features registered in Python need a project with one source of events")
        for name in self.dbt_sources:
            own = [table for table in self.tables if table.definition.source == name]
            self._sources.setdefault(name, Source(name, own, self.entities))

    def source(self, name: str | None) -> Source:
        if name in self._sources:
            return self._sources[name]
        if not self.dbt_sources:
            raise ValueError(f"source={name!r} is for engines that serve a dbt project; leave it out")
        problem = "this engine has several sources" if name is None else f"source {name!r} is unknown"
        raise ValueError(f"{problem}; pass source= one of {', '.join(self.dbt_sources)}")

    def entity(self, name: str) -> EntityTables:
        if name not in self.entities:
            known = f"use one of {', '.join(self.entities)}" if self.entities else "register a feature first"
            raise ValueError(f"entity {name!r} is unknown; {known}")
        return self.entities[name]
