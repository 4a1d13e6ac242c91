"""One dbt build, as the engine takes it up."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..features import NEVER, HistoryTable, PlainTable
from .completeness import check_complete
from .ids import Event, ids_among
from .manifest import Manifest
from .models import TableModels, find_models, list_name
from .warehouses import Warehouse

_READ = re.compile(r"__f__(?!definition_|evaluated_at|entity|timestamp)\w+")


@dataclass(frozen=True, eq=False)
class BuiltTable:
    """`state` has a row per key, with the columns of a `Segment`."""

    definition: HistoryTable | PlainTable
    state: pa.Table
    built_at: int = NEVER


class Build:
    """Usable only inside the `Project.open()` block that gave it."""

    def __init__(self, manifest: Manifest, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.models = find_models(manifest, warehouse)

    @cached_property
    def tables(self) -> list[BuiltTable]:
        return list(map(self._read, self.models))

    def ids_among(self, table: BuiltTable, events: list[Event]) -> set[Event]:
        """Which of these (key, event id) pairs the build has counted."""
        return ids_among(self.models[self.tables.index(table)], table.state, events)

    def _read(self, models: TableModels) -> BuiltTable:
        latest, definition = models.latest, models.definition
        names = [*definition.keys, *filter(_READ.fullmatch, map(str.lower, latest.types))]
        state = self.warehouse.query(f"select {', '.join(map(latest.column, names))} from {latest.sql} as t")
        state = state.rename_columns(names)
        check_complete(models, state)
        lists = {f"in_{id}": list_name(id) for id in definition.inputs}
        for name, given in (lists | {"ids": "ids"} if definition.event_id_column else lists).items():
            values, present = f"__f__{given}", f"__f__has_{given}"
            filled = _with_nulls(state[values], state[present])
            state = state.drop_columns([values, present]).append_column(f"__f__{name}", filled)
        built_at = pc.min(state["__f__built_at"]).as_py() or NEVER
        return BuiltTable(definition, state.drop_columns(["__f__built_at", "__f__key_count"]), built_at)


def _with_nulls(values: pa.ChunkedArray, present: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    """Not every warehouse keeps nulls in an array, so a latest model says where they belong."""
    is_present, items = pc.list_flatten(present), pc.list_flatten(values)
    if len(items) == len(is_present):
        return values
    flags = is_present.to_numpy()
    items = items.take(pa.array(np.cumsum(flags) - 1, mask=~flags)).combine_chunks()
    return pa.LargeListArray.from_arrays(np.append(0, np.cumsum(pc.list_value_length(present))), items)
