"""Arrow columns in the forms that the kernels take."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .frame import Flags, Positions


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


def ordered_codes(array: pa.Array, labels: tuple[str, ...] | None) -> tuple[Positions, pa.Array]:
    """In the order of the column's labels, if it has any."""
    if labels is None:
        return codes_of(array, ordered=True)
    values = pa.array(labels, pa.large_string())
    codes = pc.index_in(array.cast(pa.large_string()), values).fill_null(-1)
    return codes.to_numpy().astype(np.int64), values


def is_present(array: pa.Array) -> Flags:
    return array.is_valid().to_numpy(zero_copy_only=False)  # type: ignore[no-any-return]


def spread(values: Positions, places: Positions, length: int) -> pa.Array:
    """An array with the values at these places, and null elsewhere."""
    spread_out = np.full(length, -1)
    spread_out[places] = values
    return pa.array(spread_out, mask=spread_out < 0)


def joined(*arrays: pa.Array) -> pa.Array:
    """Arrays of one kind of value, end to end, in a layout that holds them all."""
    tables = [pa.table([array], names=["values"]) for array in arrays]
    return pa.concat_tables(tables, promote_options="permissive")["values"].combine_chunks()
