"""Finding and opening a DuckDB project, and what is said when that fails."""

import os
import subprocess
import sys
import traceback
from contextlib import contextmanager

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from dbt.deprecations import reset_deprecations
from dbt_feature_store.errors import ProjectError
from dbt_feature_store.project import Project
from shop import FEATURES, KEYED, START, history_of, latest_of, set_profile

SERVED = ["spending", "tiers"]


def names(project, **options):
    with Project(project.path, **options).open() as build:
        return [table.definition.name for table in build.tables]


def refused(project, pattern, kind=ProjectError, **options):
    with pytest.raises(kind, match=pattern) as caught:
        names(project, **options)
    assert "\n" not in str(caught.value)
    return "".join(traceback.format_exception(caught.value))


@contextmanager
def writer(project, then="input()"):
    """Another process, which holds the database as dbt does."""
    code = (
        f"import duckdb, time; c = duckdb.connect({str(project.warehouse.path)!r}); print(flush=True); {then}"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        assert process.stdout.readline(), "the database is locked"
        yield
        process.communicate(b"\n")


def test_relative_paths_start_at_the_project(shop, tmp_path, monkeypatch):
    set_profile(shop, path="warehouse.duckdb")
    with (shop.path / "dbt_project.yml").open("a") as file:
        file.write("target-path: \"{{ env_var('OUTPUT', 'out') }}\"\n")
    pq.write_table(
        pa.table({"id": [1], "user_id": [1], "ts": [START], "v": [2]}), shop.path / "outside.parquet"
    )
    meta = {"external_location": "{name}.parquet", "feature_store": KEYED}
    shop.write(
        "models/files.yml",
        {"sources": [{"name": "f", "tables": [{"name": "outside", "config": {"meta": meta}}]}]},
    )
    shop.model("outside_latest", latest_of("source('f', 'outside')", columns=["v"]))
    shop.dbt("run", "--select", "outside_latest")
    reset_deprecations()  # or dbt would warn of target-path in every later project
    monkeypatch.chdir(tmp_path)
    assert names(shop) == ["outside", *SERVED]
    assert [path.name for path in tmp_path.iterdir()] == ["shop"]


def test_profiles_are_found_where_dbt_looks_and_read_its_variables(shop, tmp_path, monkeypatch):
    set_profile(shop, path="{{ env_var('DBT_ENV_SECRET_WAREHOUSE') }}")
    (shop.path / "profiles.yml").rename(tmp_path / "profiles.yml")
    refused(shop, "no profiles.yml", profiles_dir=shop.path)
    refused(shop, "set the variable DBT_ENV_SECRET_WAREHOUSE", profiles_dir=tmp_path)
    shop.write(".env", f"DBT_ENV_SECRET_WAREHOUSE={shop.warehouse.path}")
    monkeypatch.setenv("DBT_PROFILES_DIR", str(tmp_path))
    assert names(shop) == SERVED
    assert Project(shop.path).target_name == "test"
    refused(shop, "no target 'prod'; use one of test", target="prod")


def test_a_manifest_of_another_target_is_refused(shop):
    set_profile(shop, schema="prod")
    refused(shop, "another target; run `dbt compile --target test`")


@pytest.mark.parametrize(
    "change",
    [{"keep_open": "hunter2"}, {"settings": {"threads": "hunter2"}}, {"schema": "{{ hunter2( }}"}, None],
)
def test_no_error_quotes_the_profile(shop, change):
    set_profile(shop, **change) if change else shop.write("profiles.yml", "a:\n  password: hunter2\n b: [")
    assert "hunter2" not in refused(shop, "dbt debug")


def test_it_waits_for_a_lock_and_leaves_none(built_shop):
    with writer(built_shop, "time.sleep(0.5)"):
        project = Project(built_shop.path)
        with project.open() as build:
            assert build.tables
    with writer(built_shop):
        pass


def test_a_lock_that_stays_is_reported(built_shop, monkeypatch):
    monkeypatch.setattr("dbt_feature_store.project.warehouses.duckdb.LOCK_WAIT_SECONDS", 0.2)
    with writer(built_shop):
        refused(built_shop, "is locked; let dbt finish")
    with duckdb.connect(built_shop.warehouse.path, config={"threads": 1}):
        refused(built_shop, "connection=")


@pytest.mark.parametrize("read_only", [False, True])
def test_the_user_may_hold_the_database_in_this_process(built_shop, read_only):
    with duckdb.connect(built_shop.warehouse.path, read_only=read_only) as connection:
        assert names(built_shop) == SERVED
        assert connection.execute("select count(*) from spending").fetchall() == [(5,)]


def test_dbt_may_hold_the_database_in_this_process(shop, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(shop.warehouse, "release", lambda: None)
        shop.dbt("run", "--select", "tiers_latest")
    assert names(shop) == SERVED
    shop.warehouse.release()


def test_a_connection_is_left_as_it_was_and_one_build_is_read(shop):
    with duckdb.connect(shop.warehouse.path) as connection:
        settings = connection.execute("select name, value from duckdb_settings()").fetchall()
        with Project(shop.path, connection=connection).open() as build:
            connection.execute("delete from spending_latest")
            assert build.tables[0].state.num_rows == 2
        connection.execute("begin; delete from tiers")
        assert names(shop, connection=connection) == SERVED
        connection.execute("rollback")
        assert connection.execute("select count(*) from tiers").fetchall() == [(3,)]
        assert connection.execute("select name, value from duckdb_settings()").fetchall() == settings


def test_a_connection_needs_only_the_manifest(built_shop, tmp_path):
    (tmp_path / "target").mkdir()
    os.link(built_shop.path / "target/manifest.json", tmp_path / "target/manifest.json")
    code = f"""
import duckdb, sys
from dbt_feature_store.project import Project
connection = duckdb.connect({str(built_shop.warehouse.path)!r})
with Project({str(tmp_path)!r}, connection=connection).open() as build:
    assert len(build.tables) == 2 and "dbt" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_whatever_is_missing_is_named_with_the_command_that_makes_it(shop):
    shop.query("drop table spending_latest")
    refused(shop, r"spending_latest is not built; run `dbt build --select \+spending_latest`")
    shop.warehouse.path.unlink()
    refused(shop, "no database at .*; run `dbt build`")
    shop.write("target/manifest.json", '{"metadata": {')
    refused(shop, "incomplete")
    (shop.path / "target/manifest.json").unlink()
    refused(shop, "manifest.json; run `dbt build`")
    (shop.path / "dbt_project.yml").unlink()
    refused(shop, "no dbt_project.yml")


def test_dropped_private_columns_leave_nothing_to_serve(shop, caplog):
    shop.query("alter table spending_latest drop column __f__times")
    assert names(shop) == ["tiers"]
    assert "spending_latest is not served: it drops the column __f__times" in caplog.text
    shop.query("create or replace table tiers_latest as select user_id, tier from tiers_latest")
    refused(shop, "nothing to serve.*tiers_latest is not served")


def redefine(project, features, *command, **meta):
    project.model("spending", history_of("source('raw', 'events')"), {**KEYED, **meta, "features": features})
    project.dbt(*command)


def test_a_changed_definition_needs_a_build_but_a_description_or_entity_does_not(shop):
    redefine(shop, [{**feature, "description": "New."} for feature in FEATURES], "parse", entity="buyer")
    assert names(shop) == SERVED
    redefine(shop, [{"name": "broken"}], "parse")
    refused(shop, r"other definitions .* run `dbt build --select \+spending_latest`")


@pytest.mark.parametrize(
    ("feature", "meta", "message"),
    [
        ({"name": "tier"}, {}, "spending and tiers both give the entity user a feature tier"),
        ({"name": "n"}, {"entity_column": "kind"}, r"keys are \(kind\) and \(user_id\)"),
        ({"name": "n", "where": "hash(kind) > 0"}, {}, r"(?i)spending\.n: .*hash"),
    ],
)
def test_definitions_that_cannot_be_served_are_refused(shop, feature, meta, message):
    redefine(shop, [{"aggregation": "count", **feature}], "run", "--select", "spending+", **meta)
    refused(shop, message, ValueError)
