"""A row that a real `dbt snapshot` saw deleted is gone from training sets, latest models and lookups."""

from datetime import datetime, timedelta

import pandas as pd
import pytest
from dbt_feature_store import FeatureEngine, explain, verify
from scenarios import jinja
from servers import Server

COLUMNS = {"k": "int", "v": "int", "updated_at": "timestamp"}
FIRST, SECOND, FAR = datetime(2024, 1, 1), datetime(2024, 1, 5), datetime(2200, 1, 1)
SECOND_LATER = SECOND + timedelta(seconds=1)
RENAMED = {"dbt_valid_from": "since", "dbt_valid_to": "till", "dbt_is_deleted": "erased"}
# In the past, so that taking it for an end would show.
CURRENT = "cast('1999-01-01' as timestamp)"
SNAPSHOTS = {
    "ignored": {"hard_deletes": "ignore"},
    "invalidated": {"hard_deletes": "invalidate"},
    "legacy": {"invalidate_hard_deletes": True},
    "recorded": {"hard_deletes": "new_record"},
    "marked": {"hard_deletes": "invalidate", "dbt_valid_to_current": CURRENT},
    "renamed": {
        "hard_deletes": "new_record",
        "snapshot_meta_column_names": RENAMED,
        "dbt_valid_to_current": CURRENT,
    },
    "checked": {"hard_deletes": "invalidate", "strategy": "check", "check_cols": ["v"]},
}

# dbt-spark takes snapshots only in Delta, Iceberg or Hudi.
pytestmark = pytest.mark.only("duckdb", "postgres")


@pytest.fixture(scope="module")
def built(new_project):
    """Key 1 changes, 2 is deleted, 3 is deleted and restored, and 4 changes without a new `updated_at`."""
    project = new_project()
    project.source("accounts", COLUMNS, [(k, 10 * k, FIRST) for k in (1, 2, 3, 4)])
    labels = [(k, moment) for k in (1, 2, 3, 4) for moment in (SECOND, SECOND_LATER, FAR)]
    project.source("labels", {"k": "int", "ts": "timestamp"}, labels)
    label = "dict(table=source('raw', 'labels'), entity_column='k', timestamp_column='ts')"
    tests, snapshots = ["feature_store.equals_brute_force"], []
    for name, config in SNAPSHOTS.items():
        meta = {"entity_column": "k", "timestamp_column": "since" if name == "renamed" else "dbt_valid_from"}
        config = {"unique_key": "k", "strategy": "timestamp", "updated_at": "updated_at", **config}
        config["meta"] = {"feature_store": meta}
        snapshots.append({"name": name, "relation": "source('raw', 'accounts')", "config": config})
        table = f"dict(table=ref('{name}'), columns=['v'])"
        project.model(
            f"{name}_training", jinja(f"feature_store.create_dataset({label}, [{table}])"), tests=tests
        )
        project.model(f"{name}_latest", jinja(f"feature_store.latest_timestamp({table})"), tests=tests)
    snapshots[1]["data_tests"] = ["feature_store.sound_feature_table"]
    project.write("snapshots/accounts.yml", {"snapshots": snapshots})
    project.dbt("snapshot")
    project.load("accounts", COLUMNS, [(k, 10 * k, FIRST) for k in (1, 2, 4)])
    project.dbt("snapshot")
    project.load("accounts", COLUMNS, [(1, 11, SECOND), (3, 30, FIRST), (4, 41, FIRST)])
    project.dbt("build")
    return project


def current(name):
    return {1: 11, 2: 20 if name == "ignored" else None, 3: 30, 4: 41 if name == "checked" else 40}


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_training_sets(built, name):
    found = {(row["k"], row["ts"]): row["v"] for row in built.rows(f"{name}_training")}
    assert [found[1, SECOND], found[1, SECOND_LATER], found[2, SECOND_LATER]] == [10, 11, 20]
    assert {k: found[k, FAR] for k in (1, 2, 3, 4)} == current(name)


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_latest_models(built, name):
    assert {row["k"]: row["v"] for row in built.rows(f"{name}_latest")} == current(name)


def test_lookups(built):
    engine = FeatureEngine.from_dbt(built.path, offline_path=None)
    found = {
        name: {k: engine.get_online_features(name, k=k)["v"] for k in (1, 2, 3, 4)} for name in SNAPSHOTS
    }
    assert found == {name: current(name) for name in SNAPSHOTS}


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_a_snapshots_rows_end_when_they_come_live(built, name):
    engine = FeatureEngine.from_dbt(built.path, offline_path=None)
    engine.update_many([row | {"k": row["k"] + 10} for row in built.rows(name) if row["k"] < 3], source=name)
    assert [engine.get_online_features(name, k=k)["v"] for k in (11, 12)] == [11, current(name)[2]]


def test_a_recorded_deletion_is_answered_with_nulls(built):
    engine = FeatureEngine.from_dbt(built.path, offline_path=None)
    row = {"k": 1, "v": 12, "since": datetime(2024, 2, 1), "till": datetime(1999, 1, 1), "erased": "False"}
    assert engine.update(row, source="renamed") == {"renamed": {"v": 12}}
    deletion = row | {"since": datetime(2024, 3, 1), "erased": "True"}
    assert engine.update(deletion, source="renamed") == {"renamed": {"v": None}}


def test_a_live_row_needs_no_columns_of_its_end(built):
    engine = FeatureEngine.from_dbt(built.path, offline_path=None)
    row = {"k": 1, "v": 12, "since": datetime(2024, 2, 1)}
    assert engine.update(row, source="renamed") == {"renamed": {"v": 12}}
    engine.compute(pd.DataFrame([row | {"v": 13, "since": datetime(2024, 3, 1)}]), source="renamed")
    engine.refresh()
    assert engine.get_online_features("renamed", k=1) == {"v": 13}


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_explain(built, name):
    assert {k: explain(name, "v", {"k": k}, project_dir=built.path).value for k in (1, 2, 3, 4)} == current(
        name
    )
    assert explain(name, "v", {"k": 2}, as_of=SECOND, project_dir=built.path).value == 20


def test_http(built):
    with Server(built) as server:
        assert server.post("/features/invalidated", [{"k": 1}, {"k": 2}]) == [{"v": 11}, {"v": None}]


def test_verify(built):
    assert verify(built.path).differences == []


def test_the_earlier_of_two_ends_counts(project):
    columns = COLUMNS | {"expires": "date"}
    project.source("accounts", columns, [(1, 10, FIRST, SECOND), (2, 20, FIRST, FAR), (3, 30, FIRST, None)])
    meta = {"entity_column": "k", "timestamp_column": "dbt_valid_from", "valid_to_column": "expires"}
    config = {"unique_key": "k", "strategy": "timestamp", "updated_at": "updated_at"}
    config |= {"hard_deletes": "invalidate", "meta": {"feature_store": meta}}
    snapshot = {"name": "plans", "relation": "source('raw', 'accounts')", "config": config}
    project.write("snapshots/accounts.yml", {"snapshots": [snapshot]})
    project.model("latest", jinja("feature_store.latest_timestamp(dict(table=ref('plans'), columns=['v']))"))
    project.dbt("snapshot")
    project.load("accounts", columns, [(1, 10, FIRST, SECOND), (3, 30, FIRST, None)])
    project.dbt("build")
    # No row is newer than the ends, so the event clock has to count those too.
    engine = FeatureEngine.from_dbt(project.path, offline_path=None, clock="event")
    engine.update_many([row | {"k": row["k"] + 10} for row in project.rows("plans")])
    for keys in ([1, 2, 3], [11, 12, 13]):
        assert [engine.get_online_features("plans", k=k)["v"] for k in keys] == [None, None, 30]
