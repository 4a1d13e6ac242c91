"""The program of a history table. Its per-event code is in history.py.jinja."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, repeat
from operator import attrgetter, itemgetter
from typing import Any

import pyarrow as pa

from ..aggregations import Reads, Tally, decimal_sum
from ..definitions import HistoryTable
from ..expressions import Bound, Expression
from ..stores.codec import encode
from ..stores.layout import record_of
from ..values import BOOLEAN, FLOAT, INTEGER, OTHER, UNKNOWN, ColumnType, Kind
from .codegen import Namespace
from .inlining import inlined, inlined_parts
from .parsing import Key, RowFilter
from .program import NEVER, WHOLE_ROW, Cells, Program, kept_type, sortable
from .retries import SeenIds
from .segments import IDS, NEWEST, TIMES, input_column, lists, offsets
from .slots import Counts, Slot, Window


class HistoryProgram(Program):
    table: HistoryTable

    def __init__(self, table: HistoryTable, types: Mapping[str, ColumnType]) -> None:
        super().__init__(table, types)
        shared: dict[tuple[str, int | None], Slot] = {}
        self.slots: dict[str, Slot] = {}  # by feature
        for feature in table.aggregates:
            if not feature.needs_frame:
                slot = Slot(f"s{len(shared)}", feature, table, self.inputs)
                self.slots[feature.name] = shared.setdefault((feature.state_id, feature.window), slot)
        windows: dict[int | None, Window] = {None: Window(0, None)}  # so its state is `back0`
        for (_, length), slot in shared.items():
            windows.setdefault(length, Window(len(windows), length)).add(slot)
        self.lifetime = windows.pop(None)
        self.windows = list(windows.values())

        results = {name: slot.result_type for name, slot in self.slots.items()}
        self.derived: dict[str, Bound] = {}
        for derived in table.derived:
            doubles = {name: FLOAT if kind == INTEGER else kind for name, kind in results.items()}
            self.derived[derived.name] = self.bind(derived.expression, doubles)
            results[derived.name] = kept_type(self.derived[derived.name].type)
        self.feature_types = results
        self.result_types = {name: results.get(feature, UNKNOWN) for name, feature in table.served.items()}

        self.new, self.take, self.read = map(self._when_first_called, ("new", "take", "read"))
        if table.needs_frame:
            from .frames import FrameFeatures, keeping_rows  # pandas is slow to import

            self.frames = FrameFeatures(table, self.inputs, self.types)
            self.parse = keeping_rows(self.parse, table)

    def _bind_inputs(self, types: Mapping[str, ColumnType]) -> dict[str, Bound]:
        """pandas takes more types than a traced filter does, such as durations. It gets those row by row."""
        inputs: dict[str, Expression] = {}
        for feature in self.table.aggregates:
            if feature.traced and isinstance(where := feature.where, Expression) and not _binds(where, types):
                from .row_frames import row_filter  # pandas is slow to import

                name, read = f"__f__match_{len(self.row_filters)}", {c: types[c] for c in where.columns}
                self.row_filters[name] = RowFilter(row_filter(feature.traced, read), where.columns)
                inputs |= replace(feature, where=replace(Expression.column(name), text=where.text)).inputs
            else:
                inputs |= feature.inputs
        visible = {**types, **dict.fromkeys(self.row_filters, BOOLEAN)}
        return {id: self.bind(expression, visible) for id, expression in inputs.items()}

    def _when_first_called(self, name: str) -> Callable[..., Any]:
        """Generating code takes milliseconds, and a large `compute()` runs none of it."""

        def call(*arguments: Any) -> Any:
            setattr(self, name, self._generated[name])
            return self._generated[name](*arguments)

        return call

    @cached_property
    def _generated(self) -> dict[str, Any]:
        table, slots = self.table, list(dict.fromkeys(self.slots.values()))
        names = Namespace(bisect_left=bisect_left, bisect_right=bisect_right, deepcopy=deepcopy)
        names.update(decimal_sum=decimal_sum, record_of=record_of)
        names.update(sortable=sortable, SeenIds=SeenIds, Counts=Counts, NEVER=NEVER)
        variables = {name: slot.name for name, slot in self.slots.items()}
        derived = []
        for number, feature in enumerate(table.derived):
            integers = [name for name in feature.expression.columns if self.feature_types[name] == INTEGER]
            visible = variables | {name: f"double_{variables[name]}" for name in integers}
            bound = self.derived[feature.name]
            derived.append(
                {
                    "variable": f"d{number}",
                    "doubles": [variables[name] for name in integers],
                    "source": bound.source(visible, names.constant),
                    "is_decimal": bound.type.kind is Kind.DECIMAL,
                }
            )
            variables[feature.name] = f"d{number}"
        fields = ["time", "id", *(f"x{number}" for number in range(len(table.inputs)))]
        return names.run(
            "history",
            event=", ".join([*fields, "row"] if table.needs_frame else fields),
            column_variables="".join(f"c{number}, " for number in range(len(self.layout.inputs))),
            inlined=partial(inlined, names),
            inlined_parts=partial(inlined_parts, names),
            slots=slots,
            lifetime=self.lifetime,
            windows=self.windows,
            reach=table.reach,
            memory=table.id_memory if table.event_id_column else None,
            derived=derived,
            served={name: variables.get(feature, "None") for name, feature in table.served.items()},
        )

    @cached_property
    def event_columns(self) -> list[tuple[str, ColumnType] | None]:
        """For each field of an event, the state column that keeps it, if it is needed again."""
        kept = self.table.kept_inputs
        columns = [(TIMES, INTEGER), (IDS, self.id_type) if self.table.event_id_column else None]
        columns += [(input_column(id), kind) if id in kept else None for id, kind in self.input_types.items()]
        return columns + ([(WHOLE_ROW, OTHER)] if self.table.needs_frame else [])

    @cached_property
    def lifetime_columns(self) -> list[tuple[Slot, list[tuple[str, ColumnType]]]]:
        slots = self.lifetime.folds + self.lifetime.tallies
        return [(slot, slot.state_columns(self.id_type)) for slot in slots]

    def thaw(self, cells: Cells) -> Any:
        if self.table.reach:
            times, *fields = (cells(*column) if column else repeat(None) for column in self.event_columns)
            state = self.new(times, list(zip(times, *fields, strict=False)))
        else:
            state = self.new()
        state.newest = cells(NEWEST, INTEGER)
        if self.table.event_id_column:
            state.seen.thaw(cells, self.id_type)
        back = []
        for slot, columns in self.lifetime_columns:
            stored = [cells(*column) for column in columns]
            if slot.folds:
                back += _thawed_fold(slot, stored)
            elif stored[0] is not None:
                setattr(state, slot.name, _thawed_tally(slot, *stored))
        if back:
            state.back0 = tuple(back)
        return state

    def freeze(self, by_key: Mapping[Key, Any]) -> pa.Table:
        """The inverse of `thaw`, for many keys."""
        names, states = self.table.keys, list(by_key.values())
        keys = zip(*by_key, strict=True) if len(names) > 1 else [list(by_key)]
        frozen = {name: encode(key, self.types[name]) for name, key in zip(names, keys, strict=True)}
        frozen[NEWEST] = encode([state.newest for state in states], INTEGER)
        if self.table.reach:
            events = list(chain.from_iterable(state.events for state in states))
            bounds = offsets(len(state.events) for state in states)
            for field, column in enumerate(self.event_columns):
                if column:
                    values = encode(list(map(itemgetter(field), events)), column[1])
                    frozen[column[0]] = pa.LargeListArray.from_arrays(bounds, values)
        if self.table.event_id_column:
            frozen |= SeenIds.freeze([state.seen for state in states], self.id_type)
        backs = [state.back0 for state in states] if self.lifetime.folds else []
        parts = {name: list(map(itemgetter(place), backs)) for place, name in enumerate(self.lifetime.parts)}
        for slot, columns in self.lifetime_columns:
            if slot.folds:
                stored = _frozen_fold(slot, [parts[name] for name in slot.parts])
            else:
                tallies = list(map(attrgetter(slot.name), states))
                stored = [tallies, [counts.values() for counts in tallies]]
            for (name, kind), part in zip(columns, stored, strict=True):
                frozen[name] = encode(part, kind) if slot.folds else lists(part, kind)
        return pa.table(frozen)


def _binds(expression: Expression, types: Mapping[str, ColumnType]) -> bool:
    try:
        expression.bind(types)
    except ValueError:
        return False
    return True


def _thawed_fold(slot: Slot, stored: list[Any]) -> list[Any]:
    if slot.aggregation.reads is not Reads.ROW:
        return stored
    time, event_id, value = stored
    ties = [sortable(event_id if tie == "id" else value) for tie in slot.ties_by]
    return [(time, *ties) if ties and time is not None else time, value]


def _frozen_fold(slot: Slot, parts: list[list[Any]]) -> list[list[Any]]:
    if slot.aggregation.reads is not Reads.ROW:
        return parts
    ranks, values = parts
    times = [rank and rank[0] for rank in ranks] if slot.ties_by else ranks
    has_ids = "id" in slot.ties_by
    return [times, [rank[1][0] if has_ids and rank and rank[1] else None for rank in ranks], values]


def _thawed_tally(slot: Slot, values: list[object], counts: list[int]) -> dict[object, int]:
    assert isinstance(slot.state, Tally)
    if slot.state.changed is None:
        return _tallied(values, counts)
    thawed = Counts()
    for value, count in _tallied(values, counts).items():
        thawed[value] = count
        slot.state.changed(thawed.heap, thawed, len(thawed), value)
    return thawed


def _tallied(values: list[object], counts: list[int]) -> dict[object, int]:
    """Values that were distinct when stored may be equal now that they have been converted."""
    tallied = dict(zip(values, counts, strict=True))
    if len(tallied) < len(values):
        tallied = dict.fromkeys(values, 0)
        for value, count in zip(values, counts, strict=True):
            tallied[value] += count
    return tallied
