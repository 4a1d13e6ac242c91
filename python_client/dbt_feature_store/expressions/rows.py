"""Turns a term into a function of one row, for the code that runs on each event."""

from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import Any

from .terms import Apply, Case, Coalesce, Constant, Input, Logic, Term, failure, is_null

type Row = Mapping[str, Any]
type OfRow = Callable[[Row], Any]


def of_row(term: Term) -> OfRow:
    match term:
        case Input():
            return itemgetter(term.name)
        case Constant(value=value):
            return lambda _: value
        case Apply(args=(Input() as column, Constant() as fixed), takes_nulls=False):
            return _column_with_constant(term, column.name, fixed.value)
        case Apply(args=(left, right), takes_nulls=False):
            return _binary(term, of_row(left), of_row(right))
        case Apply():
            return _apply(term, [of_row(arg) for arg in term.args])
        case Logic():
            return _logic(term.decisive, [of_row(arg) for arg in term.args])
        case Case(branches=((when, then),)) if is_null(term.default):
            holds, value_of = of_row(when), of_row(then)
            return lambda row: value_of(row) if holds(row) else None
        case Case():
            return _case([(of_row(when), of_row(then)) for when, then in term.branches], of_row(term.default))
        case Coalesce():
            return _coalesce([of_row(arg) for arg in term.args])
    raise TypeError(term)


def _apply(term: Apply, args: list[OfRow]) -> OfRow:
    function, on_null, takes_nulls = term.function, term.on_null, term.takes_nulls

    def apply(row: Row) -> Any:
        values = []
        for arg in args:
            if (value := arg(row)) is None and not takes_nulls:
                return on_null
            values.append(value)
        try:
            return function(*values)
        except ArithmeticError as error:
            raise failure(error, *values) from None

    return apply


# The two commonest shapes of `_apply`, without its loop.
def _column_with_constant(term: Apply, name: str, y: object) -> OfRow:
    function, on_null = term.function, term.on_null

    def apply(row: Row) -> Any:
        try:
            return on_null if (x := row[name]) is None else function(x, y)
        except ArithmeticError as error:
            raise failure(error, x, y) from None

    return apply


def _binary(term: Apply, left: OfRow, right: OfRow) -> OfRow:
    function, on_null = term.function, term.on_null

    def apply(row: Row) -> Any:
        try:
            return on_null if (x := left(row)) is None or (y := right(row)) is None else function(x, y)
        except ArithmeticError as error:
            raise failure(error, x, y) from None

    return apply


def _logic(decisive: bool, args: list[OfRow]) -> OfRow:
    def logic(row: Row) -> bool | None:
        result: bool | None = not decisive
        for arg in args:
            if (value := arg(row)) == decisive:
                return decisive
            if value is None:
                result = None
        return result

    return logic


def _case(branches: list[tuple[OfRow, OfRow]], default: OfRow) -> OfRow:
    def case(row: Row) -> Any:
        for when, then in branches:
            if when(row):
                return then(row)
        return default(row)

    return case


def _coalesce(args: list[OfRow]) -> OfRow:
    def coalesce(row: Row) -> Any:
        for arg in args:
            if (value := arg(row)) is not None:
                return value
        return None

    return coalesce
