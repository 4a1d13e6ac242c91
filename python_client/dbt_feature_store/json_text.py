"""JSON for the command line and the server."""

from dataclasses import is_dataclass
from datetime import UTC, datetime
from typing import Any

import pydantic_core

_TIMELESS = frozenset({type(None), bool, int, float, str})


def to_json(value: object) -> bytes:
    """Integers keep every digit. JSON has no infinities, so they become text that `float()` reads."""
    return pydantic_core.to_json(_zoned(value), inf_nan_mode="strings", bytes_mode="hex", fallback=str)


def _zoned(value: Any) -> Any:
    """Says that timestamps are UTC, since some readers take a naive one for local time."""
    if isinstance(value, dict):
        if _TIMELESS.issuperset(map(type, value.values())):  # most lookups
            return value
        return {name: _zoned(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_zoned, value))
    if isinstance(value, datetime):
        return value.replace(tzinfo=value.tzinfo or UTC)
    return _zoned(vars(value)) if is_dataclass(value) else value
