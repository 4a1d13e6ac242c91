"""The arithmetic operators on numbers."""

import ctypes
import math
import operator
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ...values import DECIMAL, FLOAT, INTEGER, ColumnType, Kind, cast_column, converter
from ..dialects import Dialect
from ..terms import NULL, Constant, Term, apply
from .casts import EXACT, cast
from .coercion import BIGINT, coerced, operand_type
from .dates import date_arithmetic, quotient
from .decimals import decimal_arithmetic
from .registry import NUMBERS, OPERATORS, expect, function

_CHECKED_KERNELS = {"+": pc.add_checked, "-": pc.subtract_checked, "*": pc.multiply_checked}
_FLOAT_KERNELS = {"+": pc.add, "-": pc.subtract, "*": pc.multiply}


def arithmetic(name: str, dialect: Dialect, left: Term, right: Term) -> Term:
    if Kind.UNKNOWN in (left.kind, right.kind):
        return NULL
    if any(term.kind in (Kind.DATE, Kind.TIMESTAMP, Kind.DURATION) for term in (left, right)):
        return date_arithmetic(name, dialect, left, right)
    for term in (left, right):
        expect(term, "a number", *NUMBERS)
    if dialect.undefined == "null" and name in ("/", "%", "//"):
        right = _unless_zero(right)
    to = _working_type(name, dialect, operand_type(dialect, [left, right]))
    if to.kind is Kind.DECIMAL:
        if name == "//":
            return cast(dialect, apply(EXACT.divide_int, [left, right], DECIMAL), BIGINT)
        return decimal_arithmetic(name, dialect, left, right)
    if to.kind is Kind.INTEGER:
        return within(integer_arithmetic(name, left, right), to)
    result = float_arithmetic(name, dialect, coerced(dialect, left, to), coerced(dialect, right, to))
    return as_single(dialect, result) if to.bits else result


for _name in ("+", "-", "*", "/", "%", "//"):
    function(_name)(partial(arithmetic, _name))
function("mod")(partial(arithmetic, "%"))


def _unless_zero(term: Term) -> Term:
    if isinstance(term, Constant) and term.value:
        return term
    return apply(
        lambda x: x or None, [term], term.type, _null_zeros, gives_null=True, may_be_nan=term.may_be_nan
    )


def _null_zeros(numbers: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(numbers, 0), None, numbers)


def _working_type(name: str, dialect: Dialect, common: ColumnType) -> ColumnType:
    if name not in ("/", "//"):
        return common
    if common.kind is Kind.DECIMAL:
        return common if dialect.divides_decimals else FLOAT
    if common.kind is Kind.FLOAT:
        return FLOAT if dialect.divides_in_64_bits else common
    if name == "/" and not dialect.divides_integers:
        return FLOAT
    return BIGINT if dialect.divides_in_64_bits else common


def integer_arithmetic(name: str, left: Term, right: Term) -> Term:
    if name in _CHECKED_KERNELS:
        return apply(OPERATORS[name], [left, right], INTEGER, _CHECKED_KERNELS[name])
    if name == "%":
        return apply(lambda x, y: x - y * quotient(x, y), [left, right], INTEGER, _remainders)
    return apply(quotient, [left, right], INTEGER, pc.divide_checked)


def _remainders(left: Any, right: Any) -> Any:
    return pc.subtract(left, pc.multiply(pc.divide_checked(left, right), right))


def within(term: Term, to: ColumnType) -> Term:
    """An integer that must fit a type."""
    if not to.bits:
        return term
    return apply(converter(to), [term], to, partial(cast_column, from_type=INTEGER, to_type=to))


def float_arithmetic(name: str, dialect: Dialect, left: Term, right: Term) -> Term:
    build = partial(apply, args=[left, right], result=FLOAT, may_be_nan=True)
    if name == "%":
        if not dialect.has_float_remainder:
            raise ValueError(f"{dialect} has no % of floats; write cast(x as numeric) % cast(y as numeric)")
        return build(lambda x, y: math.fmod(x, y) if y and math.isfinite(x) else math.nan)
    if dialect.undefined == "error":
        kernel = _FLOAT_KERNELS.get(name, pc.divide_checked)
        return build(
            partial(_without_overflow, OPERATORS[name]), kernel=lambda x, y: _if_finite(kernel(x, y))
        )
    if name in _FLOAT_KERNELS:
        return build(OPERATORS[name], kernel=_FLOAT_KERNELS[name])
    if name == "/" and dialect.undefined == "ieee":
        return build(lambda x, y: x / y if y else x * math.copysign(math.inf, y), kernel=pc.divide)
    return build(operator.truediv, kernel=pc.divide_checked)


def as_single(dialect: Dialect, term: Term) -> Term:
    """Round a double to single precision. For + - * / that equals working in single precision."""
    single = ColumnType(Kind.FLOAT, 32)
    if dialect.undefined == "error":  # an overflow is an error there, as in a cast
        return cast(dialect, term, single)
    return apply(
        lambda value: ctypes.c_float(value).value,
        [term],
        single,
        lambda array: array.cast(pa.float32(), safe=False).cast(pa.float64()),
        may_be_nan=term.may_be_nan,
    )


@function("NEGATE")
def negate(dialect: Dialect, term: Term) -> Term:
    expect(term, "a number", *NUMBERS, Kind.DURATION)
    return _keeping_type(term, EXACT.minus if term.kind is Kind.DECIMAL else operator.neg, pc.negate_checked)


@function("abs")
def absolute(dialect: Dialect, term: Term) -> Term:
    expect(term, "a number", *NUMBERS)
    return _keeping_type(term, EXACT.abs if term.kind is Kind.DECIMAL else abs, pc.abs_checked)


def _keeping_type(term: Term, row: Any, kernel: Any) -> Term:
    if term.kind is Kind.INTEGER:
        return within(apply(row, [term], INTEGER, kernel), term.type)
    return apply(row, [term], term.type, kernel, may_be_nan=term.may_be_nan)


def _without_overflow(operation: Any, left: float, right: float) -> float:
    result: float = operation(left, right) if left == left else left
    if math.isinf(result) and math.isfinite(left) and math.isfinite(right):
        raise OverflowError
    return result


def _if_finite(floats: pa.Array) -> pa.Array | None:
    return None if pc.is_inf(floats).true_count else floats
