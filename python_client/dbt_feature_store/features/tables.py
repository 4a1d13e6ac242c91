"""Feature tables as the engine runs them, whether they were declared in dbt or in Python.

Column names are spelled as in the rows that feed the table. Durations are microseconds.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import md5
from typing import Any

from ..expressions import Expression
from ..values import DATE, ColumnType
from .aggregations import Aggregation, Reads
from .durations import DAY, FOREVER, LATENESS
from .windows import LIFETIME, Window

MOST_FEATURES = 1000


def _short_hash(*parts: str, digits: int = 8) -> str:
    return md5("\n".join(parts).encode(), usedforsecurity=False).hexdigest()[:digits]


def respelled(wanted: Iterable[str], given: Collection[Any]) -> dict[str, Any]:
    """The given name for each wanted one that differs from it only in case, as SQL names may."""
    absent = [name for name in wanted if name not in given]
    lowered = {name.lower(): name for name in given if isinstance(name, str)} if absent else {}
    return {name: lowered[name.lower()] for name in absent if name.lower() in lowered}


def _text(expression: Expression | None) -> str:
    return expression.text if expression else ""


@dataclass(frozen=True)
class Aggregate:
    """A feature computed from a key's events. The ids are those of docs/latest-models.md."""

    name: str
    aggregation: type[Aggregation] | None
    column: Expression | None = None
    where: Expression | None = None
    window: Window = LIFETIME
    description: str = ""
    function: Callable[[Any], object] | None = None  # the user's own, in place of `aggregation`
    where_function: Callable[[Any], Any] | None = None  # if it is row-wise, `where` stands for it

    @property
    def needs_frame(self) -> bool:
        """Whether a user's function has to see the window as a DataFrame."""
        return bool(self.function or (self.where_function and not self.where))

    @cached_property
    def value_id(self) -> str | None:
        """The input that holds the column's value in matching events."""
        if self.column and self.aggregation and self.aggregation.reads.takes_column:
            return _short_hash(_text(self.where), self.column.text)
        return None

    @cached_property
    def match_id(self) -> str | None:
        """The input that marks matching events, where the value alone does not tell."""
        skips_nulls = self.aggregation and self.aggregation.reads.skips_nulls
        return _short_hash(self.where.text, "") if self.where and not skips_nulls else None

    @cached_property
    def state_id(self) -> str:
        name = self.aggregation.name if self.aggregation else ""
        return _short_hash(name, _text(self.where), _text(self.column))

    @property
    def definition(self) -> str:
        return f"{self.state_id} {self.window}"

    @property
    def inputs(self) -> dict[str, Expression]:
        inputs = {}
        if self.value_id and self.column:
            inputs[self.value_id] = Expression.when(self.where, self.column) if self.where else self.column
        if self.match_id and self.where:
            inputs[self.match_id] = Expression.when(self.where, None)
        return inputs

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(name for part in (self.where, self.column) if part for name in part.columns)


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
    # The name in answers -> the feature or plain column behind it, in the order of answers.
    outputs: Mapping[str, str]
    # Only tables declared in dbt have these: what `update(source=...)` calls their rows, and the
    # warehouse's type for each column of those rows.
    source: str | None = None
    types: Mapping[str, ColumnType] = field(default_factory=dict)
    optional_columns: Collection[str] = ()  # null in a row that lacks them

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
    def reach(self) -> int:
        """How long before the earliest moment that it can be read at a key keeps its events."""
        return 0

    @property
    def needs_frame(self) -> bool:
        return False

    @property
    def identifiers(self) -> tuple[str, ...]:
        """The columns that are never rounded or widened."""
        return self.keys + ((self.event_id_column,) if self.event_id_column else ())

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The columns that a row needs besides its timestamp, keys first."""
        names = dict.fromkeys((*self.identifiers, *self._columns_read))
        return tuple(name for name in names if name != self.timestamp_column)

    @property
    def _columns_read(self) -> list[str]:
        return [name for expression in self.inputs.values() for name in expression.columns]

    @property
    def reads_timestamp(self) -> bool:
        return self.needs_frame or self.timestamp_column in self._columns_read

    @property
    def numbers(self) -> set[str]:
        """The columns that an aggregation takes as they are, and as numbers."""
        return set()

    @cached_property
    def tick(self) -> int:
        """A table whose timestamp is a date in the warehouse is read by the day."""
        return DAY if self.types.get(self.timestamp_column) == DATE else 1

    def floored(self, time: Any) -> Any:
        return time - time % self.tick

    def kept_from(self, present: Any) -> Any:
        """The earliest time of the events that a key keeps, given the earlier of its newest event and now."""
        return self.floored(present - LATENESS) - self.reach


@dataclass(frozen=True, kw_only=True)
class HistoryTable(Table):
    aggregates: tuple[Aggregate, ...]
    derived: tuple[Derived, ...] = ()

    @cached_property
    def inputs(self) -> dict[str, Expression]:
        return {id: expression for feature in self.aggregates for id, expression in feature.inputs.items()}

    @cached_property
    def widest(self) -> int:
        return max((feature.window.reach for feature in self.aggregates), default=0)

    @cached_property
    def reach(self) -> int:
        has_no_summary = any(f.needs_frame and f.window.is_lifetime for f in self.aggregates)
        return FOREVER if has_no_summary else self.widest

    @cached_property
    def needs_frame(self) -> bool:
        return any(feature.needs_frame for feature in self.aggregates)

    @property
    def _columns_read(self) -> list[str]:
        return [name for feature in self.aggregates for name in feature.columns]

    @cached_property
    def numbers(self) -> set[str]:
        summed = (f.column for f in self.aggregates if f.aggregation and f.aggregation.reads is Reads.NUMBER)
        return {name for column in summed if column for name in column.columns}

    @property
    def state_hash(self) -> str:
        """Equal for tables that can take over each other's timelines."""
        states = sorted({f"{f.definition} {f.needs_frame}" for f in self.aggregates})
        return _short_hash(*self.keys, self.timestamp_column, self.event_id_column or "", *states, digits=16)


@dataclass(frozen=True, kw_only=True)
class PlainTable(Table):
    values: tuple[str, ...]
    ttl: int | None = None
    created_column: str | None = None
    valid_to: Expression | None = None  # when a row is gone
    descriptions: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def inputs(self) -> dict[str, Expression]:
        inputs = {str(number): Expression.column(name) for number, name in enumerate(self.values)}
        if self.created_column:
            inputs["created"] = Expression.column(self.created_column)
        if self.valid_to:
            inputs["valid_to"] = self.valid_to
        return inputs

    @property
    def widest(self) -> int:
        return self.ttl or 0
