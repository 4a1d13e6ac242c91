"""An empty DuckDB in memory, with those of a profile's settings that change what SQL means."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec

lazy import duckdb

from ..names import quote
from ..tree import Node, Settings, calls_in

# The interpreter follows these values.
_DEFAULTS = {
    "integer_division": "false",
    "ieee_floating_point_ops": "true",
    "default_collation": "",
    "dialect_compatibility_mode": "none",
}
_BEYOND_THE_SUBSET = (
    "timezone",
    "calendar",
    "default_order",
    "default_null_order",
    "null_order",
    "disable_timestamptz_casts",
    "json_geometry_format",
    "preserve_identifier_case",
)
_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "arrow_large_buffer_size": True,
    "threads": 1,  # the caller's own, so that a fork loses none
}


def meaningful(settings: Mapping[str, object]) -> Settings:
    """The others concern speed and storage, and may hold secrets."""
    return frozendict(
        (name.lower(), str(value))
        for name, value in settings.items()
        if name.lower() in _BEYOND_THE_SUBSET or _DEFAULTS.get(name.lower()) not in (None, str(value).lower())
    )


def affects(settings: Settings, tree: Node) -> bool:
    """Whether the interpreter's answer could be wrong under these settings."""
    changed = settings.keys() & _DEFAULTS.keys()
    return "/" in calls_in(tree) if changed == {"integer_division"} else bool(changed)


def require_duckdb(refusal: object) -> None:
    if not find_spec("duckdb"):
        raise ValueError(f"{refusal}. With `pip install duckdb`, DuckDB takes what Python does not") from None


@contextmanager
def cursor(settings: Settings) -> Iterator[duckdb.DuckDBPyConnection]:
    """One for each use, since threads cannot share it. DuckDB's errors become the cause of a ValueError."""
    require_duckdb("this SQL is beyond the interpreter")
    try:
        with _database(settings, os.getpid()).cursor() as opened:
            yield opened
    except duckdb.Error as error:
        raise ValueError(str(error).partition("\n")[0]) from error


@cache
def _database(settings: Settings, process: int) -> duckdb.DuckDBPyConnection:
    """A forked process makes its own, since another thread may have held this one's locks."""
    database = duckdb.connect(config=_CONFIG)
    for name, value in {"timezone": "UTC", **settings}.items():
        database.execute(f"set global {name} = {quote(value, "'")}")
    return database
