"""`materialized: feature_history` under contracts, `full_refresh: false` and `--empty`."""

import json
from datetime import datetime
from hashlib import md5

import pytest
from shop import history_of

COLUMNS = {"k": "int", "ts": "timestamp", "v": "int"}
FIRST = [(1, datetime(2024, 1, 1), 1), (1, datetime(2024, 1, 3), 4)]
LATER = [*FIRST, (1, datetime(2024, 1, 2), 2)]
TOP = {"name": "top", "aggregation": "max", "column": "v"}
META = {"entity_column": "k", "timestamp_column": "ts", "features": [TOP]}
CHANGED = {**META, "features": [{**TOP, "aggregation": "min"}]}
HISTORY = history_of("source('raw', 'events')")


def add(project, name, meta=META, sql=HISTORY, **config):
    project.model(name, sql, meta, materialized="feature_history", **config)


def tops(project, name):
    return [row["top"] for row in sorted(project.rows(name), key=lambda row: row["ts"])]


def private_columns(project, name):
    return [column for column in project.rows(name, private=True)[0] if column.startswith("__f__")]


def add_contracted(project, name, stored_like, **changes):
    """In another order than the model's."""
    types = project.warehouse.types
    kinds = {"top": "int", "ts": "timestamp", "k": "int"}
    private = {"in": "int", "built": "bool", "timestamp": "timestamp"}
    kinds |= {name: private[name.split("_")[4]] for name in private_columns(project, stored_like)}
    columns = [{"name": name, "data_type": types[kind]} for name, kind in (kinds | changes).items()]
    columns[0]["constraints"] = [{"type": "not_null"}]
    config = {
        "materialized": "feature_history",
        "contract": {"enforced": True},
        "meta": {"feature_store": META},
    }
    project.write(f"models/{name}.sql", HISTORY)
    project.write(f"models/{name}.yml", {"models": [{"name": name, "config": config, "columns": columns}]})


def stamp_as_0_1_1(project, name):
    definition = json.dumps(["source.integration_tests.raw.events", META], sort_keys=True)
    stamp = f"__f__built_from_{md5(definition.encode()).hexdigest()[:12]}"
    project.query(
        f"create table old as select k, ts, -1 as top, cast(null as boolean) as {stamp} from {name}"
    )
    project.query(f"drop table {name}")
    project.query(f"create table {name} as select * from old")


@pytest.fixture(scope="module")
def rerun(new_project):
    """A project, and its last run, before which a late event came and some models changed."""
    project = new_project()
    project.source("events", COLUMNS, FIRST)
    project.source("retyped_events", COLUMNS, FIRST)
    for name in ("kept", "redefined", "released"):
        add(project, name, full_refresh=False)
    add(project, "retyped", sql=history_of("source('raw', 'retyped_events')"), full_refresh=False)
    add(project, "breached")
    project.dbt("run")
    add_contracted(project, "contracted", "kept")
    project.dbt("run", "--select", "contracted")

    project.load("events", COLUMNS, LATER)
    project.load("retyped_events", COLUMNS | {"v": "float"}, LATER)
    project.warehouse.set_column("contracted", "top", "-1")
    add(project, "redefined", CHANGED, full_refresh=False)
    add_contracted(project, "breached", "kept", top="text")
    stamp_as_0_1_1(project, "released")
    return project, project.dbt("run", check=False).nodes


def test_a_table_with_a_contract_is_updated_and_not_rebuilt(rerun):
    project, results = rerun
    assert results["contracted"].status == "success", results["contracted"].message
    assert tops(project, "contracted") == [-1, 2, 4]


def test_a_broken_contract_changes_nothing(rerun):
    project, results = rerun
    assert "enforced contract that failed" in results["breached"].message
    assert tops(project, "breached") == [1, 4]


@pytest.mark.parametrize("name", ["redefined", "retyped"])
def test_full_refresh_false_refuses_a_rebuild(rerun, name):
    project, results = rerun
    assert results[name].status == "error" and "`full_refresh: false`" in results[name].message
    assert tops(project, name) == [1, 4]


@pytest.mark.parametrize("name", ["kept", "released"])
def test_full_refresh_false_allows_updates_and_upgrades(rerun, name):
    assert tops(rerun[0], name) == [1, 2, 4]


@pytest.mark.only("duckdb", "postgres")
def test_a_constraint_holds_on_later_runs(project):
    project.source("events", COLUMNS, FIRST)
    add(project, "plain")
    project.dbt("run")
    add_contracted(project, "contracted", "plain")
    project.dbt("run")
    project.load("events", COLUMNS, [*LATER, (2, datetime(2024, 1, 1), None)])
    message = project.dbt("run", check=False).nodes["contracted"].message
    assert "null" in message.lower() and "__dbt_tmp.top" not in message
    assert tops(project, "contracted") == [1, 4]


def test_an_empty_run_leaves_rows_untouched(project):
    project.source("events", COLUMNS, FIRST)
    for name in ("built", "redefined"):
        add(project, name)
    add(project, "refreshed", full_refresh=True)
    project.dbt("run")
    add(project, "redefined", CHANGED)
    add(project, "fresh")
    project.dbt("run", "--empty")
    found = {name: tops(project, name) for name in ("built", "redefined", "refreshed", "fresh")}
    assert found == {"built": [1, 4], "redefined": [1, 4], "refreshed": [], "fresh": []}
