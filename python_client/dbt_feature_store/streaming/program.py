"""A table's definition, made ready to run on columns of known types."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Protocol, Self

from ..definitions import Table
from ..expressions import Bound, Expression
from ..stores import Layout, Record
from ..values import FLOAT, OTHER, TIMESTAMP, UNKNOWN, ColumnType, Kind, key_converter
from .parsing import Event, Key, Parsed, RowFilter, WiderType, parser

NEVER = -(1 << 62)
WHOLE_ROW = "__f__row"
PARTIAL_ROW = "__f__partial"  # is in a whole row that was rebuilt from the few columns that had been stored

Values = dict[str, Any]
Taken = tuple[Values, Record | None]  # a key's features, and the event's record unless it was a retry


class Cells(Protocol):
    """One key's row of state columns, as docs/latest-models.md lays them out."""

    def __call__(self, column: str, column_type: ColumnType) -> Any:
        """The value, or list of values; None if there is no such column."""


def kept_type(column_type: ColumnType) -> ColumnType:
    """The type in which values are kept and served."""
    return FLOAT if column_type.kind is Kind.DECIMAL else ColumnType(column_type.kind)


def sortable(value: Any) -> tuple[Any, ...]:
    """A sort key that puts nulls lowest, also inside arrays and structs."""
    if value is None:
        return ()
    if type(value) is list or type(value) is dict:
        return (tuple(map(sortable, value.values() if type(value) is dict else value)),)
    return (value,)


class Program(ABC):
    """It never changes. A column of a new type makes a new program, which takes over the keys' states."""

    result_types: dict[str, ColumnType]  # by served name
    # A state has `newest`, the time of its newest event, and `moment`, the time that `update()` answers for.
    new: Callable[..., Any]  # an unseen key's state
    take: Callable[[Any, Event, tuple[Any, ...]], Taken]  # folds in an event, given with its columns
    read: Callable[[Any, int], Values]  # at a time no earlier than the state's newest

    def __init__(self, table: Table, types: Mapping[str, ColumnType]) -> None:
        self.table = table
        self.types = {name: types.get(name, UNKNOWN) for name in table.columns}
        visible = self.types | {table.timestamp_column: TIMESTAMP}
        self.row_filters: dict[str, RowFilter] = {}  # by the name that the inputs read them under
        self.inputs = self._bind_inputs(visible)
        self.input_types = {id: kept_type(bound.type) for id, bound in self.inputs.items()}
        self.id_type = self.types[table.event_id_column] if table.event_id_column else UNKNOWN
        self.parse = parser(table, self.types, self.inputs, self.row_filters)
        self._key_converters = {name: key_converter(self.types[name]) for name in table.keys}

    def _bind_inputs(self, types: Mapping[str, ColumnType]) -> dict[str, Bound]:
        return {id: self.bind(expression, types) for id, expression in self.table.inputs.items()}

    def bind(self, expression: Expression, types: Mapping[str, ColumnType]) -> Bound:
        try:
            return expression.bind(types)
        except ValueError as error:
            raise ValueError(f"{self.table.name}: {error}") from None

    def with_types(self, types: Mapping[str, ColumnType]) -> Self:
        merged = self.types | {name: types[name] for name in types.keys() & self.types.keys()}
        return self if merged == self.types else type(self)(self.table, merged)

    def learn(self, row: Mapping[str, Any]) -> tuple[Self, Parsed | None]:
        """Parse a row with this program, or with one whose types are wide enough."""
        program = self
        while True:
            try:
                return program, program.parse(row)
            except WiderType as wider:
                try:
                    program = program.with_types({wider.column: wider.type})
                except ValueError as error:
                    raise ValueError(
                        f"column {wider.column!r} holds {row[wider.column]!r}: {error}"
                    ) from None

    def key(self, parts: Mapping[str, object]) -> Key:
        """The key that a lookup names; None if a part of it is null."""
        values = []
        for name, convert in self._key_converters.items():
            try:
                values.append(convert(parts[name]))
            except ValueError as error:
                raise ValueError(f"column {name!r}: {error}") from None
        if len(values) == 1:
            return values[0]
        return None if None in values else tuple(values)

    @property
    def layout(self) -> Layout:
        table = self.table
        inputs = self.types | ({WHOLE_ROW: OTHER} if table.needs_frame else {})
        return Layout(table.entity, table.keys, table.timestamp_column, inputs, self.result_types)

    @abstractmethod
    def thaw(self, cells: Cells) -> Any:
        """A key's state from its row of state columns."""
