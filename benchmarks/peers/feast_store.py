"""Feast on local files: DuckDB offline and SQLite online."""

from datetime import timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ..stopwatch import Stopwatch
from ..workload import PLAIN_COLUMNS, START, Workload, in_rounds
from . import sql

ENVIRONMENT = ".venv-feast"


def _store(path: Path, names):
    from feast import Entity, FeatureStore, FeatureView, Field, FileSource, RepoConfig, ValueType
    from feast.data_format import ParquetFormat
    from feast.types import Float64, Int64

    config = RepoConfig(
        project="bench",
        provider="local",
        registry={"path": "registry.db", "cache_ttl_seconds": 0},  # never read again
        offline_store={"type": "duckdb"},
        online_store={"type": "sqlite", "path": "online.db"},
        entity_key_serialization_version=3,
        repo_path=Path.cwd(),
    )
    types = pq.read_schema(path)
    user = Entity(name="user", join_keys=["user_id"], value_type=ValueType.INT64)
    view = FeatureView(
        name="features",
        entities=[user],
        ttl=timedelta(0),
        schema=[Field(name=n, dtype=Int64 if types.field(n).type == pa.int64() else Float64) for n in names],
        source=FileSource(path=str(path), file_format=ParquetFormat(), timestamp_field="ts"),
    )
    store = FeatureStore(config=config)
    store.apply([user, view])
    return store, [f"features:{name}" for name in names]


def lookups(data: Workload, watch: Stopwatch) -> pa.Table:
    values = sql.on_files(data, f"select *, timestamp '{START}' as ts from ({sql.latest(data)})")
    path = Path("latest.parquet").absolute()
    pq.write_table(values, path)
    store, features = _store(path, data.names)
    store.write_to_online_store("features", values.to_pandas())
    keys = data.read("keys").to_pylist()
    store.get_online_features(features, keys[:1])
    asked = in_rounds(keys)
    found = watch.best_of(
        lambda: [store.get_online_features(features, [k]).to_dict() for k in asked], len(asked)
    )[: len(keys)]
    return pa.Table.from_pylist([{name: value for name, [value] in row.items()} for row in found])


def training_set(data: Workload, watch: Stopwatch) -> pa.Table:
    store, features = _store(data.path("plain"), PLAIN_COLUMNS)
    labels = data.read("labels").to_pandas().rename(columns={"ts": "event_timestamp"})
    table = watch.best_of(lambda: store.get_historical_features(labels, features).to_arrow())
    table = table.select(["label_id", "user_id", *PLAIN_COLUMNS])
    return data.checked_rows(table)
