"""A row that a real `dbt snapshot` saw deleted is gone from training sets and latest models."""

from datetime import datetime, timedelta

import pytest
from scenarios import jinja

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


def test_the_client_gets_each_rows_effective_end(built):
    rows = {row["k"]: row for row in built.rows("renamed_latest", private=True)}
    assert rows[1]["__f__has_valid_to"] == [True, False]
    assert rows[1]["__f__valid_to"] == rows[1]["__f__times"][1:]
    assert rows[2]["__f__valid_to"] == [rows[2]["__f__newest"]] * 2
