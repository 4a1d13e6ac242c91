"""Rounding, logarithms and powers."""

import math
from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from functools import partial
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ...values import BOOLEAN, DECIMAL, FLOAT, INTEGER, ColumnType, Kind
from ..dialects import Dialect
from ..terms import FALSE, NULL, Term, apply, coalesce, is_null
from .arithmetic import as_single, within
from .casts import EXACT, cast
from .coercion import BIGINT, decimal_type
from .registry import FUNCTIONS, NUMBERS, expect, function


def _rounded(value: Decimal | int, places: int, rounding: str = ROUND_HALF_UP) -> Decimal:
    return EXACT.plus(Decimal(value).quantize(Decimal(1).scaleb(-places), rounding, EXACT))


def _round_decimal(dialect: Dialect, term: Term, places: int, rounding: str) -> Term:
    exact = apply(lambda value: _rounded(value, places, rounding), [term], DECIMAL)
    precision, scale = term.type.precision, term.type.scale or 0
    if dialect.decimals == "unlimited" or precision is None:
        return exact
    kept = min(scale, max(places, 0))
    if dialect.decimals == "hive":
        precision = max(precision - scale + 1, 1 - places) + kept
    return cast(dialect, exact, decimal_type(precision, kept))


def _whole_float(term: Term, whole: Callable[[float], int], kernel: Any) -> Term:
    def row(value: float) -> float:
        return math.copysign(whole(value), value) if math.isfinite(value) else value

    return apply(row, [term], term.type, kernel, may_be_nan=term.may_be_nan)


def _to_whole(
    rounding: str, whole: Callable[[float], int], kernel: Any, dialect: Dialect, term: Term
) -> Term:
    if is_null(expect(term, "a number", *NUMBERS)):
        return NULL
    if term.kind is Kind.DECIMAL:
        return _round_decimal(dialect, term, 0, rounding)
    if dialect.floor_gives == "bigint":
        return within(apply(lambda value: whole(value) if value == value else 0, [term], INTEGER), BIGINT)
    if dialect.floor_gives == "same" and term.kind is Kind.INTEGER and rounding == ROUND_DOWN:
        return term
    is_kept = dialect.floor_gives == "same" and term.kind is Kind.FLOAT
    return _whole_float(term if is_kept else cast(dialect, term, FLOAT), whole, kernel)


function("floor")(partial(_to_whole, ROUND_FLOOR, math.floor, pc.floor))
function("ceil, ceiling")(partial(_to_whole, ROUND_CEILING, math.ceil, pc.ceil))
function("trunc")(partial(_to_whole, ROUND_DOWN, math.trunc, pc.trunc))


@function("round")
def _round(dialect: Dialect, term: Term, digits: Term | None = None) -> Term:
    expect(term, "a number", *NUMBERS)
    places = getattr(digits, "value", None) if digits else 0
    if type(places) is not int or abs(places) > 38:
        raise ValueError("round needs a literal number of places, from -38 to 38")
    if is_null(term):
        return NULL
    if term.kind is Kind.DECIMAL or (
        dialect.rounds_floats == "to even" and digits and term.kind is Kind.INTEGER
    ):
        return _round_decimal(dialect, term, places, ROUND_HALF_UP)
    if dialect.rounds_floats == "to even":
        if digits:
            raise ValueError("PostgreSQL rounds only decimals to places; write round(cast(x as numeric), 2)")
        return _whole_float(cast(dialect, term, FLOAT), round, partial(pc.round, round_mode="half_to_even"))
    if term.kind is Kind.INTEGER:
        return (
            term
            if places >= 0
            else within(apply(lambda x: int(_rounded(x, places)), [term], INTEGER), term.type)
        )
    power = 10.0 ** abs(places)

    def row(value: float) -> float:
        scaled = value * power if places >= 0 else value / power
        if not math.isfinite(scaled):
            return value
        if dialect.rounds_floats == "as printed":
            return float(_rounded(Decimal(repr(value)), places)) if abs(value) < 1e100 else value
        if scaled % 1 == 0.5:  # a tie, unless scaling made it one
            return math.copysign(_rounded(Decimal(value), places), value)
        return math.copysign(round(scaled) / power if places >= 0 else round(scaled) * power, value)

    result = apply(row, [term], FLOAT, may_be_nan=term.may_be_nan)
    return as_single(dialect, result) if term.type.bits else result


@function("sign")
def _sign(dialect: Dialect, term: Term) -> Term:
    expect(term, "a number", *NUMBERS)
    if dialect.sign_gives == "double":
        floats = [cast(dialect, term, FLOAT)]
        return apply(lambda x: float(_signum(x)) if x == x else x, floats, FLOAT, may_be_nan=term.may_be_nan)
    sign = apply(_signum, [term], ColumnType(Kind.INTEGER, 8))
    if dialect.sign_gives == "tinyint":
        return sign
    return cast(dialect, sign, DECIMAL if term.kind is Kind.DECIMAL else FLOAT)


def _signum(number: float) -> int:
    return (number > 0) - (number < 0)


@function("isnan")
def _is_nan(dialect: Dialect, term: Term) -> Term:
    is_nan = apply(lambda x: x != x, [expect(term, "a number", *NUMBERS)], BOOLEAN, pc.is_nan)
    return is_nan if dialect.isnan_keeps_null else coalesce([is_nan, FALSE])


def _real_function(
    exact: Callable[..., float], ieee: Callable[..., Any], dialect: Dialect, *terms: Term
) -> Term:
    """Outside its domain `exact` raises, as PostgreSQL does, and `ieee` gives infinity or NaN."""
    is_null_outside = dialect.undefined == "null" and exact in (math.log, math.log2, math.log10, _log)

    def row(*values: float) -> float | None:
        if is_null_outside and any(value <= 0 for value in values):
            return None
        try:
            return exact(*values)
        except ValueError, ArithmeticError:
            if dialect.undefined == "error":
                raise ValueError(f"{exact.__name__.strip('_')}{list(values)} has no value") from None
            with np.errstate(all="ignore"):
                return float(ieee(*values))

    floats = [cast(dialect, expect(term, "a number", *NUMBERS), FLOAT) for term in terms]

    def kernel(*columns: Any) -> Any:
        results = _KERNELS[exact](*columns)
        return results if pc.all(pc.is_finite(results)).as_py() else None

    result = apply(
        row, floats, FLOAT, kernel if exact in _KERNELS else None, gives_null=is_null_outside, may_be_nan=True
    )
    kinds = {term.kind for term in terms}
    if (
        dialect.decimals == "unlimited"
        and Kind.FLOAT not in kinds
        and (Kind.DECIMAL in kinds or exact is _log)
    ):
        # It gives a decimal, which matters to later rounding. The limit on places keeps it within Arrow's.
        return apply(lambda x: _rounded(Decimal(f"{x:.15g}"), 40).normalize(EXACT), [result], DECIMAL)
    return result


def _log(base: float, value: float) -> float:
    return math.log10(value) / math.log10(base)


_KERNELS: dict[Callable[..., float], Any] = {
    math.log: pc.ln,
    math.log10: pc.log10,
    math.log2: pc.log2,
    math.exp: pc.exp,
    math.sqrt: pc.sqrt,
    math.pow: pc.power,
}


def _unary(exact: Callable[[float], float], ieee: Callable[..., Any], dialect: Dialect, term: Term) -> Term:
    return _real_function(exact, ieee, dialect, term)


function("ln")(partial(_unary, math.log, np.log))
function("log10")(partial(_unary, math.log10, np.log10))
function("log2")(partial(_unary, math.log2, np.log2))
function("exp")(partial(_unary, math.exp, np.exp))
function("sqrt")(partial(_unary, math.sqrt, np.sqrt))


@function("log")
def _logarithm(dialect: Dialect, first: Term, value: Term | None = None) -> Term:
    if value:
        return _real_function(_log, lambda base, x: np.log10(x) / np.log10(base), dialect, first, value)
    return FUNCTIONS["ln" if dialect.log_is_natural else "log10"](dialect, first)


@function("power, pow")
def _power(dialect: Dialect, base: Term, exponent: Term) -> Term:
    return _real_function(math.pow, np.power, dialect, base, exponent)
