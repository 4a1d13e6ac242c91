"""What pandas does to a column, where that differs from SQL.

A missing value is null here. As NaN it compares as false, and as NA it stays missing, as in SQL.
Where pandas' answer takes more than these functions know, they raise ValueError, and pandas runs the filter.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
lazy import pandas as pd

from ...values import BOOLEAN, FLOAT, INTEGER, TEXT, TIMESTAMP, ColumnType, Kind, plain, type_of, zone_named
from ..dialects import DUCKDB, Dialect
from ..terms import NULL, Constant, Term, apply, coalesce, constant, is_literal, is_null, is_true
from .arithmetic import as_single, float_arithmetic, integer_arithmetic
from .casts import cast
from .coercion import unified
from .conditions import COMPARISONS, is_one_of, nan_as_null, ranked
from .dates import PARTS, date_arithmetic, seconds_in
from .registry import FUNCTIONS, NUMBERS, OPERATORS, Builder, described, expect, function
from .text import lower, upper

_NUMERIC = (Kind.BOOLEAN, *NUMBERS)
_ARROW_KNOWS_CLOCK_CHANGES_UNTIL = 2037


def _pandas(name: str) -> Callable[[Builder], Builder]:
    """Register a builder whose result inherits its operands' dtypes."""

    def register(builder: Builder) -> Builder:
        def build(dialect: Dialect, *terms: Term) -> Term:
            result = builder(dialect, *terms)
            alike = next((term.dtype for term in terms if term.kind is result.kind), result.type)
            return replace(result, dtype=replace(alike, has_na=any(term.dtype.has_na for term in terms)))

        function(f"pandas {name}")(build)
        return builder

    return register


def _family(term: Term) -> Kind:
    """Values of different families are never equal, and have no order."""
    if term.kind is Kind.OTHER:
        raise ValueError(f"{described(term)} cannot be compared")
    return Kind.FLOAT if term.kind in _NUMERIC else term.kind


def _check_zones(*terms: Term) -> None:
    if len({bool(term.dtype.zone) for term in terms if term.kind is Kind.TIMESTAMP}) > 1:
        raise ValueError("a timestamp with a time zone cannot meet one without")


def _check_missing(*terms: Term) -> None:
    if len({term.dtype.has_na for term in terms if not isinstance(term, Constant)}) > 1:
        raise ValueError("one column has NA for its missing values, and another NaN")


def _beside(term: Term, other: Term) -> Term:
    """A term as pandas reads it beside another."""
    if isinstance(term, Constant) and is_literal(term, Kind.TEXT):
        if other.kind is Kind.DURATION:
            raise ValueError("text is not a duration")
        if other.kind is Kind.TIMESTAMP:
            moment = pd.Timestamp(term.value)
            if other.dtype.zone and not moment.tzinfo:
                moment = moment.tz_localize(zone_named(other.dtype.zone))
            return constant(plain(moment), type_of(moment))
    if (
        isinstance(term, Constant)
        and term.kind in NUMBERS
        and other.kind is Kind.FLOAT
        and other.dtype.narrow
    ):
        if other.dtype.narrow != "float32" or other.dtype.has_na:
            raise ValueError(f"the rounding of a constant beside {other.dtype} is pandas' own")
        return as_single(DUCKDB, cast(DUCKDB, term, FLOAT))
    if term.kind in (Kind.BOOLEAN, Kind.INTEGER) and other.kind is Kind.FLOAT:
        return cast(DUCKDB, term, FLOAT)
    return cast(DUCKDB, term, INTEGER) if term.kind is Kind.BOOLEAN and other.kind in NUMBERS else term


def _compare(name: str, dialect: Dialect, left: Term, right: Term) -> Term:
    on_null = None if left.dtype.has_na or right.dtype.has_na else name == "<>"
    if is_null(left) or is_null(right):
        return constant(on_null, BOOLEAN)
    _check_missing(left, right)
    left, right = _beside(left, right), _beside(right, left)
    _check_zones(left, right)
    if _family(left) != _family(right):
        if name not in ("=", "<>") or on_null is None:
            raise ValueError(f"{described(left)} and {described(right)} cannot be compared")
        return constant(on_null, BOOLEAN)
    if name not in ("=", "<>"):
        left, right = ranked([left, right])
    holds, kernel = COMPARISONS[name]
    is_exact = {left.kind, right.kind} != {Kind.DECIMAL, Kind.FLOAT}  # Arrow would round the decimal
    return apply(holds, [left, right], BOOLEAN, kernel if is_exact else None, on_null=on_null)


def _arithmetic(name: str, dialect: Dialect, left: Term, right: Term) -> Term:
    kinds = {left.kind, right.kind}
    if Kind.UNKNOWN in kinds:
        return NULL
    _check_missing(left, right)
    _check_zones(left, right)
    if kinds <= {Kind.TIMESTAMP, Kind.DURATION}:
        return date_arithmetic(name, dialect, left, right)
    if kinds == {Kind.TEXT} and name == "+":
        return apply(OPERATORS[name], [left, right], TEXT)
    is_narrow = any(term.dtype.narrow for term in (left, right) if not isinstance(term, Constant))
    if is_narrow or kinds == {Kind.BOOLEAN} or not kinds <= {Kind.BOOLEAN, Kind.INTEGER, Kind.FLOAT}:
        raise ValueError(f"{described(left)} {name} {described(right)} is not plain arithmetic")
    to = FLOAT if Kind.FLOAT in kinds or name == "/" else INTEGER
    left, right = cast(dialect, left, to), cast(dialect, right, to)
    if name in ("%", "//"):  # the divisor is a constant other than zero
        return nan_as_null(apply(OPERATORS[name], [left, right], to, may_be_nan=to == FLOAT))
    if to == INTEGER:
        return integer_arithmetic(name, left, right)
    return nan_as_null(float_arithmetic(name, dialect, left, right))


for _name in COMPARISONS:
    _pandas(_name)(partial(_compare, _name))
for _name in OPERATORS:
    _pandas(_name)(partial(_arithmetic, _name))
for _name in ("AND", "OR", "NOT"):
    _pandas(_name)(FUNCTIONS[_name])


@function("pandas column")
def _column(dialect: Dialect, term: Term) -> Term:
    """A warehouse's limits are gone in a frame, where its decimals are floats."""
    if term.type.precision is not None:
        return cast(dialect, term, FLOAT)
    return replace(term, type=ColumnType(term.kind, labels=term.type.labels))


@_pandas("mask")
def _mask(dialect: Dialect, term: Term) -> Term:
    """On integers, `&`, `|` and `~` work bit by bit, so only booleans are masks."""
    mask = cast(dialect, expect(term, "a boolean", Kind.BOOLEAN), BOOLEAN)
    return mask if term.dtype.has_na else is_true(mask)


@_pandas("isin")
def _is_in(dialect: Dialect, term: Term, *options: Term) -> Term:
    if is_null(term):
        return constant(False, BOOLEAN)
    is_strict = _family(term) not in (Kind.FLOAT, Kind.TEXT) or Kind.UUID in {x.kind for x in options}
    if is_strict and any(option.kind is not term.kind for option in options):
        raise ValueError(f"isin on {described(term)} takes only values of its kind")
    _check_zones(term, *options)
    return is_one_of(term, [x.value for x in options if isinstance(x, Constant)], on_null=False)


@_pandas("fillna")
def _fill(dialect: Dialect, term: Term, filler: Term) -> Term:
    if is_null(term) or is_null(filler):
        return filler if is_null(term) else term
    _check_missing(term, filler)
    filler = _beside(filler, term)
    _check_zones(term, filler)
    if _family(term) != _family(filler) or term.kind is Kind.DECIMAL:
        raise ValueError(f"{described(term)} cannot be filled with {described(filler)}")
    return coalesce(unified(dialect, [term, filler]))


def _signed(name: str, dialect: Dialect, term: Term) -> Term:
    if term.kind is Kind.INTEGER and term.dtype.narrow:
        raise ValueError(f"{term.dtype.narrow} may wrap around")
    if name == "abs" and term.kind is Kind.DURATION:
        return apply(abs, [term], term.type, pc.abs_checked)
    return FUNCTIONS[name](dialect, term)


_pandas("NEGATE")(partial(_signed, "NEGATE"))
_pandas("abs")(partial(_signed, "abs"))
# pandas' text is Arrow's, which recases as DuckDB does.
_pandas("lower")(lower)
_pandas("upper")(upper)


def _text_method(
    method: Callable[..., Any], result: ColumnType, dialect: Dialect, term: Term, *args: Term
) -> Term:
    return apply(method, [expect(term, "text", Kind.TEXT), *args], result)


_pandas("strip")(partial(_text_method, str.strip, TEXT))
_pandas("len")(partial(_text_method, len, INTEGER))
_pandas("startswith")(partial(_text_method, str.startswith, BOOLEAN))
_pandas("endswith")(partial(_text_method, str.endswith, BOOLEAN))


@_pandas("contains")
def _contains(dialect: Dialect, term: Term, pattern: Constant) -> Term:
    search = re.compile(pattern.value).search
    return _text_method(lambda text: search(text) is not None, BOOLEAN, dialect, term)


def _on_the_wall(moment: Term, zone: str) -> Term:
    """The time that clocks show in the zone."""
    there = zone_named(zone)

    def kernel(array: pa.Array) -> pa.Array | None:
        if pc.max(array).as_py().year > _ARROW_KNOWS_CLOCK_CHANGES_UNTIL:
            return None
        return pc.local_timestamp(array.view(pa.timestamp("us", zone)))

    return apply(
        lambda t: t.replace(tzinfo=UTC).astimezone(there).replace(tzinfo=None), [moment], TIMESTAMP, kernel
    )


def _part(part: str, dialect: Dialect, term: Term) -> Term:
    expect(term, "a timestamp", Kind.TIMESTAMP)
    row, kernel = PARTS[part]
    return apply(row, [_on_the_wall(term, term.dtype.zone) if term.dtype.zone else term], INTEGER, kernel)


for _name in PARTS:
    _pandas(_name)(partial(_part, _name))


@_pandas("total_seconds")
def _total_seconds(dialect: Dialect, term: Term) -> Term:
    return seconds_in(expect(term, "a duration", Kind.DURATION))
