"""A frame's rows as one table's events: typed, without retries, and in order of key and time."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..streaming import Program
from ..streaming.parsing import Key, refused, wider_type
from ..values import FLOAT, TIMESTAMP, ColumnType, Kind, cast_column, read_column, read_key_column, to_list
from . import kernels
from .frame import Frame, Positions
from .outcome import Flags, Grouping


@dataclass
class Events:
    program: Program
    columns: dict[str, pa.Array]  # these two are in the frame's order
    inputs: dict[str, pa.Array]
    with_retries: Grouping
    rows: Positions  # these three are the grouping without retries
    bounds: Positions
    times: Positions
    retries: Positions  # the frame's rows that repeat an event id...
    answered_by: Positions  # ...and for each, the frame's row of its key's newest event by then

    @cached_property
    def key_columns(self) -> dict[str, pa.Array]:
        return {key: self.columns[key].take(self.rows[self.bounds[:-1]]) for key in self.program.table.keys}

    def keys(self) -> list[Key]:
        parts = [to_list(array, self.program.types[name]) for name, array in self.key_columns.items()]
        return parts[0] if len(parts) == 1 else list(zip(*parts, strict=True))

    @property
    def grouping(self) -> Grouping:
        return Grouping(self.rows, self.bounds, self.times)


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
    array, found = read_column(column)
    if learns:
        known = wider_type(known, found, lambda: array.drop_null().unique().to_pylist())
    return cast_column(array, found, known), known


def read_events(program: Program, columns: dict[str, pa.Array], times: pa.Array) -> Events | None:
    """None if no row has a key and a time."""
    table = program.table
    keys = [columns[key] for key in table.keys]
    usable = None
    if any(array.null_count for array in (times, *keys)):
        usable = np.flatnonzero(np.logical_and.reduce([is_present(array) for array in (times, *keys)]))
    if not len(times if usable is None else usable):
        return None

    def of_usable(array: pa.Array) -> pa.Array:
        return array if usable is None else array.take(usable)

    rows, bounds, sorted_times = _order(list(map(of_usable, keys)), of_usable(times).to_numpy())
    visible = {name: of_usable(array) for name, array in columns.items()}
    inputs = _evaluate(program, visible | {table.timestamp_column: of_usable(times).view(TIMESTAMP.arrow)})
    if usable is not None:
        rows, back = usable[rows], spread(np.arange(len(usable)), usable, len(times))
        inputs = {id: array.take(back) for id, array in inputs.items()}
    grouping = Grouping(rows, bounds, sorted_times)
    retries = answered_by = rows[:0]
    if table.event_id_column:
        ids, distinct = codes_of(columns[table.event_id_column])
        is_retry = kernels.find_retries(bounds, sorted_times, ids[rows], len(distinct), table.id_memory)
        if is_retry.any():
            kept_so_far = np.cumsum(~is_retry)
            retries, rows, sorted_times = rows[is_retry], rows[~is_retry], sorted_times[~is_retry]
            answered_by, bounds = rows[kept_so_far[is_retry] - 1], np.append(0, kept_so_far)[bounds]
    return Events(program, columns, inputs, grouping, rows, bounds, sorted_times, retries, answered_by)


def _evaluate(program: Program, columns: Mapping[str, pa.Array]) -> dict[str, pa.Array]:
    inputs = {}
    for id, bound in program.inputs.items():
        try:
            array = bound.evaluate(columns, len(columns[program.table.timestamp_column]))
        except ValueError as error:
            raise refused(program.table.inputs[id].text, error) from None
        inputs[id] = cast_column(array, bound.type, FLOAT) if bound.type.kind is Kind.DECIMAL else array
    return inputs


def _order(keys: list[pa.Array], times: Positions) -> tuple[Positions, Positions, Positions]:
    codes, distinct = codes_of(keys[0], ordered=True)
    for key in keys[1:]:
        part, values = codes_of(key, ordered=True)
        codes, distinct = codes_of(pa.array(codes * len(values) + part), ordered=True)
    rows, bounds = kernels.group(codes, len(distinct))
    sorted_times = times[rows]
    backwards = sorted_times[1:] < sorted_times[:-1]
    backwards[bounds[1:-1] - 1] = False
    if backwards.any():
        by_time = _stable_order(times)
        rows = by_time[kernels.group(codes[by_time], len(distinct))[0]]
        sorted_times = times[rows]
    return rows, bounds, sorted_times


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


def codes_of(array: pa.Array, ordered: bool = False) -> tuple[Positions, pa.Array]:
    """Small integers that stand for the values, with -1 for null, and the value that each stands for."""
    if pa.types.is_null(array.type):
        return np.full(len(array), -1), array[:0]
    if array.type == pa.int64() and not array.null_count:
        numbers = array.to_numpy()
        least, greatest = int(numbers.min()), int(numbers.max())
        if greatest - least < 2 * len(array):
            return numbers - least, pa.array(np.arange(greatest - least + 1) + least)
    if pa.types.is_floating(array.type):
        array = pc.add(array, 0.0)  # -0.0 is 0.0
    encoded = array.dictionary_encode()
    codes, values = encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary
    if not ordered:
        return codes.astype(np.int64), values
    order = pc.sort_indices(values).to_numpy()
    ranks = np.full(len(values) + 1, -1)
    ranks[order] = np.arange(len(values))
    return ranks[codes], values.take(order)


def is_present(array: pa.Array) -> Flags:
    return array.is_valid().to_numpy(zero_copy_only=False)  # type: ignore[no-any-return]


def spread(values: Positions, places: Positions, length: int) -> pa.Array:
    """An array with the values at these places, and null elsewhere."""
    spread_out = np.full(length, -1)
    spread_out[places] = values
    return pa.array(spread_out, mask=spread_out < 0)
