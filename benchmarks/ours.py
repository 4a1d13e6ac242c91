"""A workload's features as our engine and as a dbt project."""

import contextlib
import shutil
import subprocess
import sys
from hashlib import md5
from pathlib import Path

import pyarrow as pa

from .workload import PLAIN_COLUMNS, Workload

CHECKOUT = Path(sys.prefix).parent  # of this environment, which `--against` changes
LABEL = "{'table': ref('labels'), 'columns': ['label_id'], 'entity_column': %r, 'timestamp_column': 'ts'}"
PLAIN = f"{{'table': ref('plain'), 'columns': {[*PLAIN_COLUMNS]}}}"


def engine(data: Workload, offline_path: str | None = None):
    from dbt_feature_store import Entity, Feature, FeatureEngine

    made, user = FeatureEngine(offline_path=offline_path), Entity("user", key=data.keys)
    for name, aggregation, column, window, where in data.features:
        made.register(Feature(name, user, aggregation, column, window, where))
    return made


def served(data: Workload, lookups) -> pa.Table:
    """An engine's answer for the workload's keys."""
    keys = data.read("keys").to_pylist()
    return pa.Table.from_pylist([key | lookups.get_online_features("user", **key) for key in keys])


def project(data: Workload, memory_limit: str | None = None) -> Path:
    """A dbt project with nothing built at first. Contestants with the same data share it."""
    import yaml

    folder = data.folder / md5(repr((data, memory_limit, CHECKOUT)).encode()).hexdigest()
    if folder.exists():
        return folder
    package = folder / "dbt_packages/feature_store"
    shutil.copytree(CHECKOUT / "macros", package / "macros")
    shutil.copy(CHECKOUT / "dbt_project.yml", package)

    label = LABEL % (data.keys,)
    calls = {
        "history": "windowed_aggregate(ref('events'))",
        "latest": "latest_timestamp({'table': ref('history')})",
        "training": f"create_dataset({label}, [{{'table': ref('history')}}])",
        "plain_training": f"create_dataset({label}, [{PLAIN}])",
    }
    models = {name: f"{{{{ feature_store.{call} }}}}" for name, call in calls.items()}
    models |= {name: f"select * from '{data.path(name)}'" for name in ("events", "labels", "plain")}
    (folder / "models").mkdir()
    for name, sql in models.items():
        (folder / f"models/{name}.sql").write_text(sql)

    table = {"entity_column": data.keys, "timestamp_column": "ts"}
    features = [{key: value for key, value in spec._asdict().items() if value} for spec in data.features]
    metas = {"history": table | {"entity": "user", "features": features}, "plain": table}
    target = {
        "type": "duckdb",
        "path": str(folder / "warehouse.duckdb"),
        "config_options": {"autoinstall_known_extensions": False},
        "settings": {"memory_limit": memory_limit} if memory_limit else {},
    }
    files = {
        "dbt_project.yml": {
            "name": "bench",
            "profile": "bench",
            "flags": {"send_anonymous_usage_stats": False},
            "models": {"+materialized": "table", "bench": {"history": {"+materialized": "feature_history"}}},
        },
        "packages.yml": {"packages": [{"local": str(package)}]},
        "profiles.yml": {"bench": {"target": "dev", "outputs": {"dev": target}}},
        "models/features.yml": {
            "models": [
                {"name": name, "config": {"meta": {"feature_store": meta}}} for name, meta in metas.items()
            ]
        },
    }
    for name, content in files.items():
        (folder / name).write_text(yaml.safe_dump(content))
    return folder


def command(name: str, *arguments: str, folder: Path | None = None) -> str:
    """Runs a program of this environment, and gives what it printed."""
    program = Path(sys.executable).with_name(name)
    done = subprocess.run([program, *arguments], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{name} {' '.join(arguments)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def run_dbt(folder: Path, *arguments: str):
    """`dbt run` in this process. Gives each model's result."""
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager
    from dbt.cli.main import dbtRunner

    with contextlib.chdir(folder):
        run = dbtRunner().invoke(["run", "--profiles-dir", ".", *arguments])
    if not run.success:
        raise RuntimeError("dbt run failed") from run.exception
    DuckDBConnectionManager._ENV.close()  # dbt keeps the file open
    DuckDBConnectionManager.close_all_connections()
    return run.result


def built(data: Workload, *models: str) -> Path:
    """The project, once dbt has built these models and their parents in a process of its own."""
    folder = project(data)
    if wanted := [
        model for model in models if not (folder / f"target/run/bench/models/{model}.sql").exists()
    ]:
        selected = [f"+{model}" for model in wanted]
        command("dbt", "run", "--profiles-dir", ".", "--select", *selected, folder=folder)
    return folder
