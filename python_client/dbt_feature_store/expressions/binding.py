"""Turns a tree into a typed term: by the interpreter's functions, or else by DuckDB."""

import inspect
from collections.abc import Mapping
from functools import cache

from ..values import ColumnType
from .by_duckdb import by_duckdb, require_duckdb
from .functions import FUNCTIONS
from .terms import NULL, Term, column, constant
from .tree import Call, Column, Literal, Node, Sql, columns_in


class Binder:
    def __init__(self, types: Mapping[str, ColumnType]) -> None:
        self._types = types
        self.uses_duckdb = False

    def bind(self, node: Node) -> Term:
        match node:
            case Literal():
                return constant(node.value, node.type, is_literal=True)
            case Column() if node.name not in self._types:
                raise ValueError(f"there is no column {node.name!r} among {list(self._types)}")
            case Column():
                return column(node.name, self._types[node.name])
            case Call():
                return FUNCTIONS[node.name](node.dialect, *map(self.bind, node.args))
            case Sql():
                return self._sql(node)

    def _sql(self, node: Sql) -> Term:
        inputs = dict(zip(node.names, map(self.bind, node.args), strict=True))
        if node.tree is not None:
            try:
                return self.bind(node.tree)
            except ValueError as refusal:
                require_duckdb(refusal)  # it takes more, and says what is wrong with the rest
        if len({name.lower() for name in node.names}) < len({arg.name for arg in columns_in(node)}):
            raise ValueError("DuckDB cannot tell apart columns that differ only in case; rename one")
        self.uses_duckdb = True
        return by_duckdb(node.text, node.settings, inputs)


def check(call: Call) -> None:
    """Refuse a call that is wrong whatever its columns' types, by trying it with only its literals."""
    builder = FUNCTIONS[call.name]
    if call.name in call.dialect.lacks.split():
        raise ValueError(f"{call.dialect} has no {call.name}; see its functions in docs/sql-in-python.md")
    try:
        _signature(builder).bind(call.dialect, *call.args)
    except TypeError:
        raise ValueError(f"Python does not evaluate {call.name} with {len(call.args)} arguments") from None
    builder(call.dialect, *(Binder({}).bind(arg) if isinstance(arg, Literal) else NULL for arg in call.args))


_signature = cache(inspect.signature)
