"""Runs one slot over all of a frame's events, by putting its values in a form that the kernels take."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..aggregations import Fold, Reads
from ..definitions.tables import FOREVER
from ..streaming.slots import Slot
from ..values import FLOAT, INTEGER
from . import kernels
from .events import Events, codes_of, is_present
from .frame import Column, Positions

_NO_INTEGER = np.iinfo(np.int64).min


class Slid(NamedTuple):
    column: Column  # in the frame's order; rows that are not events hold anything
    parts: list[pa.Array]  # of a lifetime slot: each key's last state


class _Operand(NamedTuple):
    values: NDArray[Any]
    decode: Callable[[NDArray[Any]], Column] = lambda values: values
    null: float = np.nan


class Slider:
    def __init__(self, events: Events, length: int) -> None:
        self._events = events
        self._length = length
        self._longest = int(np.diff(events.bounds).max())
        # Threads may make an entry twice, which does no harm.
        self._shared: dict[tuple[str, object], Any] = {}

    def fits(self, slot: Slot) -> bool:
        """Whether 64 bits hold the slot's integers."""
        if slot.aggregation.reads is not Reads.NUMBER or slot.value_type != INTEGER:
            return True
        extremes = pc.min_max(self._events.inputs[slot.feature.value_id or ""]).as_py().values()
        return all(abs(int(extreme or 0)) * self._longest < 2**63 for extreme in extremes)

    def prepare(self, slot: Slot) -> None:
        """Do beforehand the work that slots share."""
        self._starts(slot.feature.window)
        self._present(slot.present_id)

    def slide(self, slot: Slot) -> Slid:
        return self._fold(slot) if isinstance(slot.state, Fold) else self._tally(slot)

    def _fold(self, slot: Slot) -> Slid:
        events, present, operand = self._events, self._present(slot.present_id), self._operand(slot)
        makes_floats = slot.aggregation.result == FLOAT
        out = np.empty(self._length, np.float64 if makes_floats else operand.values.dtype)
        empty = slot.empty if slot.empty is not None else np.nan if makes_floats else operand.null
        if len(events.rows) < self._length:
            out.fill(empty)
        totals = kernels.fold_kernel(slot.aggregation.name, operand.values.dtype.name)(
            *(events.bounds, self._starts(slot.feature.window), events.times),
            *(operand.values, self._ranks(slot), present, events.rows, out, out.dtype.type(empty)),
            self._longest if slot.feature.window else 0,
        )
        parts = [] if slot.feature.window else self._fold_parts(slot, totals, present, operand)
        return Slid(out if makes_floats else operand.decode(out), parts)

    def _fold_parts(
        self, slot: Slot, totals: NDArray[Any], present: Any, operand: _Operand
    ) -> list[pa.Array]:
        events = self._events
        is_empty = ~np.logical_or.reduceat(present, events.bounds[:-1])
        if slot.aggregation.reads is Reads.ROW:
            chosen = pa.array(totals[:, 1], mask=is_empty)
            id_column = events.program.table.event_id_column
            ids = events.columns[id_column].take(chosen) if id_column else pa.nulls(len(chosen))
            times = np.zeros(self._length, np.int64)
            times[events.rows] = events.times
            return [
                pa.array(times).take(chosen),
                ids,
                events.inputs[slot.feature.value_id or ""].take(chosen),
            ]
        if slot.aggregation.picks:
            return [pa.array(operand.decode(np.where(is_empty, operand.null, totals)), from_pandas=True)]
        return [pa.array(part, mask=is_empty) for part in totals.reshape(len(is_empty), -1).T]

    def _tally(self, slot: Slot) -> Slid:
        events = self._events
        codes, values = codes_of(events.inputs[slot.feature.value_id or ""], ordered=slot.aggregation.picks)
        codes = codes[events.rows]
        out, totals = np.full(self._length, -1), np.zeros(len(codes), np.int64)
        kernels.tally_kernel(slot.aggregation.name)(
            *(events.bounds, self._starts(slot.feature.window), codes, np.zeros(len(values), np.int64)),
            *(events.rows, out, -1 if slot.empty is None else int(slot.empty), totals),
        )
        parts = []
        if not slot.feature.window:
            counted = np.flatnonzero(totals)
            offsets = np.searchsorted(counted, events.bounds)
            parts = [pa.LargeListArray.from_arrays(offsets, values.take(codes[counted]))]
            parts += [pa.LargeListArray.from_arrays(offsets, totals[counted])]
        return Slid(_taken(values, out) if slot.aggregation.picks else out, parts)

    def _operand(self, slot: Slot) -> _Operand:
        events, reads = self._events, slot.aggregation.reads
        if reads in (Reads.ONE, Reads.TIME):
            return _Operand(self._ones if reads is Reads.ONE else events.times)
        id = slot.feature.value_id or ""
        array = events.inputs[id]
        if reads is Reads.ROW:
            return _Operand(events.rows, lambda rows: _taken(array, rows), -1)
        if array.type == pa.float64():
            return _Operand(self._numbers(id))
        if reads is Reads.NUMBER:
            return _Operand(
                self._numbers(id).astype(float) if slot.result_type == FLOAT else self._numbers(id)
            )
        if array.type in (pa.int64(), pa.timestamp("us")) and self._numbers(id).min() > _NO_INTEGER:
            return _Operand(
                self._numbers(id), lambda v: pa.array(v, array.type, v == _NO_INTEGER), _NO_INTEGER
            )
        codes, values = codes_of(array, ordered=True)
        return _Operand(codes[events.rows], lambda codes: _taken(values, codes), -1)

    def _ranks(self, slot: Slot) -> Positions:
        """Numbers that order each key's events as `first` and `last` do."""
        events = self._events
        if slot.aggregation.reads is not Reads.ROW or not slot.ties_by or not len(self._tied):
            return events.times
        id_column, rows = events.program.table.event_id_column or "", events.rows[self._tied]
        order = [np.searchsorted(events.bounds, self._tied, side="right"), events.times[self._tied]]
        for tie in slot.ties_by:
            array = events.columns[id_column] if tie == "id" else events.inputs[slot.feature.value_id or ""]
            order.append(codes_of(array.take(rows), ordered=True)[0])
        ranks = np.arange(len(events.times))
        ranks[self._tied[np.lexsort(order[::-1])]] = self._tied
        return ranks

    @cached_property
    def _tied(self) -> Positions:
        same = self._events.times[1:] == self._events.times[:-1]
        return np.flatnonzero(np.append(same, False) | np.append(False, same))

    @cached_property
    def _ones(self) -> Positions:
        return np.ones(len(self._events.rows), np.int64)

    def _starts(self, window: int | None) -> Any:
        events = self._events
        return self._once(
            "starts", window, lambda: kernels.window_starts(events.bounds, events.times, window or FOREVER)
        )

    def _present(self, id: str | None) -> Any:
        events = self._events
        if id is None or not events.inputs[id].null_count:
            return self._once("present", None, lambda: np.ones(len(events.rows), bool))
        return self._once("present", id, lambda: is_present(events.inputs[id])[events.rows])

    def _numbers(self, id: str) -> Any:
        """The input's values in the events' order, with 0 for null."""

        def gather() -> NDArray[Any]:
            array = self._events.inputs[id]
            array = array if array.type == pa.float64() else array.cast(pa.int64())
            return (array.fill_null(0) if array.null_count else array).to_numpy()[self._events.rows]  # type: ignore[no-any-return]

        return self._once("numbers", id, gather)

    def _once(self, kind: str, key: object, make: Callable[[], Any]) -> Any:
        if (kind, key) not in self._shared:
            self._shared[kind, key] = make()
        return self._shared[kind, key]


def _taken(values: pa.Array, codes: Positions) -> Column:
    """The values that codes stand for; null for -1."""
    if values.type == pa.float64():
        return np.append(values.to_numpy(zero_copy_only=False), np.nan)[codes]
    return values.take(pa.array(codes, mask=codes < 0))
