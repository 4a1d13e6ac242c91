"""Giving a table a frame's rows, by column or by row: what is asked, and what comes of it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa

from ..offline.history import Values
from ..online import Changes, Clock, Evaluator, Key
from ..values import cast_column, learned_column, read_column, read_key_column
from .checkpoints import Checkpoints
from .frame import Column, Frame, Positions


class OnlyByRow(Exception):
    """The compiled code cannot compute this."""


@dataclass
class Task:
    """The rows are taken in order of time, as `update()` would take them, and `changes` can undo that."""

    frame: Frame
    clock: Clock
    changes: Changes
    rows: Positions | None = None  # None for all
    wants_values: bool = False
    checkpoints: Checkpoints = field(default_factory=lambda: Checkpoints(None, 1))
    advance: Callable[[float], object] = lambda rows: None  # reports rows done


@dataclass
class Computed:
    """The functions do work that only some callers need."""

    usable: Positions  # the rows that have a key and a time, in order of key and time
    taken: Positions  # without the retries
    columns: Callable[[], dict[str, Column]]  # each feature's value for every row of the frame
    history: Callable[[], pa.Table]  # of the rows taken
    # The keys; and for each usable row, the number of its key, and its time, id and inputs.
    events: Callable[[], tuple[list[Key], Positions, list[Values]]]


def read_columns(frame: Frame, evaluator: Evaluator) -> tuple[Evaluator, dict[str, pa.Array]]:
    """The columns that the table reads and that Arrow can hold, and an evaluator whose types fit them."""
    table, columns, types = evaluator.table, {}, {}
    for name, known in evaluator.types.items():
        if name in table.identifiers:
            columns[name], types[name] = frame.read(name, partial(read_key_column, known=known))
            continue
        try:
            if table.in_dbt:
                columns[name] = cast_column(*read_column(frame.column(name)), known)
            else:
                columns[name], types[name] = learned_column(known, frame.column(name), name in table.numbers)
        except ValueError:
            pass  # lists, say; or a bad value, which reading by row will name
    for name in set(frame.names) - set(evaluator.types) if table.needs_frame else ():
        with suppress(ValueError):
            if (found := read_column(frame.column(name))[1]) != found.bare and isinstance(name, str):
                types[name] = found
    return evaluator.with_types(types), columns


def timed_rows(task: Task, column: str) -> Positions:
    is_timed = task.frame.times(column).is_valid().to_numpy(zero_copy_only=False)
    return np.flatnonzero(is_timed) if task.rows is None else task.rows[is_timed[task.rows]]
