"""An expression before its columns have types."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from ..values import ColumnType
from .dialects import DUCKDB, Dialect

MAX_DEPTH = 64
MAX_SIZE = 50_000


@dataclass(frozen=True)
class Column:
    name: str
    dialect: Dialect | None = None  # whose rules of case apply; without one the name is exact
    quoted: bool = False

    depth: ClassVar[int] = 0
    size: ClassVar[int] = 1


@dataclass(frozen=True)
class Literal:
    value: Any
    type: ColumnType

    depth: ClassVar[int] = 0
    size: ClassVar[int] = 1


@dataclass(frozen=True)
class Call:
    """A function or operator. It has its own dialect, since `when` joins trees from different sources."""

    name: str
    args: tuple[Node, ...]
    dialect: Dialect = DUCKDB

    depth: int = field(init=False)
    size: int = field(init=False)  # a subtree that is used twice counts twice

    def __post_init__(self) -> None:
        object.__setattr__(self, "depth", 1 + max((arg.depth for arg in self.args), default=0))
        object.__setattr__(self, "size", 1 + sum(arg.size for arg in self.args) + self._repeated_size())

    def _repeated_size(self) -> int:
        """These evaluate their first argument again for each comparison."""
        if self.name == "IN":
            return self.args[0].size * sum(not isinstance(arg, Literal) for arg in self.args[1:])
        return self.args[0].size if self.args and self.name in ("nullif", "BETWEEN") else 0


@dataclass(frozen=True)
class Sql:
    """DuckDB's SQL, with all that DuckDB needs to evaluate it if the interpreter cannot."""

    text: str
    settings: Settings
    names: tuple[str, ...]  # of its columns, as written
    args: tuple[Node, ...]  # those columns
    tree: Node | None  # None outside the subset

    depth: ClassVar[int] = 0
    size: ClassVar[int] = 1

    @staticmethod
    def of(text: str, settings: Settings, names: tuple[str, ...], tree: Node | None) -> Sql:
        return Sql(text, settings, names, tuple(Column(name, DUCKDB) for name in names), tree)


type Node = Column | Literal | Call | Sql
type Settings = frozendict[str, str]


def is_too_large(node: Node) -> bool:
    return node.depth > MAX_DEPTH or node.size > MAX_SIZE


def columns_in(node: Node) -> Iterator[Column]:
    if isinstance(node, Column):
        yield node
    elif isinstance(node, Call | Sql):
        for arg in node.args:
            yield from columns_in(arg)


def calls_in(node: Node) -> set[str]:
    return {node.name, *{*calls_in(arg) for arg in node.args}} if isinstance(node, Call) else set()


def map_columns(node: Node, function: Callable[[Column], Column]) -> Node:
    if isinstance(node, Sql) and node.tree:
        node = replace(node, tree=map_columns(node.tree, function))
    if isinstance(node, Call | Sql):
        return replace(node, args=tuple(map_columns(arg, function) for arg in node.args))
    return function(node) if isinstance(node, Column) else node
