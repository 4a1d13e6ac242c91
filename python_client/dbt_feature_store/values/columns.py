"""Reads a pandas or Arrow column, or a list, as one Arrow array of canonical values."""

import uuid
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .arrays import (
    cast_column,
    checked_timestamps,
    joined,
    map_distinct,
    roomy,
    to_array,
    to_list,
    without_nans,
)
from .casts import converter
from .keys import EXACT_FLOAT_LIMIT, key_converter, key_type_of
from .scalars import narrow_name, plain, type_of
from .types import DURATION, INTEGER, OTHER, TEXT, TIMESTAMP, UNKNOWN, UUID, ColumnType, Kind, widen

type Typed = tuple[pa.Array, ColumnType]

_MICROS_PER = {"s": 1_000_000, "ms": 1000, "us": 1}


def read_column(column: Any) -> Typed:
    """The column's canonical values, and the type that `widen` over them gives."""
    values = arrow_or_objects(column)
    if not isinstance(values, list):
        return read_array(values, column)
    column_type = reduce(widen, dict.fromkeys(map(type_of, values)), UNKNOWN)
    if column_type.kind is Kind.OTHER:
        raise unsupported(next(value for value in values if type_of(value) == OTHER))
    return to_array(list(map(converter(column_type), values)), column_type), column_type


def read_array(values: pa.Array, column: Any) -> Typed:
    """Read what `arrow_or_objects` made of the column, with the details of the column's own type."""
    array, found = _read_arrow(values)
    own = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
    if found.kind in (Kind.INTEGER, Kind.FLOAT) and pa.types.is_primitive(own):
        found = replace(found, narrow=narrow_name(np.dtype(own.to_pandas_dtype())))
    if (labels := _labels(column)) is not None:
        return cast_column(array, found, TEXT), replace(TEXT, labels=labels)
    has_na = type_of(getattr(getattr(column, "dtype", None), "na_value", None)).has_na
    return array, replace(found, zone=getattr(own, "tz", None) if found == TIMESTAMP else None, has_na=has_na)


def _labels(column: Any) -> tuple[str, ...] | None:
    """The order of an ordered column of text. Other values must already be in their natural order."""
    dtype = getattr(column, "dtype", None)
    arrow_type = getattr(column, "type", None) if dtype is None else getattr(dtype, "pyarrow_dtype", None)
    if getattr(dtype, "ordered", False):
        orders = [column.dtype.categories.tolist()]
    elif getattr(arrow_type, "ordered", False):
        arrow = column if isinstance(column, pa.Array | pa.ChunkedArray) else pa.array(column)
        orders = [chunk.dictionary.to_pylist() for chunk in getattr(arrow, "chunks", [arrow])]
    else:
        return None
    labels = UNKNOWN
    for order in filter(None, orders):
        if all(isinstance(label, str) for label in order):
            labels = widen(labels, replace(TEXT, labels=tuple(order)))
        elif any(isinstance(label, str) for label in order) or order != sorted(order):
            raise ValueError(f"the order {order} can be kept only for text; make the categories text")
    return labels.labels


def read_key_column(column: Any, known: ColumnType) -> Typed:
    """The column as keys of the known type, or else of its first key's type."""
    values = arrow_or_objects(column)
    known = known.bare
    if isinstance(values, list):
        if known == UNKNOWN:
            known = key_type_of(next((value for value in values if plain(value) is not None), None))
        return to_array(list(map(key_converter(known), values)), known), known
    array, found = _read_arrow(values)
    if known == UNKNOWN and found != UNKNOWN:
        first = array[pc.index(array.is_valid(), True).as_py()].as_py()
        known = key_type_of(first) if found.kind in (Kind.FLOAT, Kind.DECIMAL) else found
    if _casts_without_loss(array, found, known):
        return cast_column(array, found, INTEGER if known.kind is Kind.INTEGER else known), known
    return map_distinct(array, key_converter(known), found, known), known


def read_micros(column: Any) -> pa.Array:
    """Timestamps as microseconds since 1970 UTC. Nulls stay null."""
    values = arrow_or_objects(column)
    if isinstance(values, list):
        timestamps = to_array(list(map(converter(TIMESTAMP), values)), TIMESTAMP)
    else:
        timestamps = cast_column(*_read_arrow(values), TIMESTAMP)
    return timestamps.view(pa.int64())


def _casts_without_loss(array: pa.Array, found: ColumnType, known: ColumnType) -> bool:
    match found.kind, known.kind:
        case (Kind.INTEGER, Kind.INTEGER):
            return bool(array.type == pa.int64())
        case (Kind.FLOAT, Kind.INTEGER):
            exact = pc.and_(
                pc.equal(pc.floor(array), array), pc.less(pc.abs(array), float(EXACT_FLOAT_LIMIT))
            )
            return bool(pc.all(exact).as_py())
        case (Kind.INTEGER | Kind.UUID, Kind.TEXT):
            return True
    return found == known


def arrow_or_objects(column: Any) -> pa.Array | list[Any]:
    """One Arrow array where that keeps each value as it is, or else the Python objects."""
    if isinstance(column, pa.ChunkedArray):
        return _contiguous(column)
    if isinstance(column, pa.Array):
        return column
    if isinstance(column, list):
        return _from_objects(column)
    if column.dtype.name == "category":
        codes, used = column.factorize()
        categories = arrow_or_objects(used.astype(column.dtype.categories.dtype))
        if isinstance(categories, list):
            _labels(column)  # no type could carry their order
            return [None if code < 0 else categories[code] for code in codes.tolist()]
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), categories)
    if column.dtype != object:
        try:
            return arrow_or_objects(pa.array(column, from_pandas=True))
        except pa.ArrowException, TypeError:
            pass  # sparse, complex or long double
    values = _from_objects(np.asarray(column, dtype=object))
    # Among objects, pandas treats NA as it does None.
    return [None if plain(x) is None else x for x in values] if isinstance(values, list) else values


def _from_objects(objects: Any) -> pa.Array | list[Any]:
    classes = set(map(type, objects)) - {type(None)}
    if classes <= {str, float} or classes in ({int}, {bool}, {date}, {Decimal}):
        try:
            array = pa.array(objects, pa.large_string() if str in classes else None, from_pandas=True)
            return arrow_or_objects(array)
        except pa.ArrowException, OverflowError, TypeError, UnicodeError:
            pass  # text beside floats other than NaN, or numbers that Arrow cannot hold
    return list(objects)


def _contiguous(column: pa.ChunkedArray) -> pa.Array:
    if column.num_chunks == 1:
        return column.chunk(0)
    if pa.types.is_dictionary(column.type) and column.num_chunks:  # merged ones may outgrow their indices
        return _contiguous(pa.chunked_array([_decoded(chunk) for chunk in column.chunks]))
    return joined(column)


def _decoded(array: pa.Array) -> pa.Array:
    """The same values, in a layout that every kernel takes."""
    if pa.types.is_dictionary(array.type):
        return roomy(_decoded(array.dictionary)).take(array.indices)
    if pa.types.is_run_end_encoded(array.type):
        runs = pa.RunEndEncodedArray.from_arrays(array.run_ends, roomy(array.values))
        return pc.run_end_decode(runs.slice(array.offset, len(array)))
    return array.cast(pa.large_string()) if pa.types.is_string_view(array.type) else array


def _read_arrow(array: pa.Array) -> Typed:
    array = _decoded(array)
    kind = ColumnType.from_arrow(array.type).kind
    if array.null_count < len(array):
        array = _canonical(array, kind)
    if array.null_count == len(array):
        return pa.nulls(len(array)), UNKNOWN
    return array, ColumnType(kind)


def _canonical(array: pa.Array, kind: Kind) -> pa.Array:
    match kind:
        case Kind.OTHER:
            raise unsupported(array.drop_null()[0].as_py())
        case Kind.BOOLEAN:
            return getattr(array, "storage", array).cast(pa.bool_())
        case Kind.INTEGER:
            try:
                return array.cast(pa.int64())
            except pa.ArrowInvalid:
                return array.cast(pa.decimal128(38, 0))
        case Kind.FLOAT:
            return without_nans(array.cast(pa.float64()))
        case Kind.DECIMAL if array.type.bit_width < 128:
            return array.cast(pa.decimal128(array.type.precision, array.type.scale))
        case Kind.UUID:
            return map_distinct(array.storage, lambda raw: str(uuid.UUID(bytes=raw)), OTHER, UUID)
        case Kind.TIMESTAMP:
            return checked_timestamps(_micros(array.view(pa.int64()), array.type.unit))
        case Kind.DURATION if pa.types.is_interval(array.type):
            return to_array(to_list(array, DURATION), DURATION)
        case Kind.DURATION:
            return _micros(array.view(pa.int64()), array.type.unit).view(DURATION.arrow)
        case Kind.DATE:
            dates = array.cast(pa.date32(), safe=False)
            extremes = pa.array(pc.min_max(dates.view(pa.int32())).as_py().values(), pa.int64())
            checked_timestamps(_micros(pc.multiply(extremes, 86_400), "s"))
            return dates
    return array


def _micros(ticks: pa.Array, unit: str) -> pa.Array:
    if unit == "ns":  # Arrow's cast rounds towards 1970, not down
        nulls = ticks.is_null().to_numpy(zero_copy_only=False) if ticks.null_count else None
        nanos = (ticks.fill_null(0) if ticks.null_count else ticks).to_numpy()
        return pa.array(nanos // 1000, mask=nulls)
    try:
        return ticks if unit == "us" else pc.multiply_checked(ticks, _MICROS_PER[unit])
    except pa.ArrowInvalid:
        farthest = max(to_list(ticks.drop_null(), INTEGER), key=abs)
        raise ValueError(f"{farthest} {unit} is far more than the years 1 to 9999 hold") from None


def unsupported(value: object) -> ValueError:
    return ValueError(
        f"{value!r} is not a boolean, a number, text, a UUID, a timestamp, a date or a duration"
    )
