"""All that the tests know about each warehouse. To add one, subclass `Warehouse` and list it below."""

import io
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import ClassVar

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import warehouse_servers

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

    def __init__(self, folder: Path, server=None):
        self.folder = folder
        self.server = server

    @staticmethod
    def serve() -> AbstractContextManager:
        """Start the `server` that all projects share, and stop it afterwards."""
        return nullcontext()

    @abstractmethod
    def profile(self) -> dict:
        """The target in profiles.yml."""

    @abstractmethod
    def load(self, name: str, table: pa.Table) -> None:
        """Create or replace a table in the schema."""

    @abstractmethod
    def query(self, sql: str) -> list[dict]:
        """Run one statement, and return its rows as Python values."""

    def set_column(self, table: str, column: str, value: str) -> None:
        self.query(f"update {table} set {column} = {value}")

    def tables(self) -> list[str]:
        sql = f"select table_name from information_schema.tables where table_schema = '{self.schema}'"
        return [row["table_name"] for row in self.query(sql)]

    def release(self) -> None:  # noqa: B027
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


class Postgres(Warehouse):
    types: ClassVar = {**DuckDB.types, "float": "double precision"}

    def __init__(self, folder, server):
        super().__init__(folder, server)
        self.schema = folder.name
        self.query(f"create schema {self.schema}")

    @staticmethod
    def serve():
        return warehouse_servers.postgres(TIME_ZONE)

    def profile(self):
        return {"type": "postgres", **self.server, "schema": self.schema, "threads": 2}

    def connect(self):
        import psycopg2

        return psycopg2.connect(**self.server, options=f"-c search_path={self.schema}")

    def load(self, name, table):
        names = {kind: self.types[name] for name, kind in ARROW_TYPES.items()}
        columns = ", ".join(f'"{field.name}" {names[field.type]}' for field in table.schema)
        text = io.BytesIO()
        pyarrow.csv.write_csv(table, text)
        text.seek(0)
        with closing(self.connect()) as connection, connection, connection.cursor() as cursor:
            cursor.execute(f"drop table if exists {name} cascade; create table {name} ({columns})")
            cursor.copy_expert(f"copy {name} from stdin csv header", text)
            cursor.execute(f"analyze {name}")

    def query(self, sql):
        with closing(self.connect()) as connection, connection, connection.cursor() as cursor:
            cursor.execute(sql)
            names = [column.name for column in cursor.description or ()]
            return [dict(zip(names, row, strict=True)) for row in (cursor if names else ())]


class Spark(Warehouse):
    """dbt's `session` method finds the session of this process, so one JVM serves every command."""

    types: ClassVar = {
        **DuckDB.types,
        "bool": "boolean",
        "text": "string",
        "timestamp": "timestamp_ntz",
        "timestamptz": "timestamp",
    }

    def __init__(self, folder, server):
        super().__init__(folder, server)
        self.schema = folder.name
        server.sql(f"create schema {self.schema}")

    @staticmethod
    def serve():
        return warehouse_servers.spark(TIME_ZONE)

    def profile(self):
        return {"type": "spark", "method": "session", "host": "unused", "schema": self.schema, "threads": 3}

    def load(self, name, table):
        file = self.folder / f"{name}.parquet"
        pyarrow.parquet.write_table(table, file)
        self.server.read.parquet(str(file)).write.saveAsTable(f"{self.schema}.{name}", mode="overwrite")

    def query(self, sql):
        self.server.catalog.setCurrentDatabase(self.schema)
        return self.server.sql(sql).toArrow().to_pylist()

    def set_column(self, table, column, value):
        self.query(f"create table changed as select * except ({column}), {value} as {column} from {table}")
        self.query(f"insert overwrite {table} by name select * from changed")
        self.query("drop table changed")

    def tables(self):
        return [row["tableName"] for row in self.query("show tables")]


WAREHOUSES = {"duckdb": DuckDB, "postgres": Postgres, "spark": Spark}
