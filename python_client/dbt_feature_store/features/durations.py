"""Windows and ttls, as text and as microseconds."""

import re

SECOND = 1_000_000
DAY = 86_400 * SECOND
LONGEST = 36_500 * DAY
LATENESS = 300 * SECOND  # how far before its newest event a key can still be read
FOREVER = 1 << 61
NEVER = -(1 << 62)  # a time before all others
_UNITS = {"d": DAY, "h": 3_600 * SECOND, "m": 60 * SECOND, "s": SECOND}


def parse_duration(text: object, what: str = "window") -> int:
    found = re.fullmatch(r"\s*([0-9]{1,20})\s*([smhd])\s*", text) if isinstance(text, str) else None
    if not found or not int(found[1]):
        raise ValueError(f"{what} {text!r} is not valid; use a whole number of s, m, h or d, as in '7d'")
    micros = int(found[1]) * _UNITS[found[2]]
    if micros > LONGEST:
        raise ValueError(f"{what} {text!r} is too long; the limit is {format_duration(LONGEST)}")
    return micros


def format_duration(micros: int) -> str:
    whole = (f"{micros // size}{unit}" for unit, size in _UNITS.items() if micros % size == 0)
    return next(whole, f"{micros / SECOND}s")
