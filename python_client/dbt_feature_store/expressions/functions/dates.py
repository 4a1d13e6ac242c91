"""Dates, timestamps and intervals of fixed length. All are in UTC."""

import operator
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ...values import DATE, DECIMAL, DURATION, FLOAT, INTEGER, TIMESTAMP, Kind, checked_timestamps
from ..dialects import DUCKDB, Dialect
from ..rewrites import IN_THE_MODEL
from ..terms import Term, apply, constant
from .casts import EXACT, cast
from .coercion import BIGINT, coerced, count_type
from .registry import OPERATORS, described, expect, function, literal_text, mend

_EPOCH = datetime(1970, 1, 1)
_LENGTHS = {
    unit: timedelta(**{f"{unit}s": 1})
    for unit in ("microsecond", "millisecond", "second", "minute", "hour", "day", "week")
}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_SYNONYMS = {"dayofweek": "dow", "dow_iso": "isodow", "dayofweek_iso": "isodow", "dayofyear": "doy"}
_SYNONYMS |= {"min": "minute", "sec": "second", "dayofmonth": "day", "weekofyear": "week"}

PARTS: dict[str, tuple[Callable[[datetime], int], Any]] = {
    **{
        part: (operator.attrgetter(part), getattr(pc, part))
        for part in ("year", "month", "day", "hour", "minute", "second")
    },
    "quarter": (lambda t: (t.month + 2) // 3, pc.quarter),
    "week": (lambda t: t.isocalendar().week, pc.iso_week),
    "doy": (lambda t: t.timetuple().tm_yday, pc.day_of_year),
    "dow": (lambda t: t.isoweekday() % 7, partial(pc.day_of_week, week_start=7)),
    "isodow": (datetime.isoweekday, partial(pc.day_of_week, count_from_zero=False)),
    "weekday": (datetime.weekday, pc.day_of_week),
}
_DOW_FROM_1 = (lambda t: t.isoweekday() % 7 + 1, partial(pc.day_of_week, week_start=7, count_from_zero=False))


def _unit(text: str, *choices: str) -> str:
    name = text.lower().removesuffix("s")
    if (unit := _SYNONYMS.get(name, name)) not in choices:
        raise ValueError(
            f"Python does not take the unit {text!r} here; use one of {', '.join(choices)}, or {IN_THE_MODEL}"
        )
    return unit


def _moment(dialect: Dialect, term: Term) -> Term:
    return coerced(dialect, expect(term, "a timestamp", Kind.TIMESTAMP, Kind.DATE, Kind.TEXT), TIMESTAMP)


@function("INTERVAL")
def _interval(dialect: Dialect, amount: Term, unit: Term) -> Term:
    text = f"{getattr(amount, 'value', '')} {literal_text(unit, 'a unit')}"
    # With a unit outside the quotes, warehouses differ on what a fraction means.
    if not re.fullmatch(r"(\s*[-+]?\d{1,9}\s*[a-zA-Z_]+)+\s*", text):
        raise ValueError("an interval must be a literal of whole units, as in interval '90 minutes'")
    try:
        counts = re.findall(r"([-+]?\d+)\s*([a-zA-Z_]+)", text)
        length = sum((int(count) * _LENGTHS[_unit(name, *_LENGTHS)] for count, name in counts), timedelta())
    except OverflowError:
        raise ValueError(f"the interval {text!r} is too long") from None
    return constant(length, DURATION)


def date_arithmetic(name: str, dialect: Dialect, left: Term, right: Term) -> Term:
    match left.kind.value, name, right.kind.value:
        case (
            ("duration", "+", "date" | "timestamp") | ("integer", "+", "date") | ("integer", "*", "duration")
        ):
            return date_arithmetic(name, dialect, right, left)
        case ("date", "+" | "-", "integer"):
            return apply(lambda day, count: OPERATORS[name](day, timedelta(count)), [left, right], DATE)
        case ("date", "-", "date") if not dialect.has_day_intervals:
            return apply(
                lambda x, y: (x - y).days,
                [left, right],
                count_type(dialect),
                lambda x, y: pc.days_between(y, x),
            )
        case ("date", "+" | "-", "duration") if dialect.has_day_intervals:
            raise ValueError(
                "the type of a date plus an interval varies on Spark; cast the date to timestamp_ntz"
            )
        case ("date" | "timestamp", "+" | "-", "duration"):
            return _shifted(name, _moment(dialect, left), right)
        case ("date" | "timestamp", "-", "date" | "timestamp"):
            return _elapsed(_moment(dialect, right), _moment(dialect, left))
        case ("duration", "+" | "-", "duration") | ("duration", "*", "integer"):
            return apply(OPERATORS[name], [left, right], DURATION)
    raise ValueError(
        f"Python does not evaluate {described(left)} {name} {described(right)}; {mend(left, right)}"
    )


def _shifted(name: str, moment: Term, interval: Term) -> Term:
    kernel = pc.add_checked if name == "+" else pc.subtract_checked
    return apply(
        OPERATORS[name],
        [moment, interval],
        TIMESTAMP,
        lambda x, y: checked_timestamps(kernel(x, y).view(pa.int64())),
    )


def _elapsed(start: Term, end: Term) -> Term:
    return apply(operator.sub, [end, start], DURATION, pc.subtract)


def _count(interval: Term, length: timedelta) -> Term:
    """How many whole lengths an interval holds, rounded towards zero."""
    micros = length // _LENGTHS["microsecond"]
    return apply(
        lambda x: quotient(x, length), [interval], BIGINT, lambda x: pc.divide(x.view(pa.int64()), micros)
    )


def quotient(left: Any, right: Any) -> int:
    """SQL rounds a quotient towards zero, and Python rounds it down."""
    floored: int = left // right
    return floored if floored >= 0 else -(-left // right)


def seconds_in(interval: Term) -> Term:
    micros = cast(DUCKDB, _count(interval, _LENGTHS["microsecond"]), FLOAT)
    return apply(lambda x: x / 1e6, [micros], FLOAT, lambda x: pc.divide(x, 1e6))


@function("epoch")
def _epoch(dialect: Dialect, term: Term) -> Term:
    return seconds_in(_since_1970(dialect, term))


def _since_1970(dialect: Dialect, term: Term) -> Term:
    return (
        term if term.kind is Kind.DURATION else _elapsed(constant(_EPOCH, TIMESTAMP), _moment(dialect, term))
    )


def _part(part: str, dialect: Dialect, term: Term) -> Term:
    if term.kind is Kind.DURATION:
        raise ValueError(
            f"warehouses differ on the {part} of an interval; "
            "use extract(epoch from a - b), or on Spark timestampdiff(second, b, a)"
        )
    row, kernel = _DOW_FROM_1 if part == "dow" and dialect.sunday else PARTS[part]
    return apply(row, [_moment(dialect, term)], count_type(dialect), kernel)


for _name in (
    *PARTS.keys() - {"doy", "dow", "weekday"},
    "dayofweek",
    "dayofmonth",
    "dayofyear",
    "weekofyear",
):
    function(_name)(partial(_part, _SYNONYMS.get(_name, _name)))
function("weekday")(lambda dialect, term: _part(dialect.weekday_part, dialect, term))


@function("extract")
def _extract(dialect: Dialect, unit: Term, term: Term) -> Term:
    part = _unit(literal_text(unit, "a date part"), *(name for name in PARTS if name != "weekday"), "epoch")
    if part == "epoch" and dialect.epoch_type == FLOAT:
        return _epoch(dialect, term)
    if part == "epoch":
        micros = _count(_since_1970(dialect, term), _LENGTHS["microsecond"])
        return _millionths(micros, dialect.epoch_type)
    if part == "second" and dialect.second_type:
        micros = apply(lambda t: t.second * 1_000_000 + t.microsecond, [_moment(dialect, term)], INTEGER)
        return _millionths(micros, dialect.second_type)
    return cast(
        dialect, _part(part, dialect, term), DECIMAL if dialect.parts_are_decimals else count_type(dialect)
    )


def _millionths(micros: Term, result: Any) -> Term:
    def kernel(array: pa.Array) -> pa.Array:
        return array.cast(pa.decimal128(19, 0)).view(pa.decimal128(19, 6))

    return apply(lambda count: EXACT.scaleb(count, -6), [micros], result, kernel)


@function("date_part, datepart")
def _date_part(dialect: Dialect, unit: Term, term: Term) -> Term:
    part = _extract(dialect, unit, term)
    return cast(dialect, part, FLOAT) if dialect.parts_are_decimals else part


@function("date_trunc")
def _date_trunc(dialect: Dialect, unit: Term, term: Term) -> Term:
    return _truncated(_unit(literal_text(unit, "a unit"), *_LENGTHS, *_MONTHS), _moment(dialect, term))


def _truncated(unit: str, moment: Term) -> Term:
    def row(value: datetime) -> datetime:
        if unit in _MONTHS:
            return datetime(value.year, value.month - (value.month - 1) % _MONTHS[unit], 1)
        return value - (value - datetime.min) % _LENGTHS[unit]  # the first day of year 1 is a Monday

    return apply(row, [moment], TIMESTAMP, partial(pc.floor_temporal, unit=unit))


def _boundaries_between(dialect: Dialect, unit: Term, start: Term, end: Term) -> Term:
    name = _unit(literal_text(unit, "a unit"), *_LENGTHS, *_MONTHS)
    first, last = (_truncated("day" if name == "week" else name, _moment(dialect, x)) for x in (start, end))
    if name in _LENGTHS:
        return _count(_elapsed(first, last), _LENGTHS[name])
    return apply(
        lambda x, y: ((y.year - x.year) * 12 + y.month - x.month) // _MONTHS[name], [first, last], BIGINT
    )


@function("timestampdiff")
def _units_between(dialect: Dialect, unit: Term, start: Term, end: Term) -> Term:
    length = _LENGTHS[_unit(literal_text(unit, "a unit"), *_LENGTHS)]
    return _count(_elapsed(_moment(dialect, start), _moment(dialect, end)), length)


@function("date_diff, datediff")
def _date_diff(dialect: Dialect, first: Term, second: Term, third: Term | None = None) -> Term:
    counts_boundaries = dialect.date_diff_counts == "boundaries"
    if third:
        return (_boundaries_between if counts_boundaries else _units_between)(dialect, first, second, third)
    if counts_boundaries:
        raise ValueError("date_diff needs a unit, as in date_diff('day', a, b)")
    end, start = (_truncated("day", _moment(dialect, term)) for term in (first, second))
    return cast(dialect, _count(_elapsed(start, end), _LENGTHS["day"]), count_type(dialect))
