"""Comparisons, logic, and choices between values."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ...values import BOOLEAN, INTEGER, TEXT, Kind, to_array, type_of, without_nans
from ..dialects import Dialect
from ..terms import NULL, Constant, Term, apply, case, coalesce, constant, is_null, is_true, logic
from .casts import cast
from .coercion import as_condition, coerced, operand_type, unified
from .registry import described, function

COMPARISONS = {
    "=": (operator.eq, pc.equal),
    "<>": (operator.ne, pc.not_equal),
    "<": (operator.lt, pc.less),
    "<=": (operator.le, pc.less_equal),
    ">": (operator.gt, pc.greater),
    ">=": (operator.ge, pc.greater_equal),
}


def compare(name: str, dialect: Dialect, left: Term, right: Term) -> Term:
    prepare = _comparable if name in ("=", "<>") else _orderable
    return _compared(name, *prepare(dialect, [left, right]))


for _name in COMPARISONS:
    function(_name)(partial(compare, _name))


def _comparable(dialect: Dialect, terms: Sequence[Term]) -> list[Term]:
    terms = [cast(dialect, term, TEXT) if term.type.labels is not None else term for term in terms]
    to = operand_type(dialect, terms)
    if to.kind is Kind.OTHER:
        raise ValueError(f"Python does not compare {described(terms[0])}; cast it in the model that it reads")
    # Python and Arrow compare integers and decimals exactly as they are.
    exact = (Kind.INTEGER, Kind.DECIMAL)
    return [term if term.kind in exact and to.kind in exact else coerced(dialect, term, to) for term in terms]


def _orderable(dialect: Dialect, terms: Sequence[Term]) -> list[Term]:
    if dialect.orders_text_by_locale and all(term.kind is Kind.TEXT for term in terms):
        raise ValueError("""PostgreSQL orders text by its locale; write a collate "C" < b""")
    if any(term.type.sql for term in terms):
        raise ValueError("DuckDB orders an enum by what it meets")
    return _comparable(dialect, ranked(terms))


def ranked(terms: Sequence[Term]) -> Sequence[Term]:
    """The terms, as their places in the order of the labels that any of them has."""
    ordered = next((term.type for term in terms if term.type.labels is not None), None)
    if ordered is None:
        return terms
    for term in terms:
        is_label = isinstance(term, Constant) and (term.value is None or term.value in ordered.ranks)
        if not is_label and term.type.labels != ordered.labels:
            raise ValueError(f"{described(term)} has no place in the order {list(ordered.ranks)}")
    return [apply(ordered.ranks.__getitem__, [term], INTEGER) for term in terms]


def _compared(name: str, left: Term, right: Term) -> Term:
    holds, kernel = COMPARISONS[name]
    if not left.may_be_nan and not right.may_be_nan:
        return apply(holds, [left, right], BOOLEAN, kernel)

    # NaN equals itself and is above every number, so with a NaN it is being NaN that is compared.
    def with_nans(x: Any, y: Any) -> Any:
        nans = pc.is_nan(x), pc.is_nan(y)
        return pc.if_else(pc.or_(*nans), kernel(*nans), kernel(x, y))

    def row(x: float, y: float) -> Any:
        return holds(x, y) if x == x and y == y else holds(x != x, y != y)

    return apply(row, [left, right], BOOLEAN, with_nans)


@function("BETWEEN")
def _between(dialect: Dialect, term: Term, low: Term, high: Term) -> Term:
    if dialect.between_has_one_type:
        term, low, high = _orderable(dialect, [term, low, high])
    return logic(False, [compare(">=", dialect, term, low), compare("<=", dialect, term, high)])


@function("IN")
def _in(dialect: Dialect, term: Term, *options: Term) -> Term:
    if is_null(term):
        return constant(None, BOOLEAN)
    if dialect.in_list_is_array and sum(isinstance(option, Constant) for option in options) > 1:
        term, *choices = unified(dialect, [term, *options])  # as an array, so a real stays a real
    else:
        term, *choices = _comparable(dialect, [term, *options])
    listed = {x: x.value for x in choices if isinstance(x, Constant) and not x.nullable and not x.may_be_nan}
    tests = [is_one_of(term, list(listed.values()))] if listed else []
    return logic(True, tests + [_compared("=", term, x) for x in choices if x not in listed])


def is_one_of(term: Term, values: Sequence[object], on_null: bool | None = None) -> Term:
    def kernel(array: pa.Array) -> Any:
        # Arrow would tell -0.0 from 0.0, and cannot mix kinds of number in one set.
        if term.kind in (Kind.FLOAT, Kind.DECIMAL) or any(type_of(x).kind is not term.kind for x in values):
            return None
        return pc.if_else(array.is_valid(), pc.is_in(array, to_array(list(values), term.type)), None)

    return apply(frozenset(values).__contains__, [term], BOOLEAN, kernel, on_null=on_null)


@function("AND")
def _and(dialect: Dialect, *terms: Term) -> Term:
    return logic(False, [as_condition(dialect, term) for term in terms])


@function("OR")
def _or(dialect: Dialect, *terms: Term) -> Term:
    return logic(True, [as_condition(dialect, term) for term in terms])


@function("NOT")
def _not(dialect: Dialect, term: Term) -> Term:
    return apply(operator.not_, [as_condition(dialect, term)], BOOLEAN, pc.invert)


@function("IS TRUE")
def _is_true(dialect: Dialect, term: Term) -> Term:
    return is_true(as_condition(dialect, term))


@function("IS NULL")
def _is_null(dialect: Dialect, term: Term) -> Term:
    if isinstance(term, Constant):
        return constant(term.value is None, BOOLEAN)
    return apply(operator.is_none, [term], BOOLEAN, pc.is_null, takes_nulls=True)


@function("CASE")
def _case(dialect: Dialect, *parts: Term) -> Term:
    """Conditions and values in turn, and then a default if their number is odd."""
    *pairs, default = parts if len(parts) % 2 else (*parts, NULL)
    *values, default = unified(dialect, [*pairs[1::2], default])
    return case(
        [(as_condition(dialect, when), then) for when, then in zip(pairs[::2], values, strict=True)], default
    )


@function("if")
def _if(dialect: Dialect, condition: Term, then: Term, otherwise: Term) -> Term:
    return _case(dialect, condition, then, otherwise)


@function("coalesce, ifnull, nvl")
def _coalesce(dialect: Dialect, first: Term, *rest: Term) -> Term:
    return coalesce(unified(dialect, [first, *rest]))


@function("nullif")
def _nullif(dialect: Dialect, term: Term, other: Term) -> Term:
    to = operand_type(dialect, [term, other])
    if dialect.nullif_converts and to.kind is not term.kind and term.kind is not Kind.DATE:
        term = coerced(dialect, term, to)
    return case([(compare("=", dialect, term, other), constant(None, term.type))], term)


def _extreme(pick: Callable[..., Any], kernel: Any, dialect: Dialect, first: Term, *rest: Term) -> Term:
    if any(term.type.labels is not None for term in (first, *rest)):
        raise ValueError("greatest and least would lose the order of labels")
    _orderable(dialect, [first, *rest])
    terms = unified(dialect, [first, *rest])
    may_be_nan = any(term.may_be_nan for term in terms)
    order = (lambda value: (value != value, value)) if may_be_nan else None
    return apply(
        lambda *values: pick((value for value in values if value is not None), key=order, default=None),
        terms,
        terms[0].type,
        None if may_be_nan else kernel,
        takes_nulls=True,
        gives_null=True,
        may_be_nan=may_be_nan,
    )


function("greatest")(partial(_extreme, max, pc.max_element_wise))
function("least")(partial(_extreme, min, pc.min_element_wise))


def nan_as_null(term: Term) -> Term:
    if not term.may_be_nan:
        return term
    return apply(lambda x: x if x == x else None, [term], term.type, without_nans, gives_null=True)
