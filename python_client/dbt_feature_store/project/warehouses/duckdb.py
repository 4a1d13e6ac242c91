"""DuckDB."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import duckdb
import pyarrow as pa
lazy from dbt.adapters.duckdb.environments import Environment

from ...errors import ProjectError
from .base import BOUND, QueryError, Warehouse

LOCK_WAIT_SECONDS = 10.0
_IN_USE = re.compile(r"Could not set lock|already open|different configuration|already attached")
_MISSING = re.compile(r"(Table with name|Catalog|[Ss]chema) .* does not exist|No files found")


class Session(Warehouse):
    dialect = "duckdb"

    def __init__(
        self, cursor: duckdb.DuckDBPyConnection, directory: Path, settings: Mapping[str, Any]
    ) -> None:
        self._cursor = cursor
        self.settings = settings
        # dbt runs in the project, so that is where the relative paths in views and sources start.
        folder = str(directory).replace("'", "''")
        with _reported():
            cursor.execute(f"set session file_search_path = '{folder}'")
            cursor.begin()

    @classmethod
    @contextmanager
    def connect(cls, credentials: Any, directory: Path) -> Iterator[Self]:
        connection, cursor = _open_when_free(_from_folder(credentials, directory))
        with closing(connection), closing(cursor):
            given = (credentials.config_options or {}) | (credentials.settings or {})
            settings = {name.lower(): value for name, value in given.items()}
            if "integer_division" in settings:  # DuckDB knows many spellings of true
                settings["integer_division"] = _divides_whole(cursor)
            yield cls(cursor, directory, settings)

    @classmethod
    @contextmanager
    def borrow(cls, connection: Any, directory: Path) -> Iterator[Self]:
        if not isinstance(connection, duckdb.DuckDBPyConnection):
            raise ValueError(f"this project needs a DuckDB connection, not a {type(connection).__name__}")
        with _reported():
            cursor = connection.cursor()  # with settings and a transaction of its own
        with closing(cursor):
            # A connection cannot be asked in the middle of a result, or in a failed transaction.
            with suppress(duckdb.Error):
                cursor.execute(f"set session integer_division = {_divides_whole(connection)}")
            yield cls(cursor, directory, {"integer_division": True} if _divides_whole(cursor) else {})

    def query(self, sql: str, bound: pa.Table | None = None) -> pa.Table:
        with _reported():
            if bound is not None:
                self._cursor.register(BOUND, bound)
            return self._cursor.sql(sql).to_arrow_table()

    def columns(self, relation: str) -> dict[str, str]:
        with _reported():
            rows = self._cursor.execute(f"describe select * from {relation} as described").fetchall()
        return {name: type_name for name, type_name, *_ in rows}

    def micros(self, sql: str, type_name: str) -> str:
        has_zone = "WITH TIME ZONE" in type_name
        return f"epoch_us({sql})" if has_zone else f"epoch_us(cast({sql} as timestamp))"


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise QueryError(error, missing=bool(_MISSING.search(str(error)))) from None


def _divides_whole(connection: duckdb.DuckDBPyConnection) -> bool:
    return connection.sql("select current_setting('integer_division')").fetchall() == [(True,)]


def _is_file(path: str) -> bool:
    return not re.match(r":memory:|\w{2,}:", path)


def _from_folder(credentials: Any, directory: Path) -> Any:
    """The credentials, with relative paths starting at the project."""

    def absolute(path: str) -> str:
        return str(directory / Path(path).expanduser()) if _is_file(path) else path

    path = absolute(credentials.path)
    if _is_file(path) and not Path(path).exists():
        raise ProjectError(f"there is no database at {path}; run `dbt build`")
    attached = []
    for each in credentials.attach or []:
        options = each.options or {}
        kind = (each.type or options.get("type") or "duckdb").lower()
        if each.path in ("", ":memory:"):  # which DuckDB cannot open read-only
            attached.append(replace(each, options=options | {"read_write": True}))
        elif kind not in ("duckdb", "sqlite") or not _is_file(each.path):
            attached.append(each)
        elif Path(absolute(each.path)).exists():  # or else dbt would make it, with nothing to read
            attached.append(replace(each, path=absolute(each.path)))
    modules = [absolute(folder) for folder in credentials.module_paths or []]
    return replace(credentials, path=path, attach=attached, module_paths=modules, retries=None)


def _open_when_free(credentials: Any) -> tuple[Any, Any]:
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            return _open(credentials)
        except Exception as error:
            in_use, kind = _IN_USE.search(str(error)), type(error).__name__
        if not in_use:
            raise ProjectError(f"cannot connect to DuckDB ({kind}); run `dbt debug` to see why")
        if time.monotonic() > deadline:
            raise ProjectError(
                f"the DuckDB database {credentials.database} is locked; "
                "let dbt finish, or close whatever else has it open; Python can also lend it as connection="
            )
        time.sleep(0.1)


def _open(credentials: Any) -> tuple[Any, Any]:
    """A connection and a cursor, with the profile's extensions, secrets, attachments and settings."""
    plugins = Environment.initialize_plugins(credentials)

    def connect(options: dict[str, Any]) -> Any:
        return Environment.initialize_db(replace(credentials, config_options=options), plugins)

    def connect_as_allowed(options: dict[str, Any]) -> Any:
        # A process opens a file under one configuration. If dbt or the user has it open here, join theirs.
        for configuration in (options | {"access_mode": "read_only"}, options, {}):
            with suppress(duckdb.ConnectionException):
                return connect(configuration)
        return duckdb.connect(credentials.path, read_only=True)

    connection = (connect_as_allowed if _is_file(credentials.path) else connect)(
        credentials.config_options or {}
    )
    try:
        return connection, Environment.initialize_cursor(credentials, connection.cursor(), plugins)
    except Exception:
        connection.close()
        raise
