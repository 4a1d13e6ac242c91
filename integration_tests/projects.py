"""A scratch copy of this dbt project, with the package installed and a warehouse of its own."""

import contextlib
import io
import shutil
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import yaml
from dbt.cli.main import dbtRunner
from warehouses import ARROW_TYPES, Warehouse

HERE = Path(__file__).parent
PACKAGE = HERE.parent


class DbtFailed(AssertionError):
    """A dbt command failed. The message is what dbt printed."""


class Run:
    """What one dbt command did: `success`, `output`, and `nodes`, dbt's result for each node by name."""

    def __init__(self, result, output: str):
        self.success = result.success
        self.output = f"{output}\n{result.exception or ''}"
        results = getattr(result.result, "results", [])
        self.nodes = {each.node.name: each for each in results if hasattr(each, "node")}


class Project:
    def __init__(self, path: Path, warehouse: Callable[[Path], Warehouse]):
        self.path = path
        self.warehouse = warehouse(path)
        shutil.copy(HERE / "dbt_project.yml", path)
        target = {"target": "test", "outputs": {"test": self.warehouse.profile()}}
        self.write("profiles.yml", {"integration_tests": target})
        # `local: ../` has to be made absolute, now that the project has moved.
        packages = yaml.safe_load((HERE / "packages.yml").read_text())["packages"]
        self.write(
            "packages.yml", {"packages": [{"local": str((HERE / p["local"]).resolve())} for p in packages]}
        )
        self.dbt("deps")

    def write(self, name: str, content: str | dict) -> None:
        """Write a file of the project; a dict is written as YAML."""
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False))

    def model(self, name: str, sql: str, meta: dict | None = None, *, tests=(), **config) -> None:
        """Write a model. `meta` goes under `config.meta.feature_store`."""
        self.write(f"models/{name}.sql", sql)
        self.write(f"models/{name}.yml", {"models": [properties(name, meta, tests, config)]})

    def source(self, name: str, columns: dict[str, str], rows, meta: dict | None = None, *, tests=()) -> None:
        """Load a table, and declare it as `source('raw', name)`."""
        self.load(name, columns, rows)
        table = properties(name, meta, tests, {})
        source = {"name": "raw", "schema": self.warehouse.schema, "tables": [table]}
        self.write(f"models/raw_{name}.yml", {"sources": [source]})

    def load(self, name: str, columns: dict[str, str], rows) -> None:
        """Create or replace a table. `columns` maps names to `ARROW_TYPES`; rows are dicts or tuples."""
        self.warehouse.load(name, arrow(columns, rows))

    def dbt(self, *arguments: str, check: bool = True) -> Run:
        """Run dbt in this process. With `check`, a failure raises `DbtFailed`."""
        output = io.StringIO()
        flags = ["--no-use-colors", "--log-level-file", "none", "--profiles-dir", str(self.path)]
        try:
            with contextlib.chdir(self.path), contextlib.redirect_stdout(output):
                run = Run(dbtRunner().invoke([*arguments, *flags]), output.getvalue())
        finally:
            self.warehouse.release()
        if check and not run.success:
            raise DbtFailed(run.output)
        return run

    def query(self, sql: str) -> list[dict]:
        return self.warehouse.query(sql)

    def rows(self, table: str, *, private: bool = False) -> list[dict]:
        """A table's rows in no set order, without the `__f__` columns unless `private`."""
        rows = self.query(f"select * from {self.warehouse.schema}.{table}")
        return [{k: v for k, v in row.items() if private or not k.startswith("__f__")} for row in rows]


def arrow(columns: dict[str, str], rows) -> pa.Table:
    schema = pa.schema({column: ARROW_TYPES[kind] for column, kind in columns.items()})
    rows = [row if isinstance(row, dict) else dict(zip(columns, row, strict=True)) for row in rows]
    return pa.Table.from_pylist(rows, schema)


def properties(name, meta, tests, config) -> dict:
    if meta is not None:
        config = {**config, "meta": {"feature_store": meta}}
    return {"name": name, "config": config, "data_tests": list(tests)}
