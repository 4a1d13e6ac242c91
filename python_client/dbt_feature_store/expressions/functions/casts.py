"""Casts between types, as each warehouse rounds and formats."""

import math
from collections.abc import Callable
from dataclasses import replace
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ...values import DATE, FLOAT, INTEGER, ColumnType, Kind, cast_column, converter
from ..dialects import DUCKDB, Dialect
from ..rewrites import IN_THE_MODEL
from ..terms import Constant, Term, apply, constant, is_null
from .registry import NUMBERS, described, function, literal_text
from .text_casts import surely_spelled, text_reader

EXACT = Context(prec=200, rounding=ROUND_HALF_UP)  # Python's default keeps only 28 digits

_MOMENTS = (Kind.DATE, Kind.TIMESTAMP)
_FAMILIES = ((Kind.BOOLEAN, *NUMBERS), _MOMENTS)


def cast(dialect: Dialect, term: Term, to: ColumnType, *, or_null: bool = False, zoned: bool = False) -> Term:
    if is_null(term):
        return constant(None, to)
    if term.type == to:
        return term
    if _holds_unchanged(to, term.type):
        return replace(term, type=to)
    if term.kind is Kind.INTEGER and to == FLOAT:
        return apply(float, [term], to, lambda array: array.cast(pa.float64(), safe=False))
    row = text_reader(dialect, to, zoned) if term.kind is Kind.TEXT else _row_cast(dialect, term, to)
    return apply(
        _or_null(row) if or_null else row,
        [term],
        to,
        (lambda array: cast_column(array, term.type, to))
        if row is converter(to)
        else _kernel(dialect, term, to),
        gives_null=or_null or (dialect.undefined == "null" and term.kind is Kind.FLOAT),
        may_be_nan=to.kind is Kind.FLOAT and (term.may_be_nan or term.kind is Kind.TEXT),
    )


@function("CAST")
def _cast(dialect: Dialect, term: Term, type_name: Term, or_null: bool = False) -> Term:
    name = literal_text(type_name, "a type")
    to = ColumnType.from_sql(name, dialect.name)
    if to.kind in (Kind.OTHER, Kind.UNKNOWN, Kind.DURATION):
        raise ValueError(f"Python does not cast to {name}; {IN_THE_MODEL}")
    if to.kind is Kind.TEXT and "(" in name:
        raise ValueError(f"Python does not cast to {name}; cast without a length, and use left()")
    if to.kind is Kind.TIMESTAMP and name not in ("timestamp", "timestamp_ntz"):
        raise ValueError(f"Python does not cast to {name}; use timestamp, which is in UTC")
    result = cast(
        dialect, term, to, or_null=or_null, zoned=dialect.timestamp_has_zone and name == "timestamp"
    )
    if isinstance(term, Constant) and term.is_literal and not isinstance(result, Constant):
        raise ValueError(f"{term.value!r} cannot be converted to {name}")
    return constant(result.value, to) if isinstance(result, Constant) else result  # no longer a bare literal


@function("TRY_CAST")
def _try_cast(dialect: Dialect, term: Term, type_name: Term) -> Term:
    result = _cast(dialect, term, type_name, or_null=True)
    if term.kind is not Kind.TEXT or result.kind not in _MOMENTS:
        return result
    # A warehouse reads more spellings of a time than Python, so null could be the wrong answer.
    if dialect == DUCKDB:
        raise ValueError("only DuckDB knows every spelling")
    return _cast(dialect, apply(surely_spelled, [term], term.type), type_name, or_null=True)


@function("date, to_date")
def _date(dialect: Dialect, term: Term) -> Term:
    return cast(dialect, term, DATE)


def _holds_unchanged(to: ColumnType, source: ColumnType) -> bool:
    if to.kind is not source.kind:
        return (source.kind, to.kind) == (Kind.UUID, Kind.TEXT)
    if to.kind is Kind.INTEGER and to.bits and source.bits:
        return to.bounds[0] <= source.bounds[0] and source.bounds[1] <= to.bounds[1]
    return to == ColumnType(to.kind)


def _row_cast(dialect: Dialect, term: Term, to: ColumnType) -> Callable[[Any], Any]:
    convert = converter(to)
    if to.kind is Kind.TEXT:
        if term.kind in NUMBERS and not _has_one_spelling(dialect, term):
            raise ValueError(
                f"Python does not write {described(term)} as text; "
                "first cast it to an integer, or to a decimal with a precision and a scale"
            )
        if term.kind not in (Kind.OTHER, Kind.DURATION):
            return convert
    if not any(term.kind in family and to.kind in family for family in _FAMILIES):
        raise ValueError(f"Python does not cast {described(term)} to {to}; {IN_THE_MODEL}")
    if term.kind is Kind.FLOAT:
        return _from_float(dialect, term.type, to)
    if dialect.truncates_to_integer and (term.kind, to.kind) == (Kind.DECIMAL, Kind.INTEGER):
        return lambda value: convert(int(value))
    return convert


def _from_float(dialect: Dialect, source: ColumnType, to: ColumnType) -> Callable[[float], Any]:
    convert = converter(to)
    if to.kind is Kind.BOOLEAN:
        return bool
    if to.kind is Kind.FLOAT:
        return lambda value: convert(value) if math.isfinite(value) else value

    def exact(value: float) -> Any:
        if not math.isfinite(value):
            if to.kind is Kind.DECIMAL and dialect.undefined == "null":
                return None
            raise ValueError(f"{value} cannot be converted to {to}")
        if to.kind is Kind.INTEGER:
            return convert(int(value) if dialect.truncates_to_integer else value)
        if dialect.float_to_decimal == "scaled":  # it scales as a float, and then rounds
            return convert(Decimal(value * 10.0 ** (to.scale or 0)).scaleb(-(to.scale or 0), EXACT))
        return convert(
            f"{value:.{6 if source.bits else 15}g}" if dialect.float_to_decimal == "15 digits" else value
        )

    return exact


def _kernel(dialect: Dialect, term: Term, to: ColumnType) -> Callable[[pa.Array], pa.Array] | None:
    if (term.kind, to.kind) != (Kind.FLOAT, Kind.INTEGER):
        return None
    mode = "towards_zero" if dialect.truncates_to_integer else "half_to_even"
    return lambda floats: cast_column(pc.round(floats, round_mode=mode).cast(pa.int64()), INTEGER, to)


def _has_one_spelling(dialect: Dialect, term: Term) -> bool:
    if term.kind is Kind.FLOAT:
        return dialect.writes_floats_as_python and not term.type.bits and not term.may_be_nan
    if term.kind is Kind.DECIMAL:  # without a scale its trailing zeros are unknown
        return (term.type.precision or 0) > (term.type.scale or 0)
    return True


def _or_null(row: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def attempt(value: object) -> Any:
        try:
            return row(value)
        except ValueError:
            return None

    return attempt
