"""The text that each warehouse reads as a number, a boolean or a moment."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from ...values import ColumnType, Kind, converter
from ..dialects import Dialect

_SPACE = " \t\n\v\f\r"
_INTEGER = re.compile(r"[-+]?\d+", re.ASCII)
_RADIX = re.compile(r"0x[0-9a-f]+|0b[01]+", re.IGNORECASE)
_DIGIT_SEPARATOR = re.compile(r"(?<=\d)_(?=\d)")
_MOMENT = re.compile(
    r"(\d{4})(?:([-/])(\d\d?)(?:\2(\d\d?)"
    r"(?:[ T](\d\d?):(\d\d?)(?::(\d\d?)(?:\.(\d+))?)?(?:Z| ?UTC|([-+])(\d\d)(?::?(\d\d))?)?)?)?)?",
    re.ASCII,
)


def text_reader(dialect: Dialect, to: ColumnType, applies_offset: bool) -> Callable[[str], Any]:
    convert = converter(to)

    def read(text: str) -> Any:
        try:
            if to.kind in (Kind.TIMESTAMP, Kind.DATE):
                moment, offset = read_moment(dialect, text)
                if (
                    dialect.minds_padding
                    and to.kind is Kind.TIMESTAMP
                    and text[-1].isspace()
                    and ":" not in text
                ):
                    raise ValueError  # it expects a time after the space
                return convert(moment - offset if applies_offset else moment)
            value = convert(_prepared(dialect, to.kind, text))
        except ValueError, OverflowError:
            raise ValueError(f"{text!r} cannot be converted to {to}") from None
        return float("nan") if value is None else value

    return read


def read_moment(dialect: Dialect, text: str) -> tuple[datetime, timedelta]:
    """The time as written, and its offset from UTC."""
    if match := _MOMENT.fullmatch(text.strip(_SPACE)):
        year, separator, month, day, hour, minute, second, fraction, sign, *offset = match.groups("")
        if separator != "/" if dialect.date_spellings == "partial" else day:
            clock = [int(part or 0) for part in (hour, minute, second)]
            micros = (
                float(f"0.{fraction}") * 1e6
                if dialect.rounds_microseconds
                else int(fraction[:6].ljust(6, "0"))
            )
            moment = datetime(int(year), int(month or 1), int(day or 1), clock[0], clock[1], clock[2])
            hours, minutes = (int(sign + (part or "0")) for part in offset)
            return moment + timedelta(microseconds=micros), timedelta(hours=hours, minutes=minutes)
    raise ValueError(f"{text!r} is not a date or a timestamp")


def surely_spelled(text: str) -> str:
    """The text, if Python can tell whether it is a time."""
    if re.search(r"\d", text) and not _MOMENT.fullmatch(text.strip(_SPACE)):
        raise ValueError(f"{text!r} cannot be converted to a time in Python; write it as 2024-01-31 09:30:00")
    return text


def _prepared(dialect: Dialect, kind: Kind, text: str) -> object:
    """What to give the common converter, which is more lenient in some ways and less in others."""
    stripped = text.strip(_SPACE)
    if not text.isascii():
        raise ValueError
    if kind is Kind.BOOLEAN:
        if dialect.minds_padding and text != stripped:
            raise ValueError
        return {"on": True, "off": False}.get(stripped.lower(), text) if dialect.reads_on_and_off else text
    if dialect.number_spellings == "extended":
        if kind is Kind.INTEGER and _RADIX.fullmatch(stripped):
            return int(stripped, 0)
        return _DIGIT_SEPARATOR.sub("", text)
    if "_" in text or (kind is Kind.INTEGER and not _INTEGER.fullmatch(stripped)):
        raise ValueError
    if dialect.number_spellings == "java" and kind is Kind.FLOAT:
        return re.sub(r"(?<=[\d.])[dDfF]$", "", stripped)  # Java's suffixes
    return text
