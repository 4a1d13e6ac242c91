"""The timelines that a frame's keys have already, as whole columns."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..features import NEVER, Aggregate, Reads
from ..features.summaries import Bag
from ..online.history import HistoryEvaluator
from ..online.segments import IDS, TIMES, input_column
from ..values import FLOAT, INTEGER, ColumnType, cast_column, read_column
from .codes import is_present, joined
from .frame import Positions, unpacked
lazy from .events import Events  # which imports Numba


class Earlier:
    """Keys are numbered as they were asked for."""

    def __init__(self, found: Iterable[tuple[Positions, pa.Table]], keys: int) -> None:
        parts = list(found)
        self._keys, self._tables = keys, [table for _, table in parts]
        self._owners = np.concatenate([places for places, _ in parts] or [np.zeros(0, np.int64)])

    def __bool__(self) -> bool:
        return bool(self._tables)

    def by_key(self, name: str, default: int) -> Positions:
        values = np.full(self._keys, default)
        if self:
            values[self._owners] = self._values(name, INTEGER).fill_null(default).to_numpy()
        return values

    def owners(self, name: str) -> Positions:
        """The key of each item in a column of lists."""
        lengths = [pc.list_value_length(table[name]).fill_null(0).to_numpy() for table in self._tables]
        return np.repeat(self._owners, np.concatenate(lengths))

    def items(self, name: str, column_type: ColumnType) -> pa.Array:
        return joined(*(_typed(pc.list_flatten(table[name]), column_type) for table in self._tables))

    def stored_items(self, name: str) -> list[object]:
        """Of any type, as Python values."""
        columns = (unpacked(pc.list_flatten(table[name])) for table in self._tables)
        return [*(column if isinstance(column, list) else column.to_pylist()) for column in columns]

    def before(self, events: Events, evaluator: HistoryEvaluator) -> Events:
        """With each key's recent events."""
        ids = self.items(IDS, evaluator.id_type) if evaluator.table.event_id_column else None
        inputs = {id: self.items(input_column(id), kind) for id, kind in evaluator.input_types.items()}
        return events.after(self.owners(TIMES), self.items(TIMES, INTEGER).to_numpy(), ids, inputs)

    def summary_before(self, events: Events, evaluator: HistoryEvaluator, feature: Aggregate) -> Events:
        """With rows that stand for the older events of a lifetime feature."""
        aggregation, columns = evaluator.aggregations[feature.name], evaluator.columns_of_parts(feature)
        reads, is_bag = aggregation.reads, issubclass(aggregation.summary, Bag)
        if is_bag:
            owners, parts = self.owners(columns[0][0]), [self.items(*column) for column in columns]
        else:
            parts = [self._values(*column) for column in columns]
            owners, parts = self._owners[is_present(parts[0])], [p.filter(parts[0].is_valid()) for p in parts]

        times, ids, values, extra = np.full(len(owners), NEVER), None, parts[0], {}
        if reads in (Reads.TIME, Reads.ROW):
            times = parts[0].to_numpy()
            ids, values = parts[1:] or (None, values)
        elif is_bag or reads is Reads.MATCH:
            extra["weights"] = parts[-1].to_numpy()
        elif reads is Reads.NUMBER:
            assert feature.value_id
            floats = [cast_column(*read_column(part), FLOAT).fill_null(np.nan) for part in parts]
            extra = {"weights": parts[0].cast(pa.int64()).to_numpy(), "states": np.column_stack(floats)}
            kind = FLOAT if aggregation.result_type == FLOAT else aggregation.item_type
            values = floats[1] if kind == FLOAT else parts[1]
            own = cast_column(events.inputs[feature.value_id], evaluator.input_types[feature.value_id], kind)
            events = replace(events, inputs={feature.value_id: own})

        inputs = {feature.match_id: pa.array(np.ones(len(owners), np.int64))} if feature.match_id else {}
        inputs |= {feature.value_id: values} if feature.value_id else {}
        return events.after(owners, times, ids, inputs, **extra)

    def _values(self, name: str, column_type: ColumnType) -> pa.Array:
        return joined(*(_typed(table[name], column_type) for table in self._tables))


def _typed(column: pa.ChunkedArray, column_type: ColumnType) -> pa.Array:
    if column.type == column_type.arrow:
        return column.combine_chunks()
    return cast_column(*read_column(column), ColumnType(column_type.kind))
