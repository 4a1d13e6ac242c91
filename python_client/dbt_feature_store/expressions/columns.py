"""Evaluates a term over whole Arrow columns.

Each step is told which rows need it. It may give anything on the others, but must not fail on them.
"""

from collections.abc import Mapping
from itertools import repeat
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..values import ColumnType, Kind, map_distinct, roomy, to_array, to_list
from .terms import Apply, Case, Coalesce, Constant, Input, Logic, Term

type Data = Any  # an array, or a scalar that stands for a constant one


class ColumnEvaluator:
    def __init__(self, columns: Mapping[str, pa.Array], length: int) -> None:
        self._columns = columns
        self._length = length

    def evaluate(self, term: Term) -> pa.Array:
        result = self._array(term, pc.is_null(pa.nulls(self._length)))
        return (
            result if term.type.precision is None or term.type.arrow is None else result.cast(term.type.arrow)
        )

    def _array(self, term: Term, needed: pa.Array) -> pa.Array:
        data = self._data(term, needed)
        return pa.repeat(data, self._length) if isinstance(data, pa.Scalar) else data

    def _data(self, term: Term, needed: pa.Array) -> Data:
        match term:
            case Input():
                column = self._columns[term.name]
                return _scalar(None, term.type) if pa.types.is_null(column.type) else column
            case Constant():
                return _scalar(term.value, term.type)
            case Apply():
                return self._apply(term, needed)
            case Logic():
                return self._logic(term, needed)
            case Case():
                return self._case(term, needed)
            case Coalesce():
                return self._coalesce(term, needed)
        raise TypeError(term)

    def _logic(self, term: Logic, needed: pa.Array) -> Data:
        combine = pc.or_kleene if term.decisive else pc.and_kleene
        result = self._array(term.args[0], needed)
        for arg in term.args[1:]:
            unsettled = _filled(pc.invert(result) if term.decisive else result, True)
            result = combine(result, self._array(arg, pc.and_(needed, unsettled)))
        return result

    def _case(self, term: Case, needed: pa.Array) -> Data:
        branches = []
        for condition, value in term.branches:
            chosen = _filled(self._array(condition, needed), False)
            branches.append((chosen, self._data(value, pc.and_(needed, chosen))))
            needed = pc.and_not(needed, chosen)
        result = self._data(term.default, needed)
        for chosen, data in reversed(branches):
            result = pc.if_else(chosen, *_alike(data, result))
        return result

    def _coalesce(self, term: Coalesce, needed: pa.Array) -> Data:
        result = self._array(term.args[0], needed)
        for arg in term.args[1:]:
            if result.null_count:
                fallback = self._data(arg, pc.and_(needed, result.is_null()))
                result = pc.if_else(result.is_valid(), *_alike(result, fallback))
        return result

    def _apply(self, term: Apply, needed: pa.Array) -> Data:
        args = []
        for arg in term.args:
            args.append(data := self._data(arg, needed))
            if not term.takes_nulls and (isinstance(data, pa.Scalar) or data.null_count):
                needed = pc.and_(needed, pc.is_valid(data))
        result = _by_kernel(term, args) if needed.true_count else _scalar(None, term.type)
        if result is None:
            result = _on_needed_rows(term, args, needed)
        return result if term.on_null is None else _filled(result, term.on_null)


def _by_kernel(term: Apply, args: list[Data]) -> Data | None:
    if term.kernel is None or all(isinstance(data, pa.Scalar) for data in args):
        return None
    if any(
        a.kind is Kind.INTEGER and data.type != pa.int64() for a, data in zip(term.args, args, strict=True)
    ):
        return None  # wider than 64 bits
    try:
        return term.kernel(*args)
    except ValueError, pa.ArrowException:
        return None  # the row code decides whether it is an error


def _on_needed_rows(term: Apply, args: list[Data], needed: pa.Array) -> pa.Array:
    count = needed.true_count
    if count == len(needed):
        return _by_rows(term, args, count)
    args = [data if isinstance(data, pa.Scalar) else data.filter(needed) for data in args]
    result = _by_kernel(term, args)
    if result is None:
        result = _by_rows(term, args, count)
    positions = pc.cumulative_sum(needed.cast(pa.int64()), start=-1)
    return result.take(pc.if_else(needed, positions, None))


def _by_rows(term: Apply, args: list[Data], length: int) -> pa.Array:
    if term.kernel and term.is_kernel_final:
        result = term.kernel(*args)
        return result if len(result) == length else pa.repeat(result[0], length)  # of constants alone
    function = term.call
    varying = [index for index, data in enumerate(args) if isinstance(data, pa.Array)]
    fixed = [
        None if index in varying else to_list(pa.repeat(data, 1), term.args[index].type)[0]
        for index, data in enumerate(args)
    ]
    if len(varying) == 1 and not term.takes_nulls:
        (at,) = varying
        before, after = fixed[:at], fixed[at + 1 :]
        return map_distinct(args[at], lambda x: function(*before, x, *after), term.args[at].type, term.type)
    lists = [
        to_list(data, term.args[index].type) if index in varying else repeat(fixed[index], length)
        for index, data in enumerate(args)
    ]
    return to_array(list(map(function, *lists, strict=False)), term.type)


def _scalar(value: object, column_type: ColumnType) -> pa.Scalar:
    return roomy(to_array([value], column_type))[0]


def _filled(booleans: Data, value: bool) -> Data:
    if isinstance(booleans, pa.Array) and not booleans.null_count:
        return booleans
    # Several times faster than `fill_null`.
    return (
        pc.or_kleene(booleans, pc.is_null(booleans))
        if value
        else pc.and_kleene(booleans, pc.is_valid(booleans))
    )


def _alike(left: Data, right: Data) -> tuple[Data, Data]:
    """Two columns of one SQL type may differ in Arrow, as text or in their number of digits."""
    left, right = roomy(left), roomy(right)
    if left.type == right.type:
        return left, right
    for one, other in ((left, right), (right, left)):
        if isinstance(one, pa.Scalar) and not one.is_valid:
            null = pa.scalar(None, other.type)
            return (null, right) if one is left else (left, null)
    if pa.types.is_decimal(left.type) or pa.types.is_decimal(right.type):
        common = pa.decimal256(76, max(getattr(data.type, "scale", 0) for data in (left, right)))
        return left.cast(common), right.cast(common)
    return left, right
