"""One dbt build, as the engine takes it up."""

import re
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from ..definitions import HistoryTable, PlainTable
from .held import Event, find_held
from .manifest import Manifest
from .served import ServedTable, find_served
from .warehouses import Warehouse

_STATE = re.compile(r"__f__(newest|rows|moment|times|created|ids|known_ids|known_at|in_\w+|state_\w+)")


@dataclass(frozen=True, eq=False)
class BuiltTable:
    """`state` has a row per key: the key columns, and the private columns of docs/latest-models.md."""

    definition: HistoryTable | PlainTable
    state: pa.Table


class Build:
    """Usable only inside the `Project.open()` block that gave it."""

    def __init__(self, manifest: Manifest, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.served = find_served(manifest, warehouse)

    @cached_property
    def tables(self) -> list[BuiltTable]:
        return [BuiltTable(served.definition, self._state(served)) for served in self.served]

    def held(self, table: BuiltTable, events: list[Event]) -> set[Event]:
        """Which of these (key, event id) pairs the build has counted."""
        served = next(served for served in self.served if served.definition.name == table.definition.name)
        return find_held(served, table.state, events)

    def _state(self, served: ServedTable) -> pa.Table:
        latest = served.latest
        private = [name.lower() for name in latest.types if _STATE.fullmatch(name.lower())]
        names = [*served.definition.keys, *private]
        state = self.warehouse.query(f"select {', '.join(map(latest.column, names))} from {latest.sql} as t")
        return state.rename_columns(names)
