"""A slot is one aggregation's state over one window. Features that differ only in name share it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..aggregations import Aggregation, Fold, Reads, Tally, add
from ..definitions import Aggregate, HistoryTable
from ..expressions import Bound
from ..values import FLOAT, INTEGER, ColumnType, Kind
from .parsing import MOST_DIGITS
from .program import kept_type
from .segments import state_column

_NUMBERS = (Kind.UNKNOWN, Kind.BOOLEAN, Kind.INTEGER, Kind.FLOAT)


class Counts(dict[object, int]):
    """How often each value occurs, with the heap that a tally may use."""

    __slots__ = ("heap",)

    def __init__(self) -> None:
        self.heap: list[tuple[int, object]] = []

    def __missing__(self, value: object) -> int:
        return 0

    def __copy__(self) -> Counts:
        other = Counts()
        other.update(self)
        other.heap = list(self.heap)
        return other


class Slot:
    """`value`, `present` and `rank` are Python source over an event's `time`, `id` and inputs.

    `parts` are the variables that hold a fold's state. The first is None while the state is empty.
    """

    def __init__(self, name: str, feature: Aggregate, table: HistoryTable, inputs: Mapping[str, Bound]):
        assert isinstance(feature.aggregation, Aggregation)
        self.name = name
        self.feature = feature
        self.aggregation = aggregation = feature.aggregation
        self.state = aggregation.state
        self.folds = isinstance(self.state, Fold)
        self.adds = isinstance(self.state, Fold) and self.state.merge is add
        read = inputs[feature.value_id].type if feature.value_id else INTEGER
        self.value_type = kept_type(read)
        self.scale = None  # of a sum of decimals
        if self.adds and read.kind is Kind.DECIMAL:
            self.scale = MOST_DIGITS if read.scale is None else read.scale
        self._check(table)
        self.result_type = aggregation.result or self.value_type
        if aggregation.reads is Reads.NUMBER and self.result_type != FLOAT:
            self.result_type = INTEGER
        is_float = self.result_type == FLOAT
        self.empty = (
            float(aggregation.empty) if is_float and aggregation.empty is not None else aggregation.empty
        )
        self.may_be_nan = is_float and aggregation.reads is Reads.NUMBER
        self.is_mutable = self.result_type.kind is Kind.OTHER

        variables = {id: f"x{number}" for number, id in enumerate(table.inputs)}
        value = variables.get(feature.value_id or "", "time" if aggregation.reads is Reads.TIME else "1")
        self.present = variables.get(self.present_id or "")
        is_summed_boolean = aggregation.reads is Reads.NUMBER and self.value_type.kind is Kind.BOOLEAN
        self.value = f"+{value}" if is_summed_boolean else value
        # It adds one for each event of a window, so it needs no state.
        self.is_size = bool(feature.window) and self.adds and value == "1" and not self.present
        self.ties_by = [tie for tie, used in (("id", table.event_id_column), (value, table.in_dbt)) if used]
        self.rank = "time"
        if aggregation.reads is Reads.ROW and self.ties_by:
            self.rank = f"(time, {', '.join(f'sortable({tie})' for tie in self.ties_by)})"
        width = (
            2 if aggregation.reads is Reads.ROW else self.state.parts if isinstance(self.state, Fold) else 0
        )
        self.parts = [name, *(f"{name}_{part}" for part in range(1, width))]
        self.front_parts = [f"front_{part}" for part in self.parts]

    @property
    def present_id(self) -> str | None:
        """The input that is null in the events that this slot skips."""
        skips_nulls = self.aggregation.reads in (Reads.NUMBER, Reads.VALUE)
        return self.feature.value_id if skips_nulls else self.feature.match_id

    def state_columns(self, id_type: ColumnType) -> list[tuple[str, ColumnType]]:
        """The name and type of each column that holds a part of the lifetime state."""
        types = enumerate(self._part_types(id_type))
        return [(state_column(self.feature.state_id, part), kind) for part, kind in types]

    def _part_types(self, id_type: ColumnType) -> list[ColumnType]:
        if isinstance(self.state, Tally):
            return [self.value_type, INTEGER]
        if self.aggregation.reads is Reads.ROW:
            return [INTEGER, id_type, self.value_type]
        if self.state.parts > 1:
            return [FLOAT] * self.state.parts
        return [self.result_type if self.aggregation.reads is Reads.NUMBER else self.value_type]

    def _check(self, table: HistoryTable) -> None:
        kind, reads = self.value_type.kind, self.aggregation.reads
        if (reads is Reads.NUMBER and kind not in _NUMBERS) or (reads is Reads.VALUE and kind is Kind.OTHER):
            assert self.feature.column
            raise ValueError(
                f"{table.name}.{self.feature.name}: {self.aggregation.name} cannot be taken of "
                f"{self.feature.column.text}, whose type is {self.value_type}"
            )


@dataclass(eq=False)
class Window:
    number: int
    length: int | None
    folds: list[Slot] = field(default_factory=list)
    tallies: list[Slot] = field(default_factory=list)
    sizes: list[Slot] = field(default_factory=list)

    @property
    def parts(self) -> list[str]:
        return [part for slot in self.folds for part in slot.parts]

    def add(self, slot: Slot) -> None:
        (self.sizes if slot.is_size else self.folds if slot.folds else self.tallies).append(slot)
