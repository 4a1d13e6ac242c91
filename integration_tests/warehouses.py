"""All that the tests know about each warehouse. To add one, subclass `Warehouse` and list it below."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

import duckdb
import pyarrow as pa

# The column types that tests load. Each warehouse has its own names for them.
ARROW_TYPES = {
    "bool": pa.bool_(),
    "date": pa.date32(),
    "decimal": pa.decimal128(18, 2),
    "float": pa.float64(),
    "int": pa.int64(),
    "text": pa.string(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
}

# Not UTC, so that any result that depends on the connection's zone is wrong in every test.
TIME_ZONE = "America/New_York"


class Warehouse(ABC):
    """One empty schema, for the project in `folder`."""

    schema: str
    types: ClassVar[dict[str, str]]

    def __init__(self, folder: Path):
        self.folder = folder

    @abstractmethod
    def profile(self) -> dict:
        """The target in profiles.yml."""

    @abstractmethod
    def load(self, name: str, table: pa.Table) -> None:
        """Create or replace a table in the schema."""

    @abstractmethod
    def query(self, sql: str) -> list[dict]:
        """Run one statement, and return its rows as Python values."""

    @abstractmethod
    def release(self) -> None:
        """Let go of whatever a dbt command in this process still holds."""


class DuckDB(Warehouse):
    schema = "main"
    types: ClassVar = {
        **{name: name for name in ARROW_TYPES},
        "decimal": "decimal(18, 2)",
        "float": "double",
        "int": "bigint",
    }

    @property
    def path(self):
        return self.folder / "warehouse.duckdb"

    def profile(self):
        return {
            "type": "duckdb",
            "path": str(self.path),
            "config_options": {"autoinstall_known_extensions": False},
            "settings": {"TimeZone": TIME_ZONE},
        }

    def load(self, name, table):
        with duckdb.connect(self.path) as connection:
            connection.register("loaded", table)
            connection.execute(f"create or replace table {name} as select * from loaded")

    def query(self, sql):
        with duckdb.connect(self.path) as connection:
            result = connection.execute(sql)
            names = [column[0] for column in result.description]
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def release(self):
        from dbt.adapters.duckdb.connections import DuckDBConnectionManager as Manager

        if Manager._ENV is not None:
            Manager._ENV.close()
            Manager._ENV = None


WAREHOUSES = {"duckdb": DuckDB}
