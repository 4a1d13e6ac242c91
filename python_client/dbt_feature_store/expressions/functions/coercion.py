"""The one type that a warehouse gives to values that meet in a comparison, a sum or a `case`."""

from collections.abc import Sequence
from decimal import Decimal
from functools import partial, reduce

from ...values import BOOLEAN, DECIMAL, FLOAT, INTEGER, TEXT, TIMESTAMP, UNKNOWN, ColumnType, Kind
from ..dialects import Dialect
from ..terms import Constant, Term, constant, is_literal
from .casts import cast
from .registry import NUMBERS, described, expect, mend
from .text_casts import read_moment, text_reader

BIGINT = ColumnType(Kind.INTEGER, 64)


def unified(dialect: Dialect, terms: Sequence[Term]) -> list[Term]:
    # Two lists may differ in their items, and text beside labels may be none of them.
    types = {(term.type, term.type.sql) for term in terms if term.kind is not Kind.UNKNOWN}
    if len(types) > 1 and any(sql or one.labels is not None for one, sql in types):
        raise ValueError(f"{' and '.join(map(described, terms))} have no common type")
    to = common_type(dialect, terms)
    if (
        not dialect.chooses_text_or_other
        and to.kind is not Kind.TEXT
        and any(term.kind is Kind.TEXT for term in terms)
    ):
        raise ValueError(f"{dialect}'s result would be text or a {to}, by its settings; cast the text")
    return [coerced(dialect, term, to) for term in terms]


def common_type(dialect: Dialect, terms: Sequence[Term]) -> ColumnType:
    typed = [term for term in terms if term.kind is not Kind.UNKNOWN and not is_literal(term, Kind.TEXT)]
    if not typed:
        return TEXT if any(term.kind is Kind.TEXT for term in terms) else UNKNOWN
    if dialect.fits_integer_literals:
        typed = _without_fitting_literals(typed)
    try:
        return reduce(partial(_wider, dialect), dict.fromkeys(term.type for term in typed))
    except TypeError:
        one_of_each = {term.type: described(term) for term in typed}
        raise ValueError(
            f"{' and '.join(one_of_each.values())} have no common type; {mend(*typed)}"
        ) from None


def operand_type(dialect: Dialect, terms: Sequence[Term]) -> ColumnType:
    """As `common_type`, for an operator: PostgreSQL has those for two reals, and else uses doubles."""
    common = common_type(dialect, terms)
    if dialect.widens_mixed_reals and common.kind is Kind.FLOAT:
        return common if all(term.type == common or term.kind not in NUMBERS for term in terms) else FLOAT
    return common


def coerced(dialect: Dialect, term: Term, to: ColumnType) -> Term:
    """An implicit cast. A text literal is checked at once."""
    if not isinstance(term, Constant) or not is_literal(term, Kind.TEXT) or to.kind is Kind.TEXT:
        return cast(dialect, term, to)
    if to.kind in (Kind.OTHER, Kind.DURATION):
        raise ValueError(f"the text {term.value!r} needs a type, as in interval '1 day'")
    value = text_reader(dialect, to, applies_offset=False)(term.value)
    # In these cases the answer depends on details of a column's type that Python does not track.
    if to.kind is Kind.TIMESTAMP and read_moment(dialect, term.value)[1]:
        raise ValueError(f"write {term.value!r} in UTC, without an offset")
    if (
        to.kind in NUMBERS
        and to != FLOAT
        and Decimal(value) != text_reader(dialect, DECIMAL, False)(term.value)
    ):
        raise ValueError(f"write {term.value!r} as a number, without quotes")
    return constant(value, to)


def as_condition(dialect: Dialect, term: Term) -> Term:
    if not is_literal(term, Kind.TEXT):
        expect(term, "a condition", Kind.BOOLEAN, *(NUMBERS if dialect.numbers_are_conditions else ()))
    return coerced(dialect, term, BOOLEAN)


def digits_of(dialect: Dialect, column_type: ColumnType) -> tuple[int, int] | None:
    """The precision and scale that hold an exact number; None if it has no limit."""
    if column_type.kind is Kind.BOOLEAN:
        return 1, 0
    if column_type.kind is Kind.INTEGER and column_type.bits:
        digits = len(str(column_type.bounds[1]))
        return 20 if dialect.decimals == "hive" and digits == 19 else min(digits, 38), 0
    return None if column_type.precision is None else (column_type.precision, column_type.scale or 0)


def count_type(dialect: Dialect) -> ColumnType:
    """The type of a length, a position or a part of a date."""
    return ColumnType(Kind.INTEGER, dialect.count_bits)


def decimal_type(precision: int, scale: int) -> ColumnType:
    return ColumnType(Kind.DECIMAL, precision=min(precision, 38), scale=scale)


def _without_fitting_literals(terms: list[Term]) -> list[Term]:
    """DuckDB gives an integer literal the type of the integer beside it, if it fits."""
    others = [term for term in terms if not is_literal(term, Kind.INTEGER)]
    if not others or others[0].kind is not Kind.INTEGER or not others[0].type.bits:
        return terms
    least, greatest = others[0].type.bounds
    return others + [
        term
        for term in terms
        if isinstance(term, Constant)
        and is_literal(term, Kind.INTEGER)
        and not least <= term.value <= greatest
    ]


def _wider(dialect: Dialect, left: ColumnType, right: ColumnType) -> ColumnType:
    kinds = {left.kind, right.kind}
    if left == right:
        return left
    if kinds <= {Kind.DATE, Kind.TIMESTAMP}:
        return TIMESTAMP
    if Kind.TEXT in kinds and kinds & {Kind.DATE, Kind.TIMESTAMP, Kind.UUID}:
        return right if left.kind is Kind.TEXT else left
    if not kinds <= {Kind.BOOLEAN, *NUMBERS}:
        raise TypeError
    if Kind.FLOAT in kinds:
        is_double = FLOAT in (left, right) or (dialect.decimals == "hive" and Kind.DECIMAL in kinds)
        return FLOAT if is_double else ColumnType(Kind.FLOAT, 32)
    if Kind.BOOLEAN in kinds:
        return right if left.kind is Kind.BOOLEAN else left
    return _wider_decimal(dialect, left, right) if Kind.DECIMAL in kinds else _wider_integer(left, right)


def _wider_integer(left: ColumnType, right: ColumnType) -> ColumnType:
    if not left.bits or not right.bits:
        return INTEGER
    narrow, wide = sorted((left, right), key=lambda integer: integer.bounds[1])
    if narrow.unsigned or not wide.unsigned:
        return wide
    return BIGINT if wide.bounds[1] < 2**63 else ColumnType(Kind.INTEGER, 128)


def _wider_decimal(dialect: Dialect, left: ColumnType, right: ColumnType) -> ColumnType:
    first, second = digits_of(dialect, left), digits_of(dialect, right)
    if dialect.decimals == "unlimited" or first is None or second is None:
        return DECIMAL
    whole, scale = max(first[0] - first[1], second[0] - second[1]), max(first[1], second[1])
    gives_up_scale = dialect.decimals == "hive" or left.kind is right.kind
    return decimal_type(whole + scale, min(scale, 38 - whole) if gives_up_scale else scale)
