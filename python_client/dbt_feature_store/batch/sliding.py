"""Runs one slot over all of a frame's events, by putting its values in a form that the kernels take."""

from collections.abc import Callable
from functools import cached_property, partial
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..aggregations import Fold, Reads
from ..streaming.slots import Slot
from ..values import FLOAT
from . import kernels
from .codes import codes_of, is_present
from .events import Events
from .frame import Column, Positions, to_arrow

_NO_INTEGER = np.iinfo(np.int64).min


class Slid(NamedTuple):
    column: Column  # in the frame's order; rows that are not events hold anything
    parts: list[pa.Array]  # of a lifetime slot: each key's last state


class _Operand(NamedTuple):
    values: NDArray[Any]
    decode: Callable[[NDArray[Any]], Column] = lambda values: values
    null: float = np.nan


class TooWide(Exception):
    """A sum may not fit in 64 bits."""


class Slider:
    def __init__(self, events: Events) -> None:
        if len(events) >= 2**32:
            raise ValueError("compute() takes fewer than 2**32 rows at once; give it the frame in parts")
        self._events = events
        self._rows, self._bounds, self._times = events.grouping
        self._longest = int(np.diff(self._bounds).max())
        self._places = self._rows.astype(np.uint32)
        self._making: dict[tuple[str, object], Lock] = {}
        self._shared: dict[tuple[str, object], Any] = {}

    def slide(self, slot: Slot) -> Slid:
        if slot.is_size:
            sizes = np.zeros(len(self._events), np.int64)
            kernels.window_sizes(self.window_starts(slot.feature.window), self._places, sizes)
            return Slid(sizes, [])
        return self._fold(slot) if isinstance(slot.state, Fold) else self._tally(slot)

    def window_starts(self, window: int | None) -> Any:
        if window is None:
            firsts = self._bounds[:-1].astype(np.uint32)
            return self._once("starts", None, partial(self._events.grouping.by_row, firsts))
        return self._once("starts", window, partial(kernels.window_starts, self._bounds, self._times, window))

    def _fold(self, slot: Slot) -> Slid:
        events, present, operand = self._events, self._present(slot.present_id), self._operand(slot)
        makes_floats = slot.aggregation.result == FLOAT
        out = np.empty(len(events), np.float64 if makes_floats else operand.values.dtype)
        empty = slot.empty if slot.empty is not None else np.nan if makes_floats else operand.null
        if len(self._rows) < len(events):
            out.fill(empty)
        totals = kernels.fold_kernel(slot.aggregation.name, operand.values.dtype.name)(
            *(self._bounds, self.window_starts(slot.feature.window), self._times),
            *(operand.values, self._ranks(slot), present, events.states),
            *(self._places, out, out.dtype.type(empty), self._longest if slot.feature.window else 0),
        )
        if slot.scale is not None:
            kernels.round_decimal_sums(out, slot.scale)
        parts = [] if slot.feature.window else self._fold_parts(slot, totals, present, operand)
        return Slid(out if makes_floats else operand.decode(out), parts)

    def _fold_parts(
        self, slot: Slot, totals: NDArray[Any], present: Any, operand: _Operand
    ) -> list[pa.Array]:
        is_empty = ~np.logical_or.reduceat(present, self._bounds[:-1])
        if slot.aggregation.reads is Reads.ROW:
            times = np.zeros(len(self._events), np.int64)
            times[self._rows] = self._times
            chosen = pa.array(totals[:, 1], mask=is_empty)
            return [array.take(chosen) for array in (pa.array(times), self._events.ids, self._input(slot))]
        if slot.aggregation.picks:
            return [to_arrow(operand.decode(np.where(is_empty, operand.null, totals)))]
        return [pa.array(part, mask=is_empty) for part in totals.reshape(len(is_empty), -1).T]

    def _tally(self, slot: Slot) -> Slid:
        codes, values = codes_of(self._input(slot), ordered=slot.aggregation.picks)
        codes = codes[self._rows]
        out, totals = np.full(len(self._events), -1), np.zeros(len(codes), np.int64)
        kernels.tally_kernel(slot.aggregation.name)(
            *(self._bounds, self.window_starts(slot.feature.window), codes, self._weights),
            *(
                np.zeros(len(values), np.int64),
                self._places,
                out,
                -1 if slot.empty is None else slot.empty,
                totals,
            ),
        )
        parts = []
        if not slot.feature.window:
            counted = np.flatnonzero(totals)
            offsets = np.searchsorted(counted, self._bounds)
            parts = [pa.LargeListArray.from_arrays(offsets, values.take(codes[counted]))]
            parts += [pa.LargeListArray.from_arrays(offsets, totals[counted])]
        return Slid(_taken(values, out) if slot.aggregation.picks else out, parts)

    def _input(self, slot: Slot) -> pa.Array:
        return self._events.inputs[slot.feature.value_id or ""]

    def _operand(self, slot: Slot) -> _Operand:
        reads = slot.aggregation.reads
        if reads in (Reads.ONE, Reads.TIME):
            return _Operand(self._weights if reads is Reads.ONE else self._times)
        array = self._input(slot)
        # A lifetime state names its event, so it needs the row.
        if reads is Reads.ROW and not (slot.feature.window and array.type == pa.float64()):
            return _Operand(self._rows, partial(_taken, array), -1)
        if array.type == pa.float64():
            return _Operand(self._numbers(slot))
        if reads is Reads.NUMBER:
            if pa.types.is_decimal(array.type):
                raise TooWide
            numbers = self._numbers(slot)
            if slot.result_type == FLOAT:
                return _Operand(numbers.astype(float))
            if np.add.reduceat(np.abs(numbers.astype(float)), self._bounds[:-1]).max() > 2**62:
                raise TooWide
            return _Operand(numbers)
        if array.type in (pa.int64(), pa.timestamp("us")) and self._numbers(slot).min() > _NO_INTEGER:
            return _Operand(
                self._numbers(slot), lambda v: pa.array(v, array.type, v == _NO_INTEGER), _NO_INTEGER
            )
        codes, values = codes_of(array, ordered=True)
        return _Operand(codes[self._rows], partial(_taken, values), -1)

    def _ranks(self, slot: Slot) -> Positions:
        """Numbers that order each key's events as `first` and `last` do."""
        if slot.aggregation.reads is not Reads.ROW or not slot.ties_by or not len(tied := self._tied):
            return self._times
        order = [np.searchsorted(self._bounds, tied, side="right"), self._times[tied]]
        for tie in slot.ties_by:
            array = self._events.ids if tie == "id" else self._input(slot)
            order.append(codes_of(array.take(self._rows[tied]), ordered=True)[0])
        ranks = np.arange(len(self._times))
        ranks[tied[np.lexsort(order[::-1])]] = tied
        return ranks

    @cached_property
    def _tied(self) -> Positions:
        same = self._times[1:] == self._times[:-1]
        return np.flatnonzero(np.append(same, False) | np.append(False, same))

    @cached_property
    def _weights(self) -> Positions:
        carried = self._events.weights
        if not len(carried):
            return np.ones(len(self._rows), np.int64)
        return np.concatenate([np.ones(len(self._events) - len(carried), np.int64), carried])[self._rows]

    def _present(self, id: str | None) -> Any:
        inputs = self._events.inputs
        if id is None or not inputs[id].null_count:
            return self._once("present", None, lambda: np.ones(len(self._rows), bool))
        return self._once("present", id, lambda: is_present(inputs[id])[self._rows])

    def _numbers(self, slot: Slot) -> Any:
        """The slot's input in the events' order, with NaN for a null float and 0 for any other null."""

        def gather() -> Any:
            array = self._input(slot)
            if array.type != pa.float64():
                array = array.cast(pa.int64()).fill_null(0)
            return array.to_numpy(zero_copy_only=False).take(self._rows)

        return self._once("numbers", slot.feature.value_id, gather)

    def _once(self, kind: str, key: object, make: Callable[[], Any]) -> Any:
        with self._making.setdefault((kind, key), Lock()):
            if (kind, key) not in self._shared:
                self._shared[kind, key] = make()
        return self._shared[kind, key]


def _taken(values: pa.Array, codes: Positions) -> Column:
    """The values that codes stand for; null for -1."""
    if values.type == pa.float64():
        return np.append(values.to_numpy(zero_copy_only=False), np.nan)[codes]
    return values.take(pa.array(codes, mask=codes < 0))
