"""Runs one feature over all of a frame's events, by putting its values in a form that the kernels take."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..features import Aggregate, Aggregation, Reads, Window
from ..online.history import HistoryEvaluator
from ..values import FLOAT, Kind, cast_column
from . import kernels
from .codes import codes_of, is_present, ordered_codes
from .computed import OnlyByRow
from .events import Events
from .folds import FOLDS, TALLIES, fold_kernel, tally_kernel
from .frame import Column, Positions, to_arrow

_NO_INTEGER = np.iinfo(np.int64).min


class Slid(NamedTuple):
    column: Column  # in the frame's order; rows that are not events hold anything
    parts: list[pa.Array]  # of a lifetime feature: each key's summary of its older events


class _Operand(NamedTuple):
    values: NDArray[Any]
    decode: Callable[[NDArray[Any]], Column] = lambda values: values
    null: float = np.nan
    places: int | None = None  # of decimals, which are summed as whole numbers


class Slider:
    """A key's events before its time in `kept_from` are its older ones."""

    def __init__(self, events: Events, evaluator: HistoryEvaluator, kept_from: Positions) -> None:
        if len(events) >= 2**32:
            raise ValueError("compute() takes fewer than 2**32 rows at once; give it the frame in parts")
        self._events, self._evaluator = events, evaluator
        self._rows, self._bounds, self._times = events.grouping
        self.cuts: Positions = kernels.first_from(self._bounds, self._times, kept_from)
        self._longest = int(np.diff(self._bounds).max())
        self._places = self._rows.astype(np.uint32)
        self._making: dict[tuple[str, object], Lock] = {}
        self._shared: dict[tuple[str, object], Any] = {}

    def slide(self, feature: Aggregate) -> Slid:
        aggregation = self._evaluator.aggregations[feature.name]
        if aggregation.name == "count" and not feature.where and not feature.window.is_lifetime:
            sizes = np.zeros(len(self._events), np.int64)
            kernels.window_sizes(self.window_starts(feature.window), self._places, sizes)
            return Slid(sizes, [])
        if aggregation.name not in FOLDS | TALLIES or aggregation.item_type.kind is Kind.OTHER:
            raise OnlyByRow
        return (self._fold if aggregation.name in FOLDS else self._tally)(feature, aggregation)

    def window_starts(self, window: Window) -> Any:
        def find() -> Any:
            since, until = window.edges(self._times)
            if until is not self._times:  # the kernels end each window at its row
                raise OnlyByRow
            if window.is_lifetime:
                return self._events.grouping.by_row(self._bounds[:-1].astype(np.uint32))
            return kernels.window_starts(self._bounds, self._times, since)

        return self._once("starts", window, find)

    def _fold(self, feature: Aggregate, aggregation: Aggregation) -> Slid:
        events, operand, is_lifetime = (
            self._events,
            self._operand(feature, aggregation),
            feature.window.is_lifetime,
        )
        present = self._present(feature.value_id if aggregation.reads.skips_nulls else feature.match_id)
        makes_floats = aggregation.result_type == FLOAT and aggregation.reads is not Reads.ROW
        out = np.empty(len(events), np.float64 if makes_floats else operand.values.dtype)
        empty = (
            aggregation.empty if aggregation.empty is not None else np.nan if makes_floats else operand.null
        )
        if len(self._rows) < len(events):
            out.fill(empty)
        totals = fold_kernel(aggregation.name, operand.values.dtype.name)(
            *(self._bounds, self.window_starts(feature.window), self.cuts, self._times),
            *(operand.values, self._ranks(feature, aggregation), present, events.states),
            *(self._places, out, out.dtype.type(empty), 0 if is_lifetime else self._longest),
        )
        parts = self._fold_parts(feature, aggregation, totals, present, operand) if is_lifetime else []
        return Slid(out if makes_floats else operand.decode(out), parts)

    def _fold_parts(
        self, feature: Aggregate, aggregation: Aggregation, totals: Any, present: Any, operand: _Operand
    ) -> list[pa.Array]:
        counted = present * self._weights if len(self._events.weights) else present
        edges = np.column_stack([self._bounds[:-1], self.cuts]).ravel()
        counts = np.add.reduceat(counted, edges, dtype=np.int64)[::2] * (self.cuts > self._bounds[:-1])
        is_empty = counts == 0
        if aggregation.reads is Reads.ROW:
            times = np.zeros(len(self._events), np.int64)
            times[self._rows] = self._times
            chosen = pa.array(totals[:, 1], mask=is_empty)
            return [array.take(chosen) for array in (pa.array(times), self._events.ids, self._input(feature))]
        if aggregation.reads is Reads.VALUE:
            return [to_arrow(operand.decode(np.where(is_empty, operand.null, totals)))]
        parts = [pa.array(part, mask=is_empty) for part in totals.reshape(len(counts), -1).T]
        if operand.places is not None:
            parts = [parts[0].cast(pa.decimal128(38, 0)).view(pa.decimal128(38, operand.places))]
        return [pa.array(counts, mask=is_empty), *parts] if aggregation.name == "sum" else parts

    def _tally(self, feature: Aggregate, aggregation: Aggregation) -> Slid:
        array, picks = self._input(feature), not aggregation.gives
        codes, values = ordered_codes(array, aggregation.item_type.labels) if picks else codes_of(array)
        codes, out = codes[self._rows], np.full(len(self._events), -1)
        tally_kernel(aggregation.name)(
            *(self._bounds, self.window_starts(feature.window), codes, self._weights),
            *(np.zeros(len(values), np.int64), self._places, out, -1 if picks else aggregation.empty),
        )
        parts = self._tally_parts(codes, values) if feature.window.is_lifetime else []
        return Slid(_taken(values, out) if picks else out, parts)

    def _tally_parts(self, codes: Positions, values: pa.Array) -> list[pa.Array]:
        owners, size = self._events.grouping.owners, max(len(values), 1)
        older = (codes >= 0) & (np.arange(len(codes)) < self.cuts[owners])
        pairs, of_row = np.unique(owners[older] * size + codes[older], return_inverse=True)
        counts = np.bincount(of_row, self._weights[older], len(pairs)).astype(np.int64)
        offsets = np.searchsorted(pairs, np.arange(len(self._bounds)) * size)
        return [pa.LargeListArray.from_arrays(offsets, part) for part in (values.take(pairs % size), counts)]

    def _input(self, feature: Aggregate) -> pa.Array:
        return self._events.inputs[feature.value_id or ""]

    def _operand(self, feature: Aggregate, aggregation: Aggregation) -> _Operand:
        if not aggregation.reads.takes_column:
            return _Operand(self._weights if aggregation.reads is Reads.MATCH else self._times)
        array = self._input(feature)
        # A lifetime summary names its event, so it needs the row.
        if aggregation.reads is Reads.ROW and (feature.window.is_lifetime or array.type != pa.float64()):
            return _Operand(self._rows, partial(_taken, array), -1)
        if array.type == pa.float64():
            return _Operand(self._numbers(feature))
        if aggregation.reads is Reads.NUMBER:
            return self._summand(feature, aggregation)
        if array.type in (pa.int64(), pa.timestamp("us")) and self._numbers(feature).min() > _NO_INTEGER:
            return _Operand(
                self._numbers(feature), lambda v: pa.array(v, array.type, v == _NO_INTEGER), _NO_INTEGER
            )
        codes, values = ordered_codes(array, aggregation.item_type.labels)
        return _Operand(codes[self._rows], partial(_taken, values), -1)

    def _summand(self, feature: Aggregate, aggregation: Aggregation) -> _Operand:
        array, kind = self._input(feature), aggregation.item_type
        if kind.kind is Kind.DURATION or (kind.kind is Kind.INTEGER and pa.types.is_decimal(array.type)):
            raise OnlyByRow
        if aggregation.result_type == FLOAT:
            floats = cast_column(array, self._evaluator.input_types[feature.value_id or ""], FLOAT)
            return _Operand(floats.to_numpy(zero_copy_only=False).take(self._rows))
        if kind.kind is not Kind.DECIMAL:
            return _Operand(self._fitting(self._numbers(feature), 2**62))
        for places in (2, 4, 6, 9):
            with suppress(pa.ArrowInvalid):
                whole = array.cast(pa.decimal128(38, places)).view(pa.decimal128(38, 0)).cast(pa.int64())
                numbers = self._fitting(whole.fill_null(0).to_numpy().take(self._rows), 2**53)
                return _Operand(numbers, partial(_divided, places), places=places)
        raise OnlyByRow

    def _fitting(self, numbers: Positions, limit: int) -> Positions:
        if np.add.reduceat(np.abs(numbers.astype(float)), self._bounds[:-1]).max() > limit:
            raise OnlyByRow
        return numbers

    def _ranks(self, feature: Aggregate, aggregation: Aggregation) -> Positions:
        """Numbers that order each key's events as `first` and `last` do."""
        table = self._evaluator.table
        if aggregation.reads is not Reads.ROW or not (table.event_id_column or table.in_dbt):
            return self._times
        if not len(tied := self._tied):
            return self._times
        order = [np.searchsorted(self._bounds, tied, side="right"), self._times[tied]]
        for array in (self._events.ids, *([self._input(feature)] if table.in_dbt else [])):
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
        older = self._events.weights
        if not len(older):
            return np.ones(len(self._rows), np.int64)
        return np.concatenate([np.ones(len(self._events) - len(older), np.int64), older])[self._rows]

    def _present(self, id: str | None) -> Any:
        inputs = self._events.inputs
        if id is None or not inputs[id].null_count:
            return self._once("present", None, lambda: np.ones(len(self._rows), bool))
        return self._once("present", id, lambda: is_present(inputs[id])[self._rows])

    def _numbers(self, feature: Aggregate) -> Any:
        """The feature's input in the events' order, with NaN for a null float and 0 for any other null."""

        def gather() -> Any:
            array = self._input(feature)
            if array.type != pa.float64():
                array = array.cast(pa.int64()).fill_null(0)
            return array.to_numpy(zero_copy_only=False).take(self._rows)

        return self._once("numbers", feature.value_id, gather)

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


def _divided(places: int, whole: NDArray[Any]) -> Column:
    """Both are exact as floats, so this gives the float nearest to the decimal."""
    return whole / 10.0**places
