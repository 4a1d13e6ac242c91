"""JSON for the command line and the server."""

import json
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from typing import Any


def to_json(value: object) -> str:
    """Integers keep every digit. JSON has no infinities, so they become text that `float()` reads."""
    try:
        return _encode(value)
    except ValueError:
        return _encode(json.loads(json.dumps(value, default=_plain), parse_constant=str))


def _plain(value: Any) -> object:
    if isinstance(value, datetime):
        return value.isoformat() + ("" if value.tzinfo else "Z")
    if isinstance(value, date):
        return value.isoformat()
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value.hex() if isinstance(value, bytes) else str(value)


_encode = json.JSONEncoder(allow_nan=False, separators=(",", ":"), default=_plain).encode
