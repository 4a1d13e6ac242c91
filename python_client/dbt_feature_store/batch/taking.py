"""Chooses how a table takes a frame."""

import sys
from contextlib import suppress

from ..online import LiveTable
from ..online.history import HistoryEvaluator
from ..values import Kind
from .by_row import by_row
from .computed import Computed, OnlyByRow, Task, read_columns
lazy from .by_column import by_column  # which imports Numba

# Up to this many values, going by row is done before Numba would have loaded.
SMALL = 200_000
SMALL_ONCE_LOADED = 2_000


def take_frame(table: LiveTable, task: Task) -> Computed:
    evaluator, columns = read_columns(task.frame, table.evaluator)
    small = min(SMALL, SMALL_ONCE_LOADED) if f"{__package__}.kernels" in sys.modules else SMALL
    values = len(task.frame if task.rows is None else task.rows) * (len(table.definition.outputs) + 10)
    if (
        values > small
        and isinstance(evaluator, HistoryEvaluator)
        and not evaluator.needs_pandas
        and columns.keys() == evaluator.types.keys()
        and all(kind.kind is not Kind.OTHER for kind in evaluator.input_types.values())
    ):
        with suppress(OnlyByRow):
            return by_column(table, evaluator, columns, task)
    return by_row(table, evaluator, task)
