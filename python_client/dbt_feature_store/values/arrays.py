"""Arrow arrays of canonical values: building, listing and casting them."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .casts import converter
from .scalars import plain
from .times import MAX_MICROS, MIN_MICROS, from_micros
from .types import ColumnType, Kind


def to_array(values: list[Any], column_type: ColumnType) -> pa.Array:
    """An array of canonical values. Integers beyond 64 bits are held as decimals of scale 0."""
    try:
        array = pa.array(values, _inferred(values) if column_type.kind is Kind.OTHER else column_type.arrow)
    except (OverflowError, pa.ArrowException) as error:
        if column_type.kind is Kind.INTEGER:
            return _wide_integers(values)
        raise ValueError(f"these {column_type} values do not fit in one column: {error}") from None
    if column_type.kind is Kind.DECIMAL and pa.types.is_null(array.type):
        return pa.nulls(len(values), pa.decimal128(38, 0))
    return joined(array) if isinstance(array, pa.ChunkedArray) else array  # over 2 GB of text


def to_list(array: pa.Array, column_type: ColumnType) -> list[Any]:
    """The inverse of `to_array`. A map is a dict, at any depth."""
    if pa.types.is_nested(array.type) or pa.types.is_interval(array.type):
        return list(map(_plain_throughout, array.to_pylist(maps_as_pydicts="lossy")))
    values: list[Any] = array.to_pylist()
    if column_type.kind is Kind.INTEGER and pa.types.is_decimal(array.type):
        return [None if value is None else int(value) for value in values]
    return values


def roomy(data: Any) -> Any:
    """The same values, in a type that can grow beyond 2 GB."""
    if data.type in (pa.string(), pa.string_view()):
        return data.cast(pa.large_string())
    return data.cast(pa.large_binary()) if data.type == pa.binary() else data


def joined(chunks: pa.ChunkedArray) -> pa.Array:
    return (roomy(chunks) if chunks.nbytes >= 2**31 - 1 else chunks).combine_chunks()


def map_distinct(
    array: pa.Array, function: Callable[[Any], object], from_type: ColumnType, to_type: ColumnType
) -> pa.Array:
    """Apply a function to each distinct value once. Nulls stay null."""
    if array.null_count == len(array):
        return to_array([None], to_type).take(pa.nulls(len(array), pa.int32()))
    encoded = array.dictionary_encode()
    results = [function(value) for value in to_list(encoded.dictionary, from_type)]
    return roomy(to_array(results, to_type)).take(encoded.indices)


def cast_column(array: pa.Array, from_type: ColumnType, to_type: ColumnType) -> pa.Array:
    """What `converter(to_type)` gives for each value."""
    is_same = from_type.bare == to_type.bare and to_type.labels in (None, from_type.labels)
    if is_same or to_type.kind in (Kind.UNKNOWN, Kind.OTHER):
        return array
    if array.null_count < len(array) and to_type.labels is None:
        try:
            if (cast := _cast_in_arrow(array, from_type.kind, to_type)) is not None:
                return cast
        except pa.ArrowInvalid:
            pass  # the converter rounds the value, or refuses it by name
    return map_distinct(array, converter(to_type), from_type, to_type)


def without_nans(floats: pa.Array) -> pa.Array:
    nans = pc.is_nan(floats)
    return pc.if_else(nans, None, floats) if nans.true_count else floats


def checked_timestamps(micros: pa.Array) -> pa.Array:
    """Microseconds as timestamps, refusing those that no datetime can hold."""
    for extreme in pc.min_max(micros).as_py().values():
        if extreme is not None and not MIN_MICROS <= extreme <= MAX_MICROS:
            from_micros(extreme)
    return micros.view(pa.timestamp("us"))


def _cast_in_arrow(array: pa.Array, kind: Kind, to_type: ColumnType) -> pa.Array | None:
    """The casts in which Arrow either agrees with the converter or fails."""
    match kind, to_type.kind:
        case (Kind.BOOLEAN | Kind.INTEGER | Kind.FLOAT | Kind.DECIMAL, Kind.INTEGER):
            integers = array.cast(pa.int64())
            _check_extremes(integers, to_type)
            return integers
        case (Kind.BOOLEAN | Kind.INTEGER | Kind.FLOAT | Kind.DECIMAL, Kind.FLOAT):
            is_decimal = pa.types.is_decimal(array.type)
            floats = _decimals_as_floats(array) if is_decimal else array.cast(pa.float64(), safe=False)
            if not to_type.bits:
                return floats
            _check_extremes(floats.filter(pc.is_finite(floats)), to_type)
            return floats.cast(pa.float32(), safe=False).cast(pa.float64())
        case (Kind.INTEGER | Kind.DECIMAL, Kind.DECIMAL):
            decimals = array if pa.types.is_decimal(array.type) else array.cast(pa.decimal128(38, 0))
            return decimals if to_type.arrow is None else decimals.cast(to_type.arrow)
        case (Kind.UUID, Kind.TEXT):
            return array
        case (Kind.INTEGER, Kind.TEXT):
            return array.cast(pa.large_string())
        case (Kind.DATE, Kind.TIMESTAMP) | (Kind.TIMESTAMP, Kind.DATE):
            return array.cast(to_type.arrow)
        case (Kind.TEXT, Kind.TIMESTAMP):
            return checked_timestamps(_parse_timestamps(array).view(pa.int64()))
    return None


def _check_extremes(array: pa.Array, column_type: ColumnType) -> None:
    if column_type.bits:
        for extreme in pc.min_max(array).as_py().values():
            converter(column_type)(extreme)


def _parse_timestamps(texts: pa.Array) -> pa.Array:
    # Arrow must be told whether the texts have zones and nanoseconds. The first stands for all.
    first = texts[pc.index(texts.is_valid(), True).as_py()].as_py()
    if re.search(r"\.\d{7}", first):
        texts = pc.replace_substring_regex(texts, r"(\.\d{6})\d+", r"\1")
    return texts.cast(pa.timestamp("us", "UTC" if re.search(r"[Z+-]", first[10:]) else None))


def _decimals_as_floats(array: pa.Array) -> pa.Array:
    """Arrow's own cast can be a bit off. Dividing two exact floats, or parsing text, rounds correctly."""
    if pa.types.is_decimal128(array.type) and 0 <= array.type.scale <= 22:
        digits = array.view(pa.decimal128(38, 0))
        if all(abs(extreme) <= 2**53 for extreme in pc.min_max(digits).as_py().values()):
            low_words = np.frombuffer(array.buffers()[1], np.int64)[2 * array.offset :: 2][: len(array)]
            nulls = array.is_null().to_numpy(zero_copy_only=False)
            return pa.array(low_words / float(10**array.type.scale), mask=nulls)
    return array.cast(pa.large_string()).cast(pa.float64())


def _inferred(values: list[Any]) -> pa.DataType:
    """Arrow would make one struct of all dicts, and give each the others' keys."""
    present = [value for value in values if value is not None]
    if present and all(isinstance(value, list | tuple) for value in present):
        return pa.large_list(_inferred([*value for value in present]))
    if not present or not all(isinstance(value, dict) for value in present):
        return pa.infer_type(present)
    keys = list(present[0])
    names = {key.lower() for key in keys if isinstance(key, str) and key}  # as DuckDB tells fields apart
    if 0 < len(names) == len(keys) and all(list(value) == keys for value in present):
        return pa.struct({key: _inferred([value[key] for value in present]) for key in keys})
    all_keys, items = [*value for value in present], [*value.values() for value in present]
    return pa.map_(_inferred(all_keys or [""]), _inferred(items))


def _plain_throughout(value: Any) -> Any:
    if isinstance(value, dict):
        return {plain(key): _plain_throughout(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain_throughout, value))
    return value if isinstance(value, float) else plain(value)  # within a list, NaN is not null


def _wide_integers(values: list[Any]) -> pa.Array:
    widest = max((value for value in values if value is not None), key=abs)
    if abs(widest) >= 10**76:
        raise ValueError(f"{widest} has more than the 76 digits that a column can hold")
    arrow_type = pa.decimal128(38, 0) if abs(widest) < 10**38 else pa.decimal256(76, 0)
    return pa.array([None if value is None else Decimal(value) for value in values], arrow_type)
