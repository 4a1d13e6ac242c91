"""One table's share of `compute()`: the frame's features, and the rows that the table is to take in."""

import sys
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from tqdm import tqdm

from ..definitions import HistoryTable
from ..streaming import NEVER, LiveTable, Program
from .by_row import by_row
from .checkpoints import Checkpoints
from .frame import Column, Frame
from .outcome import Advance, Flags, Outcome

# Up to this many values, the per-event code is done before Numba would have loaded.
SMALL = 200_000
SMALL_ONCE_LOADED = 2_000


@dataclass
class Intake:
    """Nothing has changed until `install`."""

    table: LiveTable
    columns: dict[str, Column]
    taken: Flags  # by row of the frame
    already_seen: Flags
    parts: list[tuple[Outcome, Flags | None]]

    @property
    def program(self) -> Program:
        return self.parts[-1][0].program

    def records(self) -> list[pa.Table]:
        return [table for outcome, wanted in self.parts for table in outcome.records(wanted)]

    def install(self) -> None:
        self.table.adopt(self.program)
        for outcome, wanted in self.parts:
            outcome.install(self.table, wanted)


def compute_table(table: LiveTable, frame: Frame, checkpoints: Checkpoints) -> Intake:
    """A key that the table has not seen ends in the state that the frame alone gives it.

    For any other key, the rows that are newer than its state go on from that state.
    """
    name = table.definition.name
    with tqdm(
        total=len(frame), desc=name, unit="row", unit_scale=True, delay=1, leave=False, disable=None
    ) as bar:
        alone = _alone(table.program, frame, checkpoints, bar.update)
        grouping = alone.grouping
        parts: list[tuple[Outcome, Flags | None]] = [(alone, None)]
        newest = table.newest_of([] if table.is_empty else alone.keys())
        if (is_known := newest > NEVER).any():
            parts = [(alone, ~is_known)]
            newer = grouping.by_row(is_known) & (grouping.times > grouping.by_row(newest))
            if newer.any():
                bar.total = len(frame) + int(newer.sum())
                continued = alone.continued(table, newer, bar.update) or by_row(
                    frame, np.sort(grouping.rows[newer]), table, alone.program, checkpoints, bar.update
                )
                parts.append((continued, None))
    usable, taken = np.zeros((2, len(frame)), bool)
    usable[slice(None) if len(grouping.rows) == len(frame) else grouping.rows] = True
    for outcome, wanted in parts:
        is_taken = ~outcome.is_retry if wanted is None else ~outcome.is_retry & grouping.by_row(wanted)
        taken[slice(None) if is_taken.sum() == len(frame) else outcome.grouping.rows[is_taken]] = True
    return Intake(table, alone.columns(), taken, usable & ~taken, parts)


def _alone(program: Program, frame: Frame, checkpoints: Checkpoints, advance: Advance) -> Outcome:
    table = program.table
    small = min(SMALL, SMALL_ONCE_LOADED) if f"{__package__}.kernels" in sys.modules else SMALL
    is_worth_compiling = len(frame) * (len(table.served) + 10) > small
    if isinstance(table, HistoryTable) and not table.needs_frame and is_worth_compiling:
        from .by_column import by_column

        if outcome := by_column(frame, program, advance):
            return outcome
    timed = np.flatnonzero(frame.times(table.timestamp_column).is_valid().to_numpy(zero_copy_only=False))
    return by_row(frame, timed, None, program, checkpoints, advance)
