"""A table's definition, for columns of known types: it makes events of rows, and reads timelines."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any, Self

from ..expressions import Bound, Expression
from ..features import HistoryTable, Table
from ..offline import Layout, history_stream
from ..values import FLOAT, TIMESTAMP, UNKNOWN, ColumnType, Kind
from .parsing import Key, Parser, Reader, Row, WiderType
from .timeline import Event, Older, Timeline

type Answer = dict[str, Any]
type Parts = Sequence[Any]

FIRST_INPUT = 2  # an event's time and id come before its inputs


def unlimited(column_type: ColumnType) -> ColumnType:
    """The type in which values are kept: their kind and their order."""
    return ColumnType(column_type.kind, labels=column_type.labels)


def answered(column_type: ColumnType) -> ColumnType:
    """The type in which values are given out."""
    return FLOAT if column_type.kind is Kind.DECIMAL else ColumnType(column_type.kind)


def sortable(value: Any) -> tuple[Any, ...]:
    """A sort key that puts nulls lowest, also inside arrays and structs."""
    if value is None:
        return ()
    if type(value) is list or type(value) is dict:
        return (tuple(map(sortable, value.values() if type(value) is dict else value)),)
    return (value,)


class Evaluator(ABC):
    """It never changes. A column of a new type makes a new one, which takes over the timelines."""

    result_types: dict[str, ColumnType]  # by name in answers
    # By id, the type of each input that an event holds, in the order of its fields.
    input_types: dict[str, ColumnType]
    # For each lifetime summary, the name and type of each column that holds a part of it.
    part_columns: Sequence[Sequence[tuple[str, ColumnType]]] = ()

    def __init__(self, table: Table, types: Mapping[str, ColumnType]) -> None:
        self.table = table
        self.types = {name: types.get(name, UNKNOWN) for name in table.columns}
        if table.reads_timestamp:  # then its zone matters
            known = types.get(table.timestamp_column, UNKNOWN)
            self.types[table.timestamp_column] = TIMESTAMP if table.in_dbt or known == UNKNOWN else known
        # A user's function may read any column, and is to see it as the user had it.
        self.all_types = dict(types) | self.types if table.needs_frame else self.types
        self.id_type = self.types[table.event_id_column] if table.event_id_column else UNKNOWN

    def use_inputs(self, readers: Iterable[tuple[str, Reader]]) -> None:
        self.parser = Parser(self.table, self.types, list(readers))

    def bind(self, expression: Expression, types: Mapping[str, ColumnType]) -> Bound:
        try:
            return expression.bind(types)
        except ValueError as error:
            raise ValueError(f"{self.table.name}: {error}") from None

    def with_types(self, types: Mapping[str, ColumnType]) -> Self:
        merged = self.all_types | dict(types)
        return self if merged == self.all_types else type(self)(self.table, merged)

    def wide_enough_for(self, row: Row) -> Self:
        evaluator = self
        while True:
            try:
                evaluator.parser.parse(row)
                return evaluator
            except WiderType as wider:
                try:
                    evaluator = evaluator.with_types({wider.column: wider.type})
                except ValueError as error:
                    raise ValueError(
                        f"column {wider.column!r} holds {row[wider.column]!r}: {error}"
                    ) from None

    @cached_property
    def layout(self) -> Layout:
        table, stream = self.table, history_stream(self.table.name, self.table.in_dbt)
        definitions = (
            {f.name: f.definition for f in table.aggregates} if isinstance(table, HistoryTable) else {}
        )
        return Layout(
            table.entity,
            table.keys,
            table.timestamp_column,
            self.all_types,
            self.result_types,
            stream,
            definitions,
        )

    @abstractmethod
    def event(self, row: Row) -> tuple[Key, Event]:
        """With a null key, the event has only its time. Raises WiderType, or ValueError."""

    def events(self, columns: Sequence[Iterable[Any]]) -> list[Event]:
        """The events whose times, ids and inputs are these."""
        return list(zip(*columns, strict=False))

    def moment_of(self, event: Event) -> int:
        """When the event became known."""
        return event[0]  # type: ignore[no-any-return]

    @abstractmethod
    def read(self, timeline: Timeline | None, moment: int, is_lookup: bool = False) -> Answer:
        """A lookup's work may be kept for the next, since no event need come between them."""

    @abstractmethod
    def trim(self, timeline: Timeline, before: int) -> None:
        """Summarise the events before this time, but for any that a later moment needs."""

    def has_lists(self, summary: int) -> bool:
        """Whether the parts of this lifetime summary are lists."""
        return False

    def parts_to_store(self, older: Older) -> Sequence[Parts | None]:
        return older.parts

    def parts_from_store(self, parts: list[Parts | None]) -> Sequence[Parts | None]:
        return parts


def finisher(column_type: ColumnType) -> Callable[[Any], Any] | None:
    """What turns a value as it is kept into one to give out, if anything."""
    if column_type.kind is Kind.DECIMAL:
        return float
    return deepcopy if column_type.kind is Kind.OTHER else str if column_type.labels else None
