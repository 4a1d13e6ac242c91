"""What pandas does to a column, where that differs from SQL. A missing value is NaN there, and null here."""

import re
from functools import partial

import pyarrow.compute as pc
lazy import pandas as pd

from ...values import BOOLEAN, FLOAT, INTEGER, TEXT, TIMESTAMP, ColumnType, Kind, converter
from ..dialects import DUCKDB, Dialect
from ..terms import INTERVAL, NULL, Constant, Term, apply, coalesce, constant, is_literal, is_null, is_true
from .arithmetic import float_arithmetic, integer_arithmetic
from .casts import cast
from .coercion import unified
from .conditions import COMPARISONS, is_one_of, nan_as_null
from .dates import PARTS, date_arithmetic, seconds_in
from .registry import NUMBERS, OPERATORS, described, expect, function

_NUMERIC = (Kind.BOOLEAN, *NUMBERS)


def _family(term: Term) -> ColumnType:
    """Values of different families are never equal, and have no order."""
    if term.kind is Kind.OTHER and term.type != INTERVAL:
        raise ValueError(f"{described(term)} cannot be compared")
    return FLOAT if term.kind in _NUMERIC else TEXT if term.kind is Kind.UUID else term.type


def _beside(term: Term, other: Term) -> Term:
    """A term as pandas reads it beside another."""
    if isinstance(term, Constant) and is_literal(term, Kind.TEXT) and other.kind is Kind.TIMESTAMP:
        return constant(converter(TIMESTAMP)(pd.Timestamp(term.value)), TIMESTAMP)
    if term.kind in (Kind.BOOLEAN, Kind.INTEGER) and other.kind is Kind.FLOAT:
        return cast(DUCKDB, term, FLOAT)
    return cast(DUCKDB, term, INTEGER) if term.kind is Kind.BOOLEAN and other.kind in NUMBERS else term


def _compare(name: str, dialect: Dialect, left: Term, right: Term) -> Term:
    left, right = _beside(left, right), _beside(right, left)
    if is_null(left) or is_null(right):
        return constant(name == "<>", BOOLEAN)
    if _family(left) != _family(right):
        if name not in ("=", "<>"):
            raise ValueError(f"{described(left)} and {described(right)} have no order")
        return constant(name == "<>", BOOLEAN)
    holds, kernel = COMPARISONS[name]
    return apply(holds, [left, right], BOOLEAN, kernel, on_null=name == "<>")


def _arithmetic(name: str, dialect: Dialect, left: Term, right: Term) -> Term:
    kinds = {left.kind, right.kind}
    if Kind.UNKNOWN in kinds:
        return NULL
    if kinds <= {Kind.TIMESTAMP, Kind.OTHER}:
        return date_arithmetic(name, dialect, left, right)
    if kinds == {Kind.TEXT} and name == "+":
        return apply(OPERATORS[name], [left, right], TEXT)
    if kinds == {Kind.BOOLEAN} or not kinds <= {Kind.BOOLEAN, Kind.INTEGER, Kind.FLOAT}:
        raise ValueError(f"{described(left)} {name} {described(right)} is not plain arithmetic")
    to = FLOAT if Kind.FLOAT in kinds or name == "/" else INTEGER
    left, right = cast(dialect, left, to), cast(dialect, right, to)
    if name in ("%", "//"):  # the divisor is a constant other than zero
        return nan_as_null(apply(OPERATORS[name], [left, right], to, may_be_nan=to == FLOAT))
    if to == INTEGER:
        return integer_arithmetic(name, left, right)
    return nan_as_null(float_arithmetic(name, dialect, left, right))


for _name in COMPARISONS:
    function(f"pandas {_name}")(partial(_compare, _name))
for _name in ("+", "-", "*", "/", "%", "//"):
    function(f"pandas {_name}")(partial(_arithmetic, _name))


@function("pandas column")
def _column(dialect: Dialect, term: Term) -> Term:
    """The frames that filters see hold decimals as floats, and have no narrow types."""
    return cast(dialect, term, FLOAT if term.kind is Kind.DECIMAL else ColumnType(term.kind))


@function("pandas mask")
def _mask(dialect: Dialect, term: Term) -> Term:
    """On integers, `&`, `|` and `~` work bit by bit, so only booleans are masks."""
    return is_true(cast(dialect, expect(term, "a boolean", Kind.BOOLEAN), BOOLEAN))


@function("pandas isin")
def _is_in(dialect: Dialect, term: Term, *options: Term) -> Term:
    if is_null(term):
        return constant(False, BOOLEAN)
    if term.kind is Kind.TIMESTAMP and any(option.kind is not Kind.TIMESTAMP for option in options):
        raise ValueError("isin on timestamps takes only timestamps")
    _family(term)
    return is_one_of(
        term, [option.value for option in options if isinstance(option, Constant)], on_null=False
    )


@function("pandas fillna")
def _fill(dialect: Dialect, term: Term, filler: Term) -> Term:
    filler = _beside(filler, term) if term.kind is Kind.TIMESTAMP else filler
    if not is_null(term) and not is_null(filler) and _family(term) != _family(filler):
        raise ValueError(f"{described(term)} cannot be filled with {described(filler)}")
    return coalesce(unified(dialect, [term, filler]))


@function("pandas abs")
def _abs(dialect: Dialect, term: Term) -> Term:
    if term.type != INTERVAL:
        expect(term, "a number", *NUMBERS)
    return apply(abs, [term], term.type, pc.abs_checked)


def _text_method(method: str, result: ColumnType, dialect: Dialect, term: Term, *args: Term) -> Term:
    expect(term, "text", Kind.TEXT, Kind.UUID)
    return apply(getattr(str, method), [term, *args], result)


for _name in ("lower", "upper", "strip"):
    function(f"pandas {_name}")(partial(_text_method, _name, TEXT))
for _name in ("startswith", "endswith"):
    function(f"pandas {_name}")(partial(_text_method, _name, BOOLEAN))
function("pandas len")(partial(_text_method, "__len__", INTEGER))


@function("pandas contains")
def _contains(dialect: Dialect, term: Term, pattern: Constant) -> Term:
    expect(term, "text", Kind.TEXT, Kind.UUID)
    search = re.compile(pattern.value).search
    return apply(lambda text: search(text) is not None, [term], BOOLEAN)


def _part(part: str, dialect: Dialect, term: Term) -> Term:
    row, kernel = PARTS[part]
    return apply(row, [expect(term, "a timestamp", Kind.TIMESTAMP)], INTEGER, kernel)


for _name in PARTS:
    function(f"pandas {_name}")(partial(_part, _name))


@function("pandas total_seconds")
def _total_seconds(dialect: Dialect, term: Term) -> Term:
    if term.type != INTERVAL:
        expect(term, "a difference of timestamps")
    return seconds_in(term)
