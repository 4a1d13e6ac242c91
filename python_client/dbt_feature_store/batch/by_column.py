"""Computes a table's features with compiled code, a whole column at a time."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from ..streaming import LiveTable, Program, Segment
from ..streaming.codegen import Namespace
from ..streaming.history import HistoryProgram
from ..streaming.parsing import Key
from ..streaming.segments import KNOWN_AT, KNOWN_IDS, NEWEST, TIMES
from ..streaming.slots import Slot
from ..values import FLOAT, INTEGER, OTHER, Kind, cast_column, to_array, to_list
from .carried import Carried
from .codes import is_present, spread
from .events import Events
from .frame import Column, Frame, Positions, to_arrow
from .outcome import Advance, Flags, Grouping, Outcome
from .reading import read_columns, read_events
from .sliding import Slid, Slider, TooWide

_THREADS = min(os.cpu_count() or 1, 8)


def by_column(frame: Frame, program: Program, advance: Advance) -> Outcome | None:
    """The features of the frame alone. None if only the per-event code can compute them."""
    try:
        program, columns = read_columns(frame, program)
    except ValueError:
        return None  # lists, say; or a bad value, which the per-event code will name
    assert isinstance(program, HistoryProgram)
    if OTHER in program.types.values() or program.row_filters:
        return None
    events = read_events(program, columns, frame.times(program.table.timestamp_column))
    return None if events is None else _run(program, columns, events, None, advance)


def _run(
    program: HistoryProgram,
    columns: dict[str, pa.Array],
    arrived: Events,
    live: LiveTable | None,
    advance: Advance,
) -> Outcome | None:
    """From nothing, or from the states that these keys have in the `live` table."""
    table, events, length = program.table, arrived, len(arrived)

    def carried() -> Carried | None:
        return Carried(live, _keys(program, columns, events.grouping), program) if live else None

    earlier = carried()
    is_retry = np.zeros(len(arrived.grouping.rows), bool)
    if table.event_id_column:
        known = earlier.before_ids(events) if earlier else events
        is_retry = known.retries(table.id_memory)[known.grouping.rows < length]
        if is_retry.any():
            events = arrived.only(~is_retry)
            if not len(events.grouping.rows):
                return None
            earlier = carried()  # a key may have had nothing but retries

    windowed = earlier.before_windows(events) if earlier and table.reach else events
    shared = Slider(windowed)

    def slide(slot: Slot) -> Slid:
        if earlier and not slot.feature.window:
            return Slider(earlier.before_lifetime(slot, events)).slide(slot)
        return shared.slide(slot)

    # Tallies take longest, so they start first.
    slots, slid = sorted(dict.fromkeys(program.slots.values()), key=lambda slot: slot.folds), {}
    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(shared.window_starts, {slot.feature.window for slot in slots}))
        tail = pool.submit(_tail, program, events, windowed, earlier)
        try:
            for slot, result in zip(slots, pool.map(slide, slots), strict=True):
                slid[slot.name] = result
                advance(len(arrived.grouping.rows) / len(slots))
        except TooWide:
            return None
    state = _key_columns(program, columns, events.grouping) | tail.result()
    for slot, names in program.lifetime_columns:
        state |= {name: part for (name, _), part in zip(names, slid[slot.name].parts, strict=True)}
    features = {name: slid[slot.name].column[:length] for name, slot in program.slots.items()}
    for derived in table.derived:
        features[derived.name] = _derive(program, derived.name, derived.expression.columns, features, length)
    served = {name: features[feature] for name, feature in table.served.items()}
    return _ColumnOutcome(
        program,
        arrived.grouping,
        is_retry,
        arrived,
        events.grouping,
        columns,
        served,
        pa.table(state),
        not live,
    )


def _key_columns(program: Program, columns: dict[str, pa.Array], grouping: Grouping) -> dict[str, pa.Array]:
    return {key: columns[key].take(grouping.rows[grouping.bounds[:-1]]) for key in program.table.keys}


def _keys(program: Program, columns: dict[str, pa.Array], grouping: Grouping) -> list[Key]:
    arrays = _key_columns(program, columns, grouping)
    parts = [to_list(array, program.types[name]) for name, array in arrays.items()]
    return parts[0] if len(parts) == 1 else list(zip(*parts, strict=True))


def _tail(
    program: HistoryProgram, events: Events, windowed: Events, earlier: Carried | None
) -> dict[str, pa.Array]:
    """What each key must keep of its last events."""
    table, state = program.table, {NEWEST: pa.array(windowed.grouping.newest)}
    if table.reach:
        arrays = [windowed.ids, *map(windowed.inputs.get, table.inputs)]
        fields = zip(program.event_columns[1:], arrays, strict=True)
        state |= windowed.last(table.reach, TIMES, {column[0]: array for column, array in fields if column})
    if table.event_id_column:
        known = earlier.before_ids(events) if earlier else events
        state |= known.last(table.id_memory, KNOWN_AT, {KNOWN_IDS: known.ids})
    return state


def _derive(
    program: HistoryProgram, name: str, reads: tuple[str, ...], features: dict[str, Column], length: int
) -> pa.Array:
    bound, columns = program.derived[name], {read: to_arrow(features[read]) for read in reads}
    for read in reads:
        if program.feature_types[read] == INTEGER:
            columns[read] = cast_column(columns[read], INTEGER, FLOAT)
    try:
        array = bound.evaluate(columns, length)
    except ValueError:  # it is null only in the rows where it fails
        names, variables = Namespace(), {read: f"v{number}" for number, read in enumerate(reads)}
        source = bound.source(variables, names.constant)
        values = names.run("derive", variables=list(variables.values()), source=source)["derive"](
            range(length), *(column.to_pylist() for column in columns.values())
        )
        array = to_array(list(values), bound.type)
    return cast_column(array, bound.type, FLOAT) if bound.type.kind is Kind.DECIMAL else array


@dataclass
class _ColumnOutcome(Outcome):
    program: HistoryProgram
    arrived: Events
    taken: Grouping  # without the retries
    raw: dict[str, pa.Array]
    features: dict[str, Column]  # rows that were not taken hold anything
    state: pa.Table
    is_from_nothing: bool

    def columns(self) -> dict[str, Column]:
        columns, used = {}, set()
        for name, column in self.features.items():
            slot = self.program.slots.get(self.program.table.served[name])
            # pandas would let a change to one column show in its twin.
            columns[name] = column.copy() if slot in used and isinstance(column, np.ndarray) else column
            used.add(slot)
        if len(self.taken.rows) < len(self.arrived):
            self._fill_rows_not_taken(columns)
        return columns

    def _fill_rows_not_taken(self, columns: dict[str, Column]) -> None:
        """A retry gets the answer of its key's event before it, and a row that is no event gets null.

        Those rows can be written in place, since `records` reads only the others.
        """
        sources = spread(
            self.taken.rows[np.cumsum(~self.is_retry) - 1], self.grouping.rows, len(self.arrived)
        )
        retries = self.grouping.rows[self.is_retry]
        answering, is_null = sources.take(retries).to_numpy(), ~is_present(sources)
        for name, column in columns.items():
            if not isinstance(column, np.ndarray):
                columns[name] = to_arrow(column).take(sources)
                continue
            column[retries] = column[answering]
            if column.dtype == float:
                column[is_null] = np.nan
            elif sources.null_count:
                columns[name] = pa.array(column, mask=is_null)

    def keys(self) -> list[Key]:
        return _keys(self.program, self.raw, self.grouping)

    def continued(self, live: LiveTable, newer: Flags, advance: Advance) -> Outcome | None:
        return _run(self.program, self.raw, self.arrived.only(newer), live, advance)

    def records(self, wanted: Flags | None) -> list[pa.Table]:
        taken = self.taken if wanted is None else self.taken.only(self.taken.by_row(wanted))
        if not len(taken.rows):
            return []
        is_first, times = np.zeros(len(taken.rows), bool), pa.array(taken.times)
        is_first[taken.bounds[:-1]] = self.is_from_nothing
        with ThreadPoolExecutor(_THREADS) as pool:
            values = pool.map(
                partial(_gathered, rows=taken.rows), [*self.raw.values(), *self.features.values()]
            )
        return [self.program.layout.table([pa.array(is_first), times, times, *values])]

    def install(self, table: LiveTable, wanted: Flags | None) -> None:
        table.load(Segment(self.state if wanted is None else self.state.filter(wanted)))


def _gathered(column: Column, rows: Positions) -> pa.Array:
    return to_arrow(column[rows]) if isinstance(column, np.ndarray) else to_arrow(column).take(rows)
