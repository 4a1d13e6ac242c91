"""Reads a frame's columns as one table's events."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa

from ..online.history import HistoryEvaluator
from ..values import TIMESTAMP
from .codes import codes_of, is_present, spread
from .events import Events, Grouping
from .frame import Positions


def read_events(
    evaluator: HistoryEvaluator, columns: dict[str, pa.Array], times: pa.Array, rows: Positions | None
) -> Events | None:
    """Those of these rows, or of all, that have a key and a time; None if there are none."""
    table = evaluator.table
    needed = [times, *(columns[key] for key in table.keys)]
    if any(array.null_count for array in needed):
        is_usable = np.logical_and.reduce([is_present(array) for array in needed])
        rows = np.flatnonzero(is_usable) if rows is None else rows[is_usable[rows]]
    if not len(times if rows is None else rows):
        return None

    def of_rows(array: pa.Array) -> pa.Array:
        return array if rows is None else array.take(rows)

    visible = {name: of_rows(array) for name, array in columns.items()}
    micros = of_rows(times).to_numpy()
    micros = table.floored(micros) if table.tick > 1 else micros
    visible[table.timestamp_column] = pa.array(micros).view(TIMESTAMP.arrow)
    with ThreadPoolExecutor(1) as pool:
        ordering = pool.submit(_order, [visible[key] for key in table.keys], micros)
        inputs, grouping = _evaluate(evaluator, visible), ordering.result()
    if rows is not None:
        grouping = grouping._replace(rows=rows[grouping.rows])
        back = spread(np.arange(len(rows)), rows, len(times))
        inputs = {id: array.take(back) for id, array in inputs.items()}
    return Events(
        grouping, columns[table.event_id_column] if table.event_id_column else pa.nulls(len(times)), inputs
    )


def _evaluate(evaluator: HistoryEvaluator, columns: Mapping[str, pa.Array]) -> dict[str, pa.Array]:
    inputs = {}
    for id, bound in evaluator.inputs.items():
        try:
            inputs[id] = bound.evaluate(columns, len(columns[evaluator.table.timestamp_column]))
        except ValueError as error:
            raise ValueError(f"{evaluator.table.inputs[id].text}: {error}") from None
    return inputs


def _order(keys: list[pa.Array], times: Positions) -> Grouping:
    codes, distinct = codes_of(keys[0], ordered=True)
    for key in keys[1:]:
        part, values = codes_of(key, ordered=True)
        codes, distinct = codes_of(pa.array(codes * len(values) + part), ordered=True)
    return Grouping.of(codes, len(distinct), times)
