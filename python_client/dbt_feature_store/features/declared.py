"""Entities and features as users declare them in Python."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..expressions import Expression, trace
from .aggregations import AGGREGATIONS, Aggregation
from .tables import Aggregate
from .windows import parse_window


def _is_name(value: object) -> bool:
    return isinstance(value, str) and bool(value) and not value.startswith("__f__")


@dataclass(frozen=True)
class Entity:
    """What features describe, such as a user. A list of columns makes a composite key."""

    name: str
    key: str | Sequence[str] = field(compare=False)
    keys: tuple[str, ...] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        keys = tuple(self.key) if isinstance(self.key, list | tuple) else (self.key,)
        if not _is_name(self.name):
            raise ValueError(f"an entity's name is text, not {self.name!r}")
        if not keys or not all(map(_is_name, keys)) or len(set(keys)) < len(keys):
            raise ValueError(f"{self.name}: key {self.key!r} is not a column name or a list of distinct ones")
        object.__setattr__(self, "keys", keys)


@dataclass(frozen=True)
class Feature:
    """An aggregation over an entity's events.

    `aggregation` is a built-in name, or a function from the window's DataFrame to a value.
    `on` is the column that it reads. `window` is a duration such as "7d"; without one it covers all events.
    `where` is a SQL condition, or a function from the window's DataFrame to a boolean Series.
    """

    name: str
    entity: Entity
    aggregation: str | Callable[[Any], object]
    on: str | None = None
    window: str | None = None
    where: str | Callable[[Any], Any] | None = None
    description: str = field(default="", compare=False)
    definition: Aggregate = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not _is_name(self.name):
            raise ValueError(f"a feature's name is text that does not start with __f__, not {self.name!r}")
        if not isinstance(self.entity, Entity):
            raise ValueError(f"{self.name}: entity {self.entity!r} is not an Entity(name, key=...)")
        try:
            aggregation = self._aggregation()
            column, where, window = self._column(aggregation), self._where(), parse_window(self.window)
        except ValueError as error:
            raise ValueError(f"{self.entity.name}.{self.name}: {error}") from None
        definition = Aggregate(
            self.name,
            aggregation,
            column,
            where,
            window,
            self.description,
            function=self.aggregation if callable(self.aggregation) else None,
            where_function=self.where if callable(self.where) else None,
        )
        object.__setattr__(self, "definition", definition)

    def _aggregation(self) -> type[Aggregation] | None:
        if callable(self.aggregation):
            return None
        if not isinstance(self.aggregation, str) or self.aggregation not in AGGREGATIONS:
            raise ValueError(
                f"aggregation {self.aggregation!r} is unknown; "
                f"use a function or one of {', '.join(AGGREGATIONS)}"
            )
        return AGGREGATIONS[self.aggregation]

    def _column(self, aggregation: type[Aggregation] | None) -> Expression | None:
        if self.on is None:
            if aggregation and aggregation.reads.takes_column:
                raise ValueError(f"{aggregation.name} needs the column to read, as in on='price'")
            return None
        if not _is_name(self.on):
            raise ValueError(f"on={self.on!r} is not a column name")
        return Expression.column(self.on)

    def _where(self) -> Expression | None:
        if isinstance(self.where, str):
            return Expression.parse(self.where)
        if callable(self.where):
            return trace(self.where)
        if self.where is not None:
            raise ValueError(f"where={self.where!r} is neither SQL text nor a function")
        return None
