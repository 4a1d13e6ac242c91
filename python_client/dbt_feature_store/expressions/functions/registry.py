"""The functions by name, and the checks of their arguments."""

import operator
from collections.abc import Callable
from typing import Any

from ...values import Kind
from ..rewrites import IN_THE_MODEL
from ..terms import Constant, Input, Term

type Builder = Callable[..., Term]

# Names that users call are in lower case. The others are operators and syntax.
FUNCTIONS: dict[str, Builder] = {}

NUMBERS = (Kind.INTEGER, Kind.DECIMAL, Kind.FLOAT)
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
}


def function[B: Builder](names: str) -> Callable[[B], B]:
    """Register `builder(dialect, *terms)` under comma-separated names."""

    def register(builder: B) -> B:
        FUNCTIONS.update(dict.fromkeys(names.split(", "), builder))
        return builder

    return register


def expect(term: Term, wanted: str, *kinds: Kind) -> Term:
    if term.kind not in (*kinds, Kind.UNKNOWN):
        raise ValueError(f"expected {wanted}, not {described(term)}; {mend(term)}")
    return term


def mend(*terms: Term) -> str:
    """Python casts neither to nor from these kinds."""
    return IN_THE_MODEL if any(term.kind in (Kind.OTHER, Kind.DURATION) for term in terms) else "add a cast"


def described(term: Term) -> str:
    name = term.kind.value
    if isinstance(term, Input):
        return f"the {name} column {term.name!r}"
    return f"the {name} {term.value!r}" if isinstance(term, Constant) and term.kind is Kind.TEXT else name


def literal_text(term: Term, what: str) -> str:
    if not isinstance(term, Constant) or term.kind is not Kind.TEXT or term.value is None:
        raise ValueError(f"{what} must be a text literal")
    return str(term.value)
