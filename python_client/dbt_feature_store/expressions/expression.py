"""The public face of an expression, before and after its columns have types."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow as pa

from ..values import INTEGER, ColumnType
from .binding import Binder
from .by_duckdb import affects, columns_read, meaningful, require_duckdb
from .columns import ColumnEvaluator
from .dialects import DUCKDB, Dialect
from .functions import nan_as_null
from .names import quote, spelling_of
from .rewrites import IN_THE_MODEL
from .rows import OfRow, of_row
from .terms import Term
from .tree import Call, Column, Literal, Node, Settings, Sql, columns_in, map_columns

# Importing sqlglot is slow, and many engines have no SQL.
lazy from .parsing import parse

_MAX_LENGTH = 10_000


@dataclass(frozen=True)
class Expression:
    text: str
    tree: Node

    @staticmethod
    def parse(sql: str, dialect: str = "duckdb", settings: Mapping[str, object] = frozendict()) -> Expression:
        """Read SQL as docs/sql-in-python.md describes. `settings` are those of a DuckDB profile."""
        try:
            if len(sql) > _MAX_LENGTH:
                raise ValueError(f"it is over {_MAX_LENGTH:,} characters; {IN_THE_MODEL}")
            if dialect == DUCKDB.name:
                return Expression(sql, _parse_duckdb(sql, meaningful(settings)))
            return Expression(sql, parse(sql, Dialect(dialect)))
        except ValueError as error:
            raise _about(sql, error) from None

    @staticmethod
    def column(name: str) -> Expression:
        return Expression(quote(name), Column(name))

    @staticmethod
    def when(condition: Expression, value: Expression | None) -> Expression:
        """The value, or 1, where the condition holds. On other rows it is null, and is not evaluated."""
        value = value or Expression("1", Literal(1, INTEGER))
        tree = Call("CASE", (condition.tree, value.tree), DUCKDB)
        return Expression(f"case when {condition.text} then {value.text} end", tree)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column.name for column in columns_in(self.tree)))

    def resolve(self, available: Collection[str]) -> Expression:
        """The same expression, with each column spelled as it is among those available."""
        try:
            return Expression(self.text, map_columns(self.tree, lambda c: Column(spelling_of(c, available))))
        except ValueError as error:
            raise _about(self.text, error) from None

    def bind(self, types: Mapping[str, ColumnType]) -> Bound:
        binder = Binder(types)
        try:
            term = binder.bind(self.tree)
        except ValueError as error:
            raise _about(self.text, error) from None
        return Bound(nan_as_null(term), binder.uses_duckdb)


class Bound:
    """An expression with types. Both ways to run it give canonical values, or raise ValueError."""

    def __init__(self, term: Term, is_by_duckdb: bool) -> None:
        self._term = term
        self.is_by_duckdb = is_by_duckdb
        # A width decides only where arithmetic overflows, which no longer matters to the result.
        self.type = replace(term.type, bits=None, unsigned=False)
        self.of_row: OfRow = of_row(term)

    def evaluate(self, columns: Mapping[str, pa.Array], length: int) -> pa.Array:
        return ColumnEvaluator(columns, length).evaluate(self._term)


def _parse_duckdb(sql: str, settings: Settings) -> Node:
    try:
        tree = parse(sql, DUCKDB)
    except ValueError as refusal:
        require_duckdb(refusal)
        return Sql.of(sql, settings, columns_read(sql, settings), None)
    if isinstance(tree, Column):
        return tree
    names = tuple(dict.fromkeys(column.name for column in columns_in(tree)))
    return Sql.of(sql, settings, names, None if affects(settings, tree) else tree)


def _about(text: str, error: ValueError) -> ValueError:
    shown = text if len(text) <= 200 else text[:200] + "..."
    return ValueError(f"in the expression `{shown}`: {error}")
