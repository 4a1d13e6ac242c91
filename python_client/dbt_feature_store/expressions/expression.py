"""The public face of an expression, before and after its columns have types."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from ..values import INTEGER, ColumnType, Kind
from .columns import ColumnEvaluator
from .dialects import DUCKDB, Dialect
from .functions import bind, nan_as_null
from .names import quote, spelling_of
from .rows import OfRow, of_row
from .terms import INTERVAL, Term
from .tree import Call, Column, Literal, Node, columns_in, map_columns

# Importing sqlglot is slow, and many engines have no SQL.
lazy from .parsing import parse


@dataclass(frozen=True)
class Expression:
    text: str
    tree: Node

    @staticmethod
    def parse(sql: str, dialect: str = "duckdb") -> Expression:
        """Read SQL, refusing whatever is outside the subset in docs/sql-in-python.md."""
        try:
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
        try:
            term = bind(self.tree, types)
            if term.type == INTERVAL:
                raise ValueError("an interval cannot be a value; use date_diff or extract(epoch from ...)")
        except ValueError as error:
            raise _about(self.text, error) from None
        return Bound(nan_as_null(term))


class Bound:
    """An expression with types. Both ways to run it give canonical values, or raise ValueError."""

    def __init__(self, term: Term) -> None:
        self._term = term
        # A width decides only where arithmetic overflows, which no longer matters to the result.
        self.type = term.type if term.kind is Kind.DECIMAL else ColumnType(term.kind)
        self.of_row: OfRow = of_row(term)

    def evaluate(self, columns: Mapping[str, pa.Array], length: int) -> pa.Array:
        return ColumnEvaluator(columns, length).evaluate(self._term)


def _about(text: str, error: ValueError) -> ValueError:
    shown = text if len(text) <= 200 else text[:200] + "..."
    return ValueError(f"in the expression `{shown}`: {error}")
