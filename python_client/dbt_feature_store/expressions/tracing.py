"""Turns a row-wise pandas filter into an expression, by calling it on a stand-in that records."""

import re
from collections.abc import Callable
from datetime import timedelta
from functools import partialmethod
from typing import Any, NoReturn

import numpy as np
lazy import pandas as pd

from ..values import ColumnType, Kind, plain, type_of
from .expression import Expression
from .names import quote
from .tree import Call, Literal, is_too_large


def trace(function: Callable[[Any], Any]) -> Expression | None:
    """The filter as an expression, or None if it does anything but the row-wise things recorded here."""
    try:
        first, second = (_record("IS TRUE", "{}", _mask(function(_Frame())))._expression for _ in range(2))
    except Exception, _NotRowWise:
        return None
    return first if first == second else None  # it may read the clock, or draw a random number


class _NotRowWise(BaseException):
    """Not an Exception, so that neither the filter nor a library can catch it and take another path."""


def _refuse(*_: object, **__: object) -> NoReturn:
    raise _NotRowWise


class _StandIn:
    """Refuses every question that an ordinary object would answer differently from a real frame."""

    __bool__ = __len__ = __iter__ = __contains__ = __array__ = __hash__ = __setattr__ = _refuse
    __repr__ = __str__ = __format__ = __eq__ = __ne__ = __getattr__ = _refuse
    __class__ = property(_refuse)


class _Frame(_StandIn):
    def __getitem__(self, name: object) -> _Series:
        if type(name) is not str:
            _refuse()
        return _record("pandas column", "{}", Expression.column(name))

    def __getattr__(self, name: str) -> _Series:  # type: ignore[override]
        return _refuse() if name.startswith("_") or hasattr(pd.DataFrame, name) else self[name]


class _Recorded(_StandIn):
    _expression: Expression

    def __init__(self, expression: Expression) -> None:
        object.__setattr__(self, "_expression", expression)


def _record(name: str, sql: str, *operands: object) -> _Series:
    parts = [_expression_of(operand) for operand in operands]
    call = Call(name, tuple(part.tree for part in parts))
    if is_too_large(call):
        _refuse()
    return _Series(Expression(sql.format(*(part.text for part in parts)), call))


def _expression_of(operand: Any) -> Expression:
    if type(operand) is Expression:
        return operand
    if type(operand) is _Series:
        return operand._expression
    if getattr(operand, "nanosecond", 0) or getattr(operand, "nanoseconds", 0):
        _refuse()
    value, value_type = plain(operand), type_of(operand)
    # pandas treats decimals and each spelling of null in their own ways, and an enum is not its value.
    if value_type.kind in (Kind.OTHER, Kind.UNKNOWN, Kind.DECIMAL) or not _is_same(
        value, operand, value_type
    ):
        _refuse()
    return Expression(_sql_of(value, value_type), Literal(value, value_type))


def _is_same(value: object, operand: object, value_type: ColumnType) -> bool:
    return value_type.kind is Kind.UUID or bool(getattr(operand, "tzinfo", None)) or bool(value == operand)


def _sql_of(value: object, value_type: ColumnType) -> str:
    if isinstance(value, int):
        return str(value).lower()
    if isinstance(value, timedelta):
        return f"interval '{value // timedelta(microseconds=1)} microseconds'"
    text = quote(str(value), "'")
    if value_type.kind in (Kind.TEXT, Kind.UUID):
        return text
    return f"{text}::{'double' if value_type.kind is Kind.FLOAT else value_type.kind.value}"


def _mask(series: object) -> Expression:
    if type(series) is not _Series:
        _refuse()
    return _record("pandas mask", "{}", series)._expression


def _comparison(symbol: str) -> Callable[[_Series, object], _Series]:
    sql = f"coalesce({{}} {symbol} {{}}, {'true' if symbol == '<>' else 'false'})"
    return lambda self, other: _record(f"pandas {symbol}", sql, self, other)


def _operator(symbol: str, reflected: bool = False) -> Callable[[_Series, object], _Series]:
    sql = f"({{}} {symbol} {{}})"
    return lambda self, other: _record(
        f"pandas {symbol}", sql, *((other, self) if reflected else (self, other))
    )


def _floor_operator(symbol: str, sql: str) -> Callable[[_Series, object], _Series]:
    def record(self: _Series, divisor: object) -> _Series:
        # A zero among integer divisors turns the whole column to floats, which is not row-wise.
        if type(plain(divisor)) not in (int, float) or not divisor:
            _refuse()
        return _record(f"pandas {symbol}", sql, self, divisor)

    return record


def _connective(name: str) -> Callable[[_Series, object], _Series]:
    def record(self: _Series, other: object) -> _Series:
        return _record(f"pandas {name}", f"({{}} {name.lower()} {{}})", _mask(self), _mask(other))

    return record


class _Series(_Recorded):
    __eq__ = eq = _comparison("=")  # type: ignore[assignment]
    __ne__ = ne = _comparison("<>")  # type: ignore[assignment]
    __lt__ = lt = _comparison("<")
    __le__ = le = _comparison("<=")
    __gt__ = gt = _comparison(">")
    __ge__ = ge = _comparison(">=")
    __add__ = add = _operator("+")
    __sub__ = sub = _operator("-")
    __mul__ = mul = _operator("*")
    __truediv__ = div = _operator("/")
    __radd__, __rsub__ = _operator("+", True), _operator("-", True)
    __rmul__, __rtruediv__ = _operator("*", True), _operator("/", True)
    __mod__ = mod = _floor_operator("%", "(({0} % {1} + {1}) % {1})")
    __floordiv__ = _floor_operator("//", "floor({} / {})")
    __and__, __or__ = _connective("AND"), _connective("OR")
    __iadd__ = __isub__ = __imul__ = __itruediv__ = __imod__ = __ifloordiv__ = _refuse  # may change the frame
    __array_priority__ = 1000  # so that a NumPy scalar on the left defers to these operators

    def __iand__(self, other: object) -> _Series:
        return self._become(self & other)

    def __ior__(self, other: object) -> _Series:
        return self._become(self | other)

    def _become(self, result: _Series) -> _Series:
        if getattr(self._expression.tree, "name", None) == "pandas column":  # it may change the frame
            _refuse()
        object.__setattr__(self, "_expression", result._expression)
        return self

    def __invert__(self) -> _Series:
        return _record("pandas NOT", "(not {})", _mask(self))

    def __neg__(self) -> _Series:
        return _record("pandas NEGATE", "(- {})", self)

    def __abs__(self) -> _Series:
        return _record("pandas abs", "abs({})", self)

    def isna(self) -> _Series:
        return _record("IS NULL", "({} is null)", self)

    def notna(self) -> _Series:
        return ~self.isna()

    def fillna(self, value: object) -> _Series:
        return _record("pandas fillna", "coalesce({}, {})", self, value)

    def between(self, left: object, right: object, inclusive: str = "both") -> _Series:
        has_left, has_right = {"both": (1, 1), "left": (1, 0), "right": (0, 1), "neither": (0, 0)}[inclusive]
        return (self.ge if has_left else self.gt)(left) & (self.le if has_right else self.lt)(right)

    def isin(self, values: Any) -> _Series:
        if (
            not isinstance(values, list | tuple | set | frozenset | range | np.ndarray)
            or len(values) > 10_000
        ):
            _refuse()
        options = sorted(map(_expression_of, values), key=lambda option: option.text)  # a set has no order
        if not all(isinstance(option.tree, Literal) for option in options):
            _refuse()
        places = ", ".join(["{}"] * len(options)) or "null"
        return _record("pandas isin", f"coalesce({{}} in ({places}), false)", self, *options)

    abs, isnull, notnull = __abs__, isna, notna

    @property
    def dt(self) -> _Times:
        return _Times(self._expression)

    @property
    def str(self) -> _Texts:
        return _Texts(self._expression)


class _Texts(_Recorded):
    def _method(self, name: str, sql_name: str) -> _Series:
        return _record(f"pandas {name}", f"{sql_name}({{}})", self._expression)

    lower, upper = partialmethod(_method, "lower", "lower"), partialmethod(_method, "upper", "upper")
    strip, len = partialmethod(_method, "strip", "trim"), partialmethod(_method, "len", "length")

    def startswith(self, pat: object, na: object = ...) -> _Series:
        return self._test("startswith", "starts_with", pat, na)

    def endswith(self, pat: object, na: object = ...) -> _Series:
        return self._test("endswith", "ends_with", pat, na)

    def contains(self, pat: str, case: bool = True, *, na: object = ..., regex: bool = True) -> _Series:
        # pandas has two regex engines and two ways to ignore case. They agree on choices of plain words.
        if (regex and not re.fullmatch(r"[\w |/@:,=-]*", pat)) or not (case or (regex and pat.isascii())):
            _refuse()
        pattern = ("" if case else "(?i)") + (pat if regex else re.escape(pat))
        return self._test("contains", "regexp_matches", pattern, na)

    def _test(self, name: str, sql_name: str, pattern: object, na: object) -> _Series:
        if type(pattern) is not str or not (na is ... or type(na) is bool):
            _refuse()
        found = _record(f"pandas {name}", f"{sql_name}({{}}, {{}})", self._expression, pattern)
        return _record("pandas mask", "coalesce({}, false)", found) if na is ... else found.fillna(na)


class _Times(_Recorded):
    def total_seconds(self) -> _Series:
        return _record("pandas total_seconds", "epoch({})", self._expression)

    def __getattr__(self, name: str) -> _Series:  # type: ignore[override]
        if name in ("dayofweek", "day_of_week", "weekday"):
            return _record("pandas weekday", "(isodow({}) - 1)", self._expression)
        if name in ("dayofyear", "day_of_year"):
            return _record("pandas doy", "dayofyear({})", self._expression)
        if name not in ("year", "quarter", "month", "day", "hour", "minute", "second"):
            _refuse()
        return _record(f"pandas {name}", f"{name}({{}})", self._expression)
