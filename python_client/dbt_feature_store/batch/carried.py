"""Keys' present states, as earlier events that the compiled code can go on from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..aggregations import Fold, Reads
from ..streaming import NEVER, LiveTable
from ..streaming.history import HistoryProgram
from ..streaming.parsing import Key
from ..streaming.segments import IDS, KNOWN_AT, KNOWN_IDS, NEWEST, TIMES, input_column
from ..streaming.slots import Slot
from ..values import FLOAT, INTEGER, ColumnType, cast_column, read_column
from .codes import is_present, joined
from .events import Events
from .frame import Positions


class Carried:
    """The keys are numbered as in the events that the methods are given."""

    def __init__(self, table: LiveTable, keys: Sequence[Key], program: HistoryProgram) -> None:
        self._program = program
        places, self._tables = zip(*table.states_of(keys), strict=True)
        self._owners = np.concatenate(places)

    def before_ids(self, events: Events) -> Events:
        """With the ids that the keys remember, and then each key's newest time."""
        owners, times = self._lists((KNOWN_AT, TIMES), INTEGER)
        _, ids = self._lists((KNOWN_IDS, IDS), self._program.id_type)
        times = joined(times, self._values(NEWEST, INTEGER)).to_numpy()
        ids = joined(ids, pa.nulls(len(self._owners)))
        return events.after(np.concatenate([owners, self._owners]), times, ids, {})

    def before_windows(self, events: Events) -> Events:
        program = self._program
        owners, times = self._lists((TIMES,), INTEGER)
        ids = self._lists((IDS,), program.id_type)[1] if program.table.event_id_column else None
        kept = program.table.kept_inputs
        inputs = {id: self._lists((input_column(id),), program.input_types[id])[1] for id in kept}
        return events.after(owners, times.to_numpy(), ids, inputs)

    def before_lifetime(self, slot: Slot, events: Events) -> Events:
        """With events that leave this slot in the state that it has."""
        columns, reads = slot.state_columns(self._program.id_type), slot.aggregation.reads
        if isinstance(slot.state, Fold):
            parts = [self._values(*column) for column in columns]
            owners, parts = self._owners[is_present(parts[0])], [p.filter(parts[0].is_valid()) for p in parts]
        else:
            (owners, values), (_, counts) = (self._lists((name,), kind) for name, kind in columns)
            parts = [values, counts]

        times, ids, values, extra = np.full(len(owners), NEVER), None, parts[0], {}
        if reads in (Reads.TIME, Reads.ROW):
            times = parts[0].to_numpy()
            ids, values = parts[1:] or (None, values)
        elif reads is Reads.ONE or not slot.folds:
            extra["weights"] = parts[-1].to_numpy()
        elif len(parts) > 1:
            extra["states"] = np.column_stack([part.to_numpy() for part in parts])

        inputs, feature = {}, slot.feature
        if feature.match_id:
            inputs[feature.match_id] = pa.array(np.ones(len(owners), np.int64))
        if feature.value_id:
            inputs[feature.value_id] = values
            if reads is Reads.NUMBER:
                own = cast_column(events.inputs[feature.value_id], slot.value_type, slot.result_type)
                events = replace(events, inputs={feature.value_id: own})
        return events.after(owners, times, ids, inputs, **extra)

    def _values(self, name: str, column_type: ColumnType) -> pa.Array:
        return joined(*(_typed(table[name], column_type) for table in self._tables))

    def _lists(self, names: Sequence[str], column_type: ColumnType) -> tuple[Positions, pa.Array]:
        """The items in the first of these columns that exists, and the key that each belongs to."""
        columns = [
            table[next(name for name in names if name in table.column_names)] for table in self._tables
        ]
        lengths = np.concatenate([pc.list_value_length(column).fill_null(0).to_numpy() for column in columns])
        items = (_typed(pc.list_flatten(column), column_type) for column in columns)
        return np.repeat(self._owners, lengths), joined(*items)


def _typed(column: pa.ChunkedArray, column_type: ColumnType) -> pa.Array:
    if column.type == pa.float64() and column_type == FLOAT:
        return column.combine_chunks()  # a sum may be NaN, which is not the same as a sum of nothing
    return cast_column(*read_column(column), ColumnType(column_type.kind))
