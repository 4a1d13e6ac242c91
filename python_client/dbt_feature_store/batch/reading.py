"""Reads a frame's columns as one table's events."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..streaming import Program
from ..streaming.parsing import refused, wider_type
from ..values import (
    FLOAT,
    TEXT,
    TIMESTAMP,
    UNKNOWN,
    ColumnType,
    Kind,
    cast_column,
    read_column,
    read_key_column,
    type_of,
)
from . import kernels
from .codes import codes_of, is_present, spread
from .events import Events
from .frame import Frame, Positions
from .outcome import Grouping


def read_columns(frame: Frame, program: Program) -> tuple[Program, dict[str, pa.Array]]:
    """The columns that the table reads, and a program whose types hold them."""
    table, columns, types = program.table, {}, {}
    for name, known in program.types.items():
        read = (
            read_key_column if name in table.identifiers else partial(_read_values, learns=not table.in_dbt)
        )
        columns[name], types[name] = frame.read(name, partial(read, known=known))
    return program.with_types(types), columns


def _read_values(column: object, known: ColumnType, learns: bool) -> tuple[pa.Array, ColumnType]:
    if _mixes_text(column):
        raise ValueError("text among other values has to be converted value by value")
    array, found = read_column(column)
    if learns:
        known = wider_type(known, found, lambda: array.drop_null().unique().to_pylist())
    return cast_column(array, found, known), known


def _mixes_text(column: object) -> bool:
    if not isinstance(column, pd.Series):
        return False
    values = column.cat.categories if column.dtype == "category" else column
    if values.dtype != object or not pd.api.types.infer_dtype(values).startswith("mixed"):
        return False
    return set(map(type_of, values)) - {UNKNOWN} > {TEXT}


def read_events(program: Program, columns: dict[str, pa.Array], times: pa.Array) -> Events | None:
    """The rows that have a key and a time; None if there are none."""
    table = program.table
    keys = [columns[key] for key in table.keys]
    if table.tick > 1:
        times = pc.floor_temporal(times.view(TIMESTAMP.arrow), unit="day").view(pa.int64())
    usable = None
    if any(array.null_count for array in (times, *keys)):
        usable = np.flatnonzero(np.logical_and.reduce([is_present(array) for array in (times, *keys)]))
    if not len(times if usable is None else usable):
        return None

    def of_usable(array: pa.Array) -> pa.Array:
        return array if usable is None else array.take(usable)

    visible = {name: of_usable(array) for name, array in columns.items()}
    event_times = of_usable(times)
    visible[table.timestamp_column] = event_times.view(TIMESTAMP.arrow)
    with ThreadPoolExecutor(1) as pool:
        ordering = pool.submit(_order, [visible[key] for key in table.keys], event_times.to_numpy())
        inputs, grouping = _evaluate(program, visible), ordering.result()
    if usable is not None:
        grouping = grouping._replace(rows=usable[grouping.rows])
        back = spread(np.arange(len(usable)), usable, len(times))
        inputs = {id: array.take(back) for id, array in inputs.items()}
    ids = columns[table.event_id_column] if table.event_id_column else pa.nulls(len(times))
    return Events(grouping, ids, inputs)


def _evaluate(program: Program, columns: Mapping[str, pa.Array]) -> dict[str, pa.Array]:
    inputs = {}
    for id, bound in program.inputs.items():
        try:
            array = bound.evaluate(columns, len(columns[program.table.timestamp_column]))
        except ValueError as error:
            raise refused(program.table.inputs[id].text, error) from None
        inputs[id] = cast_column(array, bound.type, FLOAT) if bound.type.kind is Kind.DECIMAL else array
    return inputs


def _order(keys: list[pa.Array], times: Positions) -> Grouping:
    codes, distinct = codes_of(keys[0], ordered=True)
    for key in keys[1:]:
        part, values = codes_of(key, ordered=True)
        codes, distinct = codes_of(pa.array(codes * len(values) + part), ordered=True)
    rows, bounds = kernels.group(codes, len(distinct))
    sorted_times = times.take(rows)
    backwards = sorted_times[1:] < sorted_times[:-1]
    backwards[bounds[1:-1] - 1] = False
    if backwards.any():
        by_time = _stable_order(times)
        rows = by_time[kernels.group(codes[by_time], len(distinct))[0]]
        sorted_times = times[rows]
    return Grouping(rows, bounds, sorted_times)


def _stable_order(times: Positions) -> Positions:
    """NumPy's quickest sort is not stable, so each time gets its row number in its low bits where it fits."""
    since = times - times.min()
    bits = len(times).bit_length()
    if int(since.max()).bit_length() + bits > 64:
        since //= np.gcd.reduce(since)
    if int(since.max()).bit_length() + bits > 64:
        return np.argsort(times, kind="stable")
    packed = since.view(np.uint64) << np.uint64(bits) | np.arange(len(times), dtype=np.uint64)
    packed.sort()
    rows: Positions = (packed & np.uint64((1 << bits) - 1)).view(np.int64)
    return rows
