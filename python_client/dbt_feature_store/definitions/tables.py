"""Feature tables as the engine runs them, whether they were declared in dbt or in Python.

Column names are spelled as in the rows that feed the table. Durations are microseconds.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import md5
from typing import Any

from ..aggregations import Aggregation, Reads
from ..expressions import Expression
from ..values import DATE, ColumnType
from .durations import DAY

FOREVER = 1 << 62
MOST_FEATURES = 1000


def _short_hash(*parts: str, digits: int = 8) -> str:
    return md5("\n".join(parts).encode(), usedforsecurity=False).hexdigest()[:digits]


def _text(expression: object) -> str:
    return expression.text if isinstance(expression, Expression) else ""


@dataclass(frozen=True)
class Aggregate:
    """A feature computed from a key's events. The ids are those of docs/latest-models.md."""

    name: str
    aggregation: Aggregation | Callable[[Any], object]
    column: Expression | None = None
    where: Expression | Callable[[Any], Any] | None = None
    window: int | None = None
    description: str = ""
    traced: Callable[[Any], Any] | None = None  # the row-wise function that `where` stands for

    @property
    def needs_frame(self) -> bool:
        """Whether a user's function has to see the window as a DataFrame."""
        return callable(self.aggregation) or callable(self.where)

    @cached_property
    def value_id(self) -> str | None:
        """The input that holds the column's value in matching events."""
        if self.column is None or callable(self.aggregation) or not self.aggregation.takes_column:
            return None
        return _short_hash(_text(self.where), self.column.text)

    @cached_property
    def match_id(self) -> str | None:
        """The input that marks matching events, where the value alone does not tell."""
        skips_nulls = not callable(self.aggregation) and self.aggregation.reads in (Reads.NUMBER, Reads.VALUE)
        if not isinstance(self.where, Expression) or skips_nulls:
            return None
        return _short_hash(self.where.text, "")

    @cached_property
    def state_id(self) -> str:
        name = "" if callable(self.aggregation) else self.aggregation.name
        return _short_hash(name, _text(self.where), _text(self.column))

    @property
    def inputs(self) -> dict[str, Expression]:
        where = self.where if isinstance(self.where, Expression) else None
        inputs = {}
        if self.value_id and self.column:
            inputs[self.value_id] = Expression.when(where, self.column) if where else self.column
        if self.match_id and where:
            inputs[self.match_id] = Expression.when(where, None)
        return inputs


@dataclass(frozen=True)
class Derived:
    """A feature computed from the aggregates, and from the derived features before it."""

    name: str
    expression: Expression
    description: str = ""


@dataclass(frozen=True, kw_only=True)
class Table:
    name: str
    entity: str
    keys: tuple[str, ...]
    timestamp_column: str
    event_id_column: str | None = None
    # Served name -> the feature or plain column behind it, in the order served.
    served: Mapping[str, str]
    # Only tables declared in dbt have these: what `update(source=...)` calls their rows, and the
    # warehouse's type for each column of those rows.
    source: str | None = None
    types: Mapping[str, ColumnType] = field(default_factory=dict)

    @property
    def in_dbt(self) -> bool:
        return self.source is not None

    @property
    def inputs(self) -> dict[str, Expression]:
        """What is kept of each event, by id."""
        raise NotImplementedError

    @property
    def widest(self) -> int:
        """The longest window or ttl; 0 if there is none."""
        raise NotImplementedError

    @property
    def needs_frame(self) -> bool:
        return False

    @property
    def identifiers(self) -> tuple[str, ...]:
        """The columns that are never rounded or widened."""
        return self.keys + ((self.event_id_column,) if self.event_id_column else ())

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that a row needs besides its timestamp, keys first."""
        read = (column for expression in self.inputs.values() for column in expression.columns)
        return tuple(
            name for name in dict.fromkeys((*self.identifiers, *read)) if name != self.timestamp_column
        )

    @property
    def tick(self) -> int:
        """What an event's time is floored to. A warehouse's DATE column will hold only its day."""
        return DAY if self.types.get(self.timestamp_column) == DATE else 1

    def floored(self, time: int) -> int:
        return time - time % self.tick

    @property
    def id_memory(self) -> int:
        return max(self.widest, DAY)


@dataclass(frozen=True, kw_only=True)
class HistoryTable(Table):
    aggregates: tuple[Aggregate, ...]
    derived: tuple[Derived, ...] = ()

    @cached_property
    def inputs(self) -> dict[str, Expression]:
        return {id: expression for feature in self.aggregates for id, expression in feature.inputs.items()}

    @cached_property
    def widest(self) -> int:
        return max((feature.window or 0 for feature in self.aggregates), default=0)

    @cached_property
    def needs_frame(self) -> bool:
        return any(feature.needs_frame for feature in self.aggregates)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        checked = (name for feature in self.aggregates if feature.column for name in feature.column.columns)
        names = dict.fromkeys((*super().columns, *checked))
        return tuple(name for name in names if name != self.timestamp_column)

    @cached_property
    def reach(self) -> int:
        """How far behind a key's newest event its events are kept."""
        if any(feature.needs_frame and feature.window is None for feature in self.aggregates):
            return FOREVER
        return self.widest

    @property
    def kept_inputs(self) -> list[str]:
        """The inputs that are read again after their event has arrived."""
        rereading = (feature for feature in self.aggregates if feature.window or feature.needs_frame)
        return list(dict.fromkeys(id for feature in rereading for id in feature.inputs))

    @property
    def state_hash(self) -> str:
        """Equal for tables that can take over each other's state."""
        states = sorted({f"{f.state_id} {f.window} {f.needs_frame}" for f in self.aggregates})
        return _short_hash(self.timestamp_column, self.event_id_column or "", *states, digits=16)


@dataclass(frozen=True, kw_only=True)
class PlainTable(Table):
    values: tuple[str, ...]
    ttl: int | None = None
    created_column: str | None = None
    descriptions: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def inputs(self) -> dict[str, Expression]:
        inputs = {str(number): Expression.column(name) for number, name in enumerate(self.values)}
        if self.created_column:
            inputs["created"] = Expression.column(self.created_column)
        return inputs

    @property
    def widest(self) -> int:
        return self.ttl or 0
