"""Computes a table's features with compiled code, a whole column at a time."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from ..streaming import LiveTable, Program, Segment
from ..streaming.history import HistoryProgram
from ..streaming.parsing import Key
from ..streaming.segments import KNOWN_AT, KNOWN_IDS, NEWEST, TIMES
from ..values import FLOAT, INTEGER, Kind, cast_column, to_array, to_list
from .events import Events, read_columns, read_events, spread
from .frame import Column, Frame, Positions, to_arrow
from .outcome import Flags, Outcome
from .sliding import Slid, Slider

_THREADS = min(os.cpu_count() or 1, 8)


def by_column(frame: Frame, program: Program, advance: Callable[[float], object]) -> Outcome | None:
    """The features of the frame alone. None if only the per-event code can compute them."""
    try:
        program, columns = read_columns(frame, program)
    except ValueError:
        return None  # lists, say; or a bad value, which the per-event code will name
    assert isinstance(program, HistoryProgram)
    events = read_events(program, columns, frame.times(program.table.timestamp_column))
    slots = list(dict.fromkeys(program.slots.values()))
    if events is None or not all(map((slider := Slider(events, len(frame))).fits, slots)):
        return None
    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(slider.prepare, {slot.feature.window: slot for slot in slots}.values()))
        tail = pool.submit(_tail, events, program)
        slid: dict[str, Slid] = {}
        for slot, result in zip(slots, pool.map(slider.slide, slots), strict=True):
            slid[slot.name] = result
            advance(len(frame) / len(slots))
    state = events.key_columns | tail.result()
    for slot, names in program.lifetime_columns:
        state |= {name: part for (name, _), part in zip(names, slid[slot.name].parts, strict=True)}
    features = {name: slid[slot.name].column for name, slot in program.slots.items()}
    served = _served(events, program, features, len(frame))
    return _ColumnOutcome(program, events.with_retries, events.retries, events, served, pa.table(state))


def _tail(events: Events, program: HistoryProgram) -> dict[str, pa.Array]:
    """What each key must keep of its last events."""
    table, newest = program.table, events.times[events.bounds[1:] - 1]
    ages = events.grouping.by_row(newest) - events.times

    def lists(reach: int, columns: dict[str, pa.Array], times: str) -> dict[str, pa.Array]:
        kept = np.flatnonzero(ages <= reach)
        rows, offsets = events.rows[kept], pa.array(np.searchsorted(kept, events.bounds))
        values = {times: pa.array(events.times[kept])} | {name: a.take(rows) for name, a in columns.items()}
        return {name: pa.LargeListArray.from_arrays(offsets, array) for name, array in values.items()}

    state = {NEWEST: pa.array(newest)}
    ids = events.columns[table.event_id_column] if table.event_id_column else None
    if table.reach:
        fields = zip(program.event_columns[1:], [ids, *events.inputs.values()], strict=True)
        state |= lists(table.reach, {column[0]: array for column, array in fields if column}, TIMES)
    if ids is not None:
        state |= lists(table.id_memory, {KNOWN_IDS: ids}, KNOWN_AT)
    return state


def _served(
    events: Events, program: HistoryProgram, features: dict[str, Column], length: int
) -> dict[str, Column]:
    """With the derived features, and with values in the rows that were not events."""
    if len(events.rows) < length:
        answered = np.concatenate([events.rows, events.retries])
        sources = spread(np.concatenate([events.rows, events.answered_by]), answered, length)
        features = {name: to_arrow(column).take(sources) for name, column in features.items()}
    for derived in program.table.derived:
        features[derived.name] = _derive(program, derived.name, derived.expression.columns, features, length)
        if (
            len(events.rows) < length
        ):  # a row with no key has no features, whatever an expression makes of nulls
            features[derived.name] = to_arrow(features[derived.name]).take(sources)
    served = {name: features[feature] for name, feature in program.table.served.items()}
    used: set[int] = set()
    for name, column in served.items():
        if isinstance(column, np.ndarray) and id(column) in used:
            served[name] = column.copy()  # pandas would let a change to one show in the other
        used.add(id(column))
    return served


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
        values = []
        for row in range(length):
            try:
                values += to_list(
                    bound.evaluate({n: c[row : row + 1] for n, c in columns.items()}, 1), bound.type
                )
            except ValueError:
                values.append(None)
        array = to_array(values, bound.type)
    return cast_column(array, bound.type, FLOAT) if bound.type.kind is Kind.DECIMAL else array


@dataclass
class _ColumnOutcome(Outcome):
    events: Events
    features: dict[str, Column]
    state: pa.Table

    def columns(self) -> dict[str, Column]:
        return self.features

    def keys(self) -> list[Key]:
        return self.events.keys()

    def records(self, wanted: Flags | None) -> list[pa.Table]:
        events = self.events
        kept = slice(None) if wanted is None else events.grouping.by_row(wanted)
        rows, times = events.rows[kept], pa.array(events.times[kept])
        is_first = np.zeros(len(events.rows), bool)
        is_first[events.bounds[:-1]] = True
        with ThreadPoolExecutor(_THREADS) as pool:
            values = pool.map(
                partial(_gathered, rows=rows), [*events.columns.values(), *self.features.values()]
            )
        return (
            [self.program.layout.table([pa.array(is_first[kept]), times, times, *values])]
            if len(rows)
            else []
        )

    def install(self, table: LiveTable, wanted: Flags | None) -> None:
        table.load(Segment(self.state if wanted is None else self.state.filter(wanted)))


def _gathered(column: Column, rows: Positions) -> pa.Array:
    return to_arrow(column[rows]) if isinstance(column, np.ndarray) else to_arrow(column).take(rows)
