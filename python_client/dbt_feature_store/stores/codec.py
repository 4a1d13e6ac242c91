"""Values as bytes (MessagePack) and as stored Arrow columns. Reading either runs no code."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache, reduce
from typing import Any

import msgpack
import numpy as np
import pyarrow as pa

from ..values import (
    OTHER,
    UNKNOWN,
    ColumnType,
    Kind,
    converter,
    plain,
    to_array,
    type_of,
    widen,
)

_MICROSECOND = timedelta(microseconds=1)
# MessagePack extensions, numbered by their place here: each is written as text.
_EXTENSIONS: tuple[tuple[type, Callable[[Any], str], Callable[[str], object]], ...] = (
    (int, str, int),  # only those beyond 64 bits
    (datetime, datetime.isoformat, datetime.fromisoformat),
    (date, date.isoformat, date.fromisoformat),
    (Decimal, str, Decimal),
    (time, time.isoformat, time.fromisoformat),
    (timedelta, lambda value: str(value // _MICROSECOND), lambda text: int(text) * _MICROSECOND),
)


@cache
def _extension_code(kind: type) -> int | None:
    bases = (code for code, (base, _, _) in enumerate(_EXTENSIONS) if issubclass(kind, base))
    return None if kind is bool else next(bases, None)


def _extend(raw: object) -> object:
    value = plain(raw)
    code = _extension_code(value.__class__)
    if code is not None and (code or value is raw):
        return msgpack.ExtType._make((code, _EXTENSIONS[code][1](value).encode()))  # skips slow checks
    if type_of(value) != OTHER:
        return value
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, Mapping):
        return dict(value)
    raise ValueError(f"{raw!r} is a {type(raw).__name__}, which cannot be stored")


def packer() -> Callable[[object], bytes]:
    """A `pack` that is quicker to call, for one thread at a time."""
    return msgpack.Packer(default=_extend, buf_size=1024).pack  # type: ignore[no-any-return]


def pack(value: object) -> bytes:
    return packer()(value)


def unpack(data: bytes | memoryview) -> Any:
    try:
        return msgpack.unpackb(data, ext_hook=_extension, strict_map_key=False)
    except TypeError:  # a dict was keyed by tuples, which come back as lists
        return msgpack.unpackb(data, ext_hook=_extension, strict_map_key=False, object_pairs_hook=_keyed)


def _extension(code: int, text: bytes) -> object:
    return _EXTENSIONS[code][2](text.decode())


def _keyed(pairs: Iterable[tuple[object, object]]) -> dict[object, object]:
    return {_hashable(key): value for key, value in pairs}


def _hashable(key: object) -> object:
    return tuple(map(_hashable, key)) if isinstance(key, list) else key


def storable(raw: object) -> Any:
    """The value as it would come back from the store: plain, and sharing nothing with the caller's."""
    value = plain(raw)
    return value if type(value) in (float, bool, type(None)) else unpack(pack(value))


def common_type(values: Sequence[object], known: ColumnType = UNKNOWN) -> ColumnType:
    """The narrowest type, no narrower than `known`, that holds all the values as they are."""
    seen = {type_of(value) for value in {type(value): value for value in values}.values()}
    common = reduce(widen, seen, known)
    return common if all(widen(one, common) == common for one in seen) else OTHER


def encode(values: Sequence[Any], column_type: ColumnType) -> pa.Array:
    """Canonical values, of this type or one that widened to it, as a stored column."""
    if column_type.kind is Kind.OTHER:
        write = packer()
        return pa.array([None if value is None else write(value) for value in values], pa.large_binary())
    if column_type.kind is Kind.DECIMAL:  # as text, since a later value may need more digits
        return pa.array([None if value is None else str(Decimal(value)) for value in values], pa.string())
    try:
        return pa.array(values, column_type.arrow)
    except OverflowError, pa.ArrowInvalid, pa.ArrowTypeError:
        return to_array(list(map(converter(column_type), values)), column_type)


def decoder(stored: pa.DataType, column_type: ColumnType) -> Callable[[Any], Any] | None:
    """What turns a stored column's non-null values into canonical ones; None if they already are."""
    if column_type.kind is Kind.OTHER:
        return unpack if stored == pa.large_binary() else None
    is_integer = pa.types.is_integer(stored) and column_type.kind is Kind.INTEGER
    is_text = pa.types.is_large_string(stored) and column_type.kind is Kind.TEXT
    if is_integer or is_text or stored == column_type.arrow:
        return None
    return converter(ColumnType(column_type.kind))


def decode(column: pa.Array | pa.ChunkedArray, column_type: ColumnType) -> list[Any]:
    values: list[Any] = column.to_pylist()
    read = decoder(column.type, column_type)
    return [None if value is None else read(value) for value in values] if read else values
