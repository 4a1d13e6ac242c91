"""Computes a table's features with the per-event code: for small frames, and for what only it can do."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any

import numpy as np
import pyarrow as pa

from ..stores import Record
from ..stores.codec import common_type
from ..stores.stream import by_key
from ..streaming import LiveTable, Program
from ..streaming.history import HistoryProgram
from ..streaming.parsing import Event, Key, Parsed
from ..streaming.program import Values
from ..streaming.table import amended
from ..values import OTHER, UNKNOWN, converter, to_array
from .checkpoints import Checkpoints
from .frame import Column, Frame, Positions
from .outcome import Advance, Flags, Grouping, Outcome


@dataclass(slots=True)
class _Step:
    row: int
    parsed: Parsed
    values: Any = None
    record: Record | None = None

    @property
    def time(self) -> int:
        return self.parsed[1][0]  # type: ignore[no-any-return]


def by_row(
    frame: Frame,
    rows: Positions,
    live: LiveTable | None,
    program: Program,
    checkpoints: Checkpoints,
    advance: Advance,
) -> Outcome:
    """Feed these rows, in order of time, to a copy of their keys' states in the `live` table, if any."""
    program, steps = _parse(frame, rows, program)
    table = live.copy_of(steps, program) if live else LiveTable(program)
    needs_frame = program.table.needs_frame
    earlier = {key: list(state.events) for key in steps if needs_frame and (state := table.find(key))}
    for own in steps.values():
        own.sort(key=lambda step: step.time)
        for step in own:
            step.values, step.record = table.take(program, step.parsed)
        advance(0 if needs_frame else len(own))
    if isinstance(program, HistoryProgram) and needs_frame:
        _call_functions(program, steps, earlier, checkpoints, advance)
    ordered = [step for own in steps.values() for step in own]
    grouping = Grouping(
        np.array([step.row for step in ordered], np.int64),
        np.cumsum([0, *map(len, steps.values())]),
        np.array([step.time for step in ordered], np.int64),
    )
    is_retry = np.array([step.record is None for step in ordered], bool)
    return _RowOutcome(program, grouping, is_retry, table, steps, len(frame))


def _parse(frame: Frame, rows: Positions, program: Program) -> tuple[Program, dict[Key, list[_Step]]]:
    table = program.table
    values = frame.rows(rows, None if table.needs_frame else [*table.columns, table.timestamp_column])
    while True:
        first_program, steps = program, dict[Key, list[_Step]]()
        for row, value in zip(rows.tolist(), values, strict=True):
            program, parsed = program.learn(value)
            if parsed is not None:
                steps.setdefault(parsed[0], []).append(_Step(row, parsed))
        if program is first_program:  # else the first rows were read with narrower types
            return program, steps


def _call_functions(
    program: HistoryProgram,
    steps: dict[Key, list[_Step]],
    earlier: dict[Key, list[Event]],
    checkpoints: Checkpoints,
    advance: Advance,
) -> None:
    """Add the features of users' functions. This is the slow part, so it is what checkpoints keep."""
    events = {
        key: earlier.get(key, []) + [step.parsed[1] for step in own if step.record]
        for key, own in steps.items()
    }

    def remaining(done: int) -> Iterator[Values]:
        for key, own in steps.items():
            values_at = program.frames.over(events[key]) if done < len(own) else None
            end = len(earlier.get(key, ()))
            for step in own:
                end += step.record is not None
                if values_at and done <= 0:
                    yield values_at(end, events[key][end - 1][0])
                done -= 1

    ordered = [step for own in steps.values() for step in own]
    data = [[step.row for step in ordered], *events.values()]
    for step, values in zip(ordered, checkpoints.resume(program.table, data, remaining), strict=True):
        step.values, step.record = amended(step.values, step.record, values)
        advance(1)


@dataclass
class _RowOutcome(Outcome):
    table: LiveTable
    steps: dict[Key, list[_Step]]
    length: int

    def columns(self) -> dict[str, Column]:
        answers: list[Values] = [{}] * self.length
        for own in self.steps.values():
            for step in own:
                answers[step.row] = step.values
        columns: dict[str, Column] = {}
        for name, known in self.program.result_types.items():
            values = [answer.get(name) for answer in answers]
            kind = common_type(values) if known == UNKNOWN else known
            values = values if kind == known else list(map(converter(kind), values))
            columns[name] = values if kind == OTHER else to_array(values, kind)
        return columns

    def keys(self) -> list[Key]:
        return list(self.steps)

    def _wanted(self, wanted: Flags | None) -> list[Key]:
        return list(self.steps if wanted is None else compress(self.steps, wanted))

    def records(self, wanted: Flags | None) -> list[pa.Table]:
        records = (step.record or () for key in self._wanted(wanted) for step in self.steps[key])
        fields = list(chain.from_iterable(records))
        return [by_key(self.program.layout.encode(fields))] if fields else []

    def install(self, table: LiveTable, wanted: Flags | None) -> None:
        table.install({key: self.table.find(key) for key in self._wanted(wanted)})
