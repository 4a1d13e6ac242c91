"""Looks functions up by name, to turn a tree into a typed term."""

import inspect
import operator
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from ...values import ColumnType, Kind
from ..terms import INTERVAL, NULL, Constant, Input, Term, constant
from ..tree import Call, Column, Literal, Node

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


def bind(node: Node, types: Mapping[str, ColumnType]) -> Term:
    if isinstance(node, Literal):
        return constant(node.value, node.type, is_literal=True)
    if isinstance(node, Column):
        if node.name not in types:
            raise ValueError(f"there is no column {node.name!r} among {list(types)}")
        return NULL if types[node.name].kind is Kind.UNKNOWN else Input(types[node.name], node.name)
    return FUNCTIONS[node.name](node.dialect, *(bind(arg, types) for arg in node.args))


def check(call: Call) -> None:
    """Refuse a call that is wrong whatever its columns' types, by trying it with only its literals."""
    builder = FUNCTIONS[call.name]
    if call.name in call.dialect.lacks.split():
        raise ValueError(f"{call.dialect} has no {call.name}; see its functions in docs/sql-in-python.md")
    try:
        _signature(builder).bind(call.dialect, *call.args)
    except TypeError:
        raise ValueError(f"Python does not evaluate {call.name} with {len(call.args)} arguments") from None
    builder(call.dialect, *(bind(arg, {}) if isinstance(arg, Literal) else NULL for arg in call.args))


def expect(term: Term, wanted: str, *kinds: Kind) -> Term:
    if term.kind not in (*kinds, Kind.UNKNOWN):
        raise ValueError(f"expected {wanted}, not {described(term)}; add a cast")
    return term


def described(term: Term) -> str:
    name = "interval" if term.type == INTERVAL else term.kind.value
    if isinstance(term, Input):
        return f"the {name} column {term.name!r}"
    return f"the {name} {term.value!r}" if isinstance(term, Constant) and term.kind is Kind.TEXT else name


def literal_text(term: Term, what: str) -> str:
    if not isinstance(term, Constant) or term.kind is not Kind.TEXT or term.value is None:
        raise ValueError(f"{what} must be a text literal")
    return str(term.value)


_signature = cache(inspect.signature)
