"""Finding and opening a DuckDB project, and what is said when that fails."""

import os
import subprocess
import sys
from contextlib import contextmanager
from itertools import count

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from dbt.deprecations import reset_deprecations
from dbt_feature_store import FeatureEngine, ProjectError, list_features
from shop import FEATURES, KEYED, START, history_of, latest_of, set_profile

SERVED = ["spending", "tiers"]


def names(project, **options):
    return sorted({feature.table for feature in list_features(project.path, **options)})


def refused(project, pattern, kind=ProjectError, **options):
    with pytest.raises(kind, match=pattern) as caught:
        names(project, **options)
    assert "\n" not in str(caught.value)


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
    with duckdb.connect(shop.warehouse.path) as connection:
        assert names(shop, connection=connection) == ["outside", *SERVED]
    assert [path.name for path in tmp_path.iterdir()] == ["shop"]


def test_it_waits_for_a_lock_and_leaves_none(built_shop):
    engine = FeatureEngine.from_dbt(built_shop.path, offline_path=None)
    with writer(built_shop, "time.sleep(1)"):
        engine.refresh()
    with writer(built_shop):
        pass


def test_a_lock_that_stays_is_reported(built_shop, monkeypatch):
    monkeypatch.setattr("time.monotonic", count(step=3).__next__)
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


def test_a_connection_is_left_as_it_was(shop):
    with duckdb.connect(shop.warehouse.path) as connection:
        settings = connection.execute("select name, value from duckdb_settings()").fetchall()
        assert connection.execute("from range(100000)").fetchone() == (0,)
        assert names(shop, connection=connection) == SERVED
        assert len(connection.fetchall()) == 99999
        connection.execute("begin; delete from tiers")
        assert names(shop, connection=connection) == SERVED
        assert connection.execute("select count(*) from tiers").fetchall() == [(0,)]
        connection.execute("rollback")
        assert connection.execute("select name, value from duckdb_settings()").fetchall() == settings


def test_one_build_is_read_though_it_changes_meanwhile(shop):
    def meddle():
        connection.cursor().execute("delete from tiers_latest")
        return True

    with duckdb.connect(shop.warehouse.path) as connection:
        connection.create_function("meddle", meddle, [], bool, side_effects=True)
        connection.execute("alter table spending_latest rename to kept")
        connection.execute("create view spending_latest as from kept where meddle()")
        engine = FeatureEngine.from_dbt(shop.path, connection=connection, offline_path=None)
        assert connection.execute("from tiers_latest").fetchall() == []
    assert engine.get_online_features("user", user_id=1)["tier"] == "gold"


def test_a_connection_needs_only_the_manifest(built_shop, tmp_path):
    (tmp_path / "target").mkdir()
    os.link(built_shop.path / "target/manifest.json", tmp_path / "target/manifest.json")
    code = f"""
import duckdb, sys
sys.modules["dbt"] = None
from dbt_feature_store import FeatureEngine
connection = duckdb.connect({str(built_shop.warehouse.path)!r})
engine = FeatureEngine.from_dbt({str(tmp_path)!r}, connection=connection)
assert engine.get_online_features("user", user_id=1)["events"] == 4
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


def test_a_latest_model_of_an_older_contract_needs_a_build(shop):
    [stamp] = (name for name in shop.rows("tiers_latest", private=True)[0] if "definition" in name)
    shop.query(f"alter table tiers_latest rename {stamp} to {stamp.replace('_2_', '_')}")
    refused(shop, "tiers_latest was built by another release .* run `dbt deps && dbt build`")


def redefine(project, features, *command, **meta):
    project.model("spending", history_of("source('raw', 'events')"), {**KEYED, **meta, "features": features})
    project.dbt(*command)


def test_a_changed_definition_needs_a_build_but_a_description_or_entity_does_not(shop):
    redefine(shop, [{**feature, "description": "New."} for feature in FEATURES], "parse", entity="buyer")
    assert ("buyer", "New.") in {(each.entity, each.description) for each in list_features(shop.path)}
    redefine(shop, [{"name": "broken"}], "parse")
    refused(shop, r"other definitions .* run `dbt build --select \+spending_latest`")


@pytest.mark.parametrize(
    ("feature", "meta", "message"),
    [
        ({"name": "tier"}, {}, "spending and tiers both give the entity user a feature tier"),
        ({"name": "n"}, {"entity_column": "kind"}, r"keys are \(kind\) and \(user_id\)"),
    ],
)
def test_definitions_that_cannot_be_served_are_refused(shop, feature, meta, message):
    redefine(shop, [{"aggregation": "count", **feature}], "run", "--select", "spending+", **meta)
    refused(shop, message, ValueError)
