"""Timestamps in all their spellings, as microseconds since 1970 UTC."""

import re
import sys
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cache
from numbers import Number
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

_EPOCH = datetime(1970, 1, 1)
_EPOCH_UTC = _EPOCH.replace(tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
MIN_MICROS = (datetime.min - _EPOCH) // _MICROSECOND
MAX_MICROS = (datetime.max - _EPOCH) // _MICROSECOND

_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?")
# Only the year may come first: 01/02/2024 is another day in another country.
_YEAR_FIRST = re.compile(
    r"(\d{4})([-/.])(\d\d?)\2(\d\d?)"
    r"(?:(?:[T_]|,? +)(\d\d?):(\d\d?)(?::(\d\d?)([.,]\d+)?)? *([AP]M)? *(?:Z|UTC|GMT|([-+][\d:]+))?)?",
    re.ASCII,
)


def to_micros(value: Any) -> int:
    """Microseconds since 1970 UTC, floored. A naive timestamp or a date is UTC."""
    kind = type(value)
    if kind is datetime and value.tzinfo is None:
        since: timedelta = value - _EPOCH
        return (since.days * 86_400 + since.seconds) * 1_000_000 + since.microseconds
    try:
        read = _readers[kind]
    except KeyError:
        read = _readers[kind] = _reader_for(kind)
    return read(value)


def from_micros(micros: int) -> datetime:
    """The naive UTC datetime."""
    try:
        return _EPOCH + _MICROSECOND * int(micros)
    except OverflowError:
        raise _out_of_range(f"{micros} microseconds since 1970") from None


def zone_of(moment: datetime) -> str | None:
    """The name of its zone, or else its offset, as Arrow spells them."""
    if (offset := moment.utcoffset()) is None:
        return None
    if name := getattr(moment.tzinfo, "key", None):
        return str(name)
    if moment.tzinfo.utcoffset(None) is None:  # type: ignore[union-attr]
        return str(pa.lib.tzinfo_to_string(moment.tzinfo))  # a zone of pytz or dateutil
    return moment.strftime("%:z")[:6] if offset else "UTC"


@cache
def zone_named(name: str) -> tzinfo:
    return (name[0] in "+-" and datetime.strptime(name, "%z").tzinfo) or ZoneInfo(name)


def _reader_for(kind: type) -> Callable[[Any], int]:
    # A pandas object can only exist once something else has imported pandas.
    pandas = sys.modules.get("pandas")
    if kind is type(None) or (pandas and kind in (type(pandas.NaT), type(pandas.NA))):
        return _refuse_null
    if pandas and issubclass(kind, pandas.Timestamp):
        return _from_pandas
    return next(read for base, read in _READERS_BY_BASE if issubclass(kind, base))


def _from_datetime(value: datetime) -> int:
    try:
        since = value - _EPOCH_UTC
    except TypeError:  # naive
        since = value - _EPOCH
    micros = (since.days * 86_400 + since.seconds) * 1_000_000 + since.microseconds
    if MIN_MICROS <= micros <= MAX_MICROS:
        return micros
    raise _out_of_range(repr(value))


def _from_date(value: date) -> int:
    return (value.toordinal() - _EPOCH.toordinal()) * 86_400_000_000


def _from_pandas(value: Any) -> int:
    try:
        nanos: int = value.value
    except OverflowError:  # nanoseconds span only 1677 to 2262
        return _from_numpy(value.asm8)
    return nanos // 1000


def _from_numpy(value: np.datetime64) -> int:
    if np.isnat(value):
        return _refuse_null(value)
    # NumPy wraps around silently when it converts a far date to a finer unit.
    coarse = np.datetime_data(value.dtype)[0] not in ("ns", "ps", "fs", "as")
    if coarse and not 1 <= 1970 + int(value.astype("M8[Y]").astype(np.int64)) <= 9999:
        raise _out_of_range(repr(value))
    return int(value.astype("M8[us]").astype(np.int64))


def _from_text(value: str) -> int:
    text = value.strip()
    if _NUMBER.fullmatch(text):  # `fromisoformat` would read some epoch numbers as dates near 1700
        return _refuse_number(value)
    try:
        parsed = datetime.fromisoformat(text)
    except ValueError:
        try:
            parsed = datetime.fromisoformat(_as_iso(text.upper()))
        except ValueError:
            raise ValueError(
                f"{value!r} is not an ISO 8601 timestamp, such as '2024-01-31T09:30:00Z'"
            ) from None
    return _from_datetime(parsed)


def _as_iso(text: str) -> str:
    if not (match := _YEAR_FIRST.fullmatch(text)):
        return text.removesuffix(" UTC")
    year, _, month, day, hour, minute, second, fraction, half, offset = match.groups("")
    if half:
        hour = str(datetime.strptime(hour, "%I").hour + 12 * (half == "PM"))
    return f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}:{minute:0>2}:{second:0>2}{fraction}{offset}"


def _refuse_null(value: object) -> int:
    raise ValueError(f"the timestamp is null ({value!r}), so the row has no place in time")


def _refuse_number(value: object) -> int:
    if value != value:
        return _refuse_null(value)
    raise ValueError(
        f"{value!r} is a bare number, not a timestamp: its unit is unknown; "
        "convert it first, as in pd.to_datetime(value, unit='s')"
    )


def _refuse_other(value: object) -> int:
    raise ValueError(f"{value!r} is not a timestamp; use a datetime, a date or ISO 8601 text")


def _out_of_range(shown: str) -> ValueError:
    return ValueError(f"{shown} is outside the years 1 to 9999")


_READERS_BY_BASE: tuple[tuple[type, Callable[[Any], int]], ...] = (
    (datetime, _from_datetime),
    (date, _from_date),
    (np.datetime64, _from_numpy),
    (str, _from_text),
    (np.timedelta64, _refuse_other),  # NumPy counts it as an integer
    (Number, _refuse_number),
    (object, _refuse_other),
)
_readers: dict[type, Callable[[Any], int]] = {}
