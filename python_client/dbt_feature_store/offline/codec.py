"""Values as bytes (MessagePack) and as stored Arrow columns. Reading either runs no code."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache, reduce
from typing import Any
from zoneinfo import ZoneInfo

import msgpack
import numpy as np
import pyarrow as pa

from ..values import OTHER, UNKNOWN, ColumnType, Kind, converter, plain, to_array, to_list, type_of, widen

PACKED = pa.large_binary()  # a column of this type holds MessagePack
# Values that cannot change, and that Arrow holds as they are.
SCALARS = frozenset({type(None), bool, int, float, str, datetime, date, Decimal, timedelta})

_MICROSECOND = timedelta(microseconds=1)


def _write_datetime(value: datetime) -> str:
    return f"{value.isoformat()} {value.tzinfo}" if isinstance(value.tzinfo, ZoneInfo) else value.isoformat()


def _read_datetime(text: str) -> datetime:
    written, _, zone = text.partition(" ")
    value = datetime.fromisoformat(written)
    return value.astimezone(ZoneInfo(zone)) if zone else value


# MessagePack extensions, numbered by their place here: each is written as text.
_EXTENSIONS: tuple[tuple[type, Callable[[Any], str], Callable[[str], object]], ...] = (
    (int, str, int),  # only those beyond 64 bits
    (datetime, _write_datetime, _read_datetime),
    (date, date.isoformat, date.fromisoformat),
    (Decimal, str, Decimal),
    (time, time.isoformat, time.fromisoformat),
    (timedelta, lambda value: str(value // _MICROSECOND), lambda text: int(text) * _MICROSECOND),
)


@cache
def _extension_code(kind: type) -> int | None:
    bases = (code for code, (base, _, _) in enumerate(_EXTENSIONS) if issubclass(kind, base))
    return None if kind is bool else next(bases, None)


def _extend(raw: Any) -> object:
    value: object = (
        raw if isinstance(raw, datetime) and raw.tzinfo else plain(raw)
    )  # a lambda may read the zone
    kind: Any = type(value)
    code = _extension_code(kind)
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


def _extend_or_describe(raw: object) -> object:
    try:
        return _extend(raw)
    except ValueError:
        return str(raw)


def packer() -> Callable[[object], bytes]:
    """A quick `pack` for one thread at a time. An object that cannot be stored is stored as its text."""
    made = msgpack.Packer(default=_extend_or_describe, buf_size=1024, unicode_errors="surrogatepass")
    return made.pack  # type: ignore[no-any-return]


def pack(value: object) -> bytes:
    return packer()(value)


def unpack(data: bytes | memoryview) -> Any:
    options = {"ext_hook": _extension, "strict_map_key": False, "unicode_errors": "surrogatepass"}
    try:
        return msgpack.unpackb(data, **options)
    except TypeError:  # a dict was keyed by tuples, which come back as lists
        return msgpack.unpackb(data, object_pairs_hook=_keyed, **options)


def _extension(code: int, text: bytes) -> object:
    return _EXTENSIONS[code][2](text.decode())


def _keyed(pairs: Iterable[tuple[object, object]]) -> dict[object, object]:
    return {_hashable(key): value for key, value in pairs}


def _hashable(key: object) -> object:
    return tuple(map(_hashable, key)) if isinstance(key, list) else key


def storable(raw: object) -> Any:
    """The value as the store would give it back, sharing nothing with the caller's. Raises ValueError."""
    value = plain(raw)
    if type(value) in (float, bool, type(None)):
        return value
    return unpack(msgpack.packb(value, default=_extend, buf_size=1024))


def common_type(values: Sequence[object], known: ColumnType = UNKNOWN) -> ColumnType:
    """The narrowest type, no narrower than `known`, that holds all the values as they are."""
    seen = {ColumnType(type_of(value).kind) for value in {type(value): value for value in values}.values()}
    common = reduce(widen, seen, known)
    return common if all(widen(one, common).kind is common.kind for one in seen) else OTHER


def encode(values: Sequence[Any], column_type: ColumnType) -> pa.Array:
    """Canonical values, of this type or one that widened to it, as a stored column."""
    if column_type.kind is Kind.OTHER:
        write = packer()
        return pa.array([None if value is None else write(value) for value in values], PACKED)
    if column_type.kind is Kind.DECIMAL:  # as text, since a later value may need more digits
        values = [None if value is None else str(Decimal(value)) for value in values]
    is_text = column_type.kind in (Kind.DECIMAL, Kind.TEXT, Kind.UUID)
    try:
        return pa.array(values, pa.large_string() if is_text else column_type.arrow)
    except OverflowError, pa.ArrowInvalid, pa.ArrowTypeError:
        return to_array(list(map(converter(column_type), values)), column_type)


def encode_as_given(values: Sequence[Any]) -> pa.Array:
    """A column of users' rows, which may hold anything. No value is converted to fit the others."""
    classes = set(map(type, values)) - {type(None)}
    if len(classes) <= 1 and classes <= SCALARS:
        with suppress(pa.ArrowException, ValueError, TypeError, OverflowError):
            return pa.array(values, pa.large_string() if str in classes else None)
    return encode(values, OTHER)


def is_canonical(stored: pa.DataType, column_type: ColumnType) -> bool:
    """Whether Arrow gives such a column's values as they are kept."""
    kind = column_type.kind
    return bool(
        stored == column_type.arrow
        or (kind is Kind.INTEGER and pa.types.is_integer(stored))
        or (kind is Kind.TEXT and pa.types.is_large_string(stored))
    )


def decoder(stored: pa.DataType, column_type: ColumnType) -> Callable[[Any], list[Any]]:
    """A function from a stored or built column to its canonical values."""
    if is_canonical(stored, column_type):
        return lambda column: column.to_pylist()
    if stored == PACKED:
        return lambda column: [None if value is None else unpack(value) for value in column.to_pylist()]
    convert = converter(ColumnType(column_type.kind))
    return lambda column: list(map(convert, to_list(column, ColumnType.from_arrow(stored))))


def decode(column: pa.Array | pa.ChunkedArray, column_type: ColumnType) -> list[Any]:
    return decoder(column.type, column_type)(column)
