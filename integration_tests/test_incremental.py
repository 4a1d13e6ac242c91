"""`materialized: feature_history` equals brute force after every run, and rewrites no more than it must."""

import signal
import subprocess
import sys
from datetime import datetime, timedelta
from decimal import Decimal
from random import Random

import pytest
from brute_force import AGGREGATIONS, History, nulls_lowest

START = datetime(2024, 1, 1)
COLUMNS = {"k": "text", "ts": "timestamp", "id": "int", "v": "int", "kind": "text"}
SALE = "kind = 'sale'"
SQL = {SALE: lambda row: row["kind"] == "sale", "n + 1": lambda row: row["n"] + 1}
KEYS = {"entity_column": "k", "timestamp_column": "ts", "event_id_column": "id"}
SMALL = {
    **KEYS,
    "features": [
        {"name": "n", "aggregation": "count"},
        {"name": "total", "aggregation": "sum", "column": "v", "window": "2d"},
    ],
}


def every_feature():
    for aggregation in AGGREGATIONS:
        column = {} if aggregation in ("count", "time_since_last") else {"column": "v"}
        yield {"name": f"{aggregation}_ever", "aggregation": aggregation, "where": SALE, **column}
        yield {"name": f"{aggregation}_2d", "aggregation": aggregation, "window": "2d", **column}
    yield from [{"name": "n", "aggregation": "count"}, {"name": "more", "expression": "n + 1"}]


EVERY = {**KEYS, "features": list(every_feature())}


def event(k, day, event_id, v=1, kind="sale"):
    return {"k": k, "ts": START + timedelta(days=day), "id": event_id, "v": v, "kind": kind}


def history(source):
    return f"{{{{ feature_store.windowed_aggregate({source}) }}}}"


def assert_right(project, name, meta, events, keys=None):
    table = History(meta, events, SQL)
    rows = [row for row in project.rows(name) if keys is None or row["k"] in keys]
    kept = [row for key, rows in table.rows.items() for row in rows if keys is None or key[0] in keys]
    found, expected = (sorted(nulls_lowest(r["k"], r["ts"], r["id"]) for r in each) for each in (rows, kept))
    assert found == expected
    for row in rows:
        values = table.at((row["k"],), row["ts"])
        assert {feature: row[feature] for feature in values} == values, row


def edit(rows, index, **values):
    return [*rows[:index], rows[index] | values, *rows[index + 1 :]]


# Each change has a key of its own, with 40 events over 120 days, of which the last few are never sales.
CHANGES = {
    "unchanged": lambda k, rows: rows,
    "new_day": lambda k, rows: [*rows, event(k, 120, 900, kind="view"), event(k, 121, 901, 3)],
    "tied_with_newest": lambda k, rows: [*rows, {**rows[-1], "id": -1, "v": 9}],
    "months_late": lambda k, rows: [*rows, event(k, 10.1, 900, 50)],
    "before_all": lambda k, rows: [*rows, event(k, -30, 900, 50)],
    "corrected_value": lambda k, rows: edit(rows, 20, v=77),
    "corrected_to_null": lambda k, rows: edit(edit(rows, 20, v=None), 21, v=None),
    "corrected_filter": lambda k, rows: edit(rows, 39, kind="sale"),
    "corrected_time": lambda k, rows: edit(rows, 5, ts=rows[30]["ts"]),
    "swapped_values": lambda k, rows: edit(edit(rows, 8, v=rows[9]["v"]), 9, v=rows[8]["v"]),
    "deleted_row": lambda k, rows: rows[:12] + rows[13:],
    "deleted_newest": lambda k, rows: rows[:-3],
    "deleted_key": lambda k, rows: [],
    "moved_to_new_key": lambda k, rows: edit(rows, 15, k=f"{k}_2"),
    "later_retry": lambda k, rows: [*rows, event(k, 119, rows[3]["id"], 50)],
    "earlier_original": lambda k, rows: [*rows, event(k, 2.1, rows[30]["id"], 50)],
    "original_deleted": lambda k, rows: rows[1:],
    "twin_without_id": lambda k, rows: [*rows, rows[25], rows[25]],
}


def base_events(k):
    random = Random(k)
    days = sorted(random.randrange(240) / 2 for _ in range(40))
    kinds = [random.choice(["sale", "sale", "view"]) for _ in range(35)] + ["view"] * 5
    rows = [event(k, days[n], n, random.randrange(5), kinds[n]) for n in range(40)]
    rows[8]["v"], rows[9]["v"], rows[9]["ts"] = 5, 6, rows[8]["ts"]
    rows[25]["id"] = None
    return [*rows[:20], event(k, 100.25, 0, 8), *rows[20:]] if k == "original_deleted" else rows


BEFORE = [row for k in CHANGES for row in base_events(k)]
AFTER = [row for k, change in CHANGES.items() for row in change(k, base_events(k))]
REDEFINED = {
    "feature_added": [*SMALL["features"], {"name": "top", "aggregation": "max", "column": "v"}],
    "window_changed": [SMALL["features"][0], {**SMALL["features"][1], "window": "9d"}],
    "feature_removed": SMALL["features"][:1],
}
# DuckDB and Spark have no grants, so this stands in for the adapter's macro and notes what it is asked for.
GRANTS = """
{% macro default__apply_grants(relation, grant_config, should_revoke) %}
  {% if grant_config %}
    {% do run_query("insert into {}.calls values ('grant {}')".format(target.schema, *grant_config.select)) %}
  {% endif %}
{% endmacro %}
"""


def forge(project, name):
    """Mark every row in a way that no run can see, so that rows that were rewritten can be told."""
    project.warehouse.set_column(name, "n", "-1")


@pytest.fixture(scope="module")
def updated(new_project):
    """A project after two runs, between which its events and some definitions changed."""
    project = new_project()
    events = history("source('raw', 'events')")
    project.source("events", COLUMNS, BEFORE)
    project.source("retyped_events", COLUMNS, [event("a", 0, 1), event("a", 1, 2)])
    project.model("passing", "select * from {{ source('raw', 'events') }}", materialized="ephemeral")
    wide = "select k, ts, id, cast(v as decimal(38, 0)) as v from {{ source('raw', 'wide_events') }}"
    project.source("wide_events", COLUMNS, [event("a", 0, 1, 0)])
    project.model("wide_values", wide, materialized="view")
    project.load("calls", {"name": "text"}, [])
    project.write("macros/grants.sql", GRANTS.replace("default", project.warehouse.profile()["type"]))

    def add(name, sql=events, meta=SMALL, **config):
        project.model(name, sql, meta, materialized="feature_history", **config)

    def document(description):
        config = {
            "materialized": "feature_history",
            "meta": {"feature_store": SMALL},
            "persist_docs": {"relation": True, "columns": True},
            "grants": {"select": ["analyst"]},
            "pre_hook": "insert into {{ this.schema }}.calls values ('before')",
            "post_hook": "insert into {{ this.schema }}.calls select 'after ' || count(*) from {{ this }}",
        }
        columns = [{"name": "n", "description": f"{description} count"}]
        model = {"name": "configured", "description": description, "config": config, "columns": columns}
        project.write("models/configured.sql", events)
        project.write("models/configured.yml", {"models": [model]})

    for name in ["forged", "redescribed", *REDEFINED]:
        add(name)
    add("every", meta=EVERY)
    add("over_ephemeral", "-- A comment.\n" + history("ref('passing')") + "\n-- And another.")
    add("retyped", history("source('raw', 'retyped_events')"))
    add("wide", history("ref('wide_values')"))
    project.model("was_a_view", events, SMALL, materialized="view")
    document("Old")
    project.dbt("run")

    forge(project, "forged")
    forge(project, "redescribed")
    project.load("events", COLUMNS, AFTER)
    project.load("retyped_events", COLUMNS | {"v": "float"}, [event("a", 0, 1), event("a", 1, 2, 0.5)])
    project.load("wide_events", COLUMNS, [event("a", 0, 1, -1)])
    for name, features in REDEFINED.items():
        add(name, meta={**KEYS, "features": features})
    described = [{**feature, "description": "New."} for feature in SMALL["features"]]
    add("redescribed", meta={**KEYS, "entity": "new", "features": described})
    add("was_a_view")
    document("New")
    project.dbt("run")
    return project


@pytest.mark.parametrize("change", CHANGES)
def test_changed_events(updated, change):
    assert_right(updated, "every", EVERY, AFTER, keys=[change, f"{change}_2"])


@pytest.mark.parametrize("name", REDEFINED)
def test_changed_features(updated, name):
    assert_right(updated, name, {**KEYS, "features": REDEFINED[name]}, AFTER)
    assert len(updated.rows(name)[0]) == len(KEYS) + len(REDEFINED[name])


@pytest.mark.parametrize("name", ["over_ephemeral", "was_a_view", "configured"])
def test_other_models(updated, name):
    assert_right(updated, name, SMALL, AFTER)


@pytest.mark.parametrize("name", ["forged", "redescribed"])
def test_a_key_is_rewritten_only_from_its_first_change(updated, name):
    first_rewritten = {
        "unchanged": datetime.max,
        "later_retry": datetime.max,
        "deleted_newest": datetime.max,
        "new_day": START + timedelta(days=120),
        "months_late": START + timedelta(days=10.1),
    }
    for row in updated.rows(name):
        if row["k"] in first_rewritten:
            assert (row["n"] != -1) == (row["ts"] >= first_rewritten[row["k"]]), row


def test_a_changed_type_rebuilds(updated):
    assert sorted(row["total"] for row in updated.rows("retyped")) == [1, 1.5]


def test_a_change_from_0_to_minus_1_in_a_128_bit_number_is_seen(updated):
    assert [row["total"] for row in updated.rows("wide")] == [Decimal(-1)]


def test_hooks_and_grants_run_each_time(updated):
    sizes = [sum(map(len, History(SMALL, rows).rows.values())) for rows in (BEFORE, AFTER)]
    expected = [call for size in sizes for call in ("before", f"after {size}", "grant analyst")]
    assert sorted(row["name"] for row in updated.rows("calls")) == sorted(expected)


@pytest.mark.only("duckdb")
def test_docs_are_persisted(updated):
    where = "where table_name = 'configured' and comment is not null"
    sql = (
        f"select comment from duckdb_tables() {where} union all select comment from duckdb_columns() {where}"
    )
    assert [row["comment"] for row in updated.query(sql)] == ["New", "New count"]


def test_no_working_table_is_left(updated):
    assert [name for name in updated.warehouse.tables() if "__dbt" in name] == []


# Runs dbt, which is killed outright as soon as it has run a statement that has the given words.
KILLED_RUN = """
import os, signal, sys
from dbt.adapters.sql import SQLConnectionManager
from dbt.cli.main import dbtRunner

add_query = SQLConnectionManager.add_query

def add_query_or_die(self, sql, *args, **kwargs):
    result = add_query(self, sql, *args, **kwargs)
    if sys.argv[1] in " ".join(sql.split()):
        os.kill(os.getpid(), signal.SIGKILL)
    return result

SQLConnectionManager.add_query = add_query_or_die
dbtRunner().invoke(["run", "--profiles-dir", ".", *sys.argv[2:]])
"""


@pytest.mark.only("duckdb", "postgres")
def test_killed_runs_a_partial_table_and_a_full_refresh(project):
    project.source("events", COLUMNS, BEFORE)
    project.model("history", history("source('raw', 'events')"), SMALL, materialized="feature_history")
    project.dbt("run")
    project.load("events", COLUMNS, AFTER)

    for arguments in (["delete from"], ["drop table", "--full-refresh"]):
        killed = subprocess.run([sys.executable, "-c", KILLED_RUN, *arguments], cwd=project.path, timeout=120)
        assert killed.returncode == -signal.SIGKILL
        assert_right(project, "history", SMALL, BEFORE)

    # What a kill could leave in a warehouse without transactions.
    project.query("delete from history where id % 3 = 0")
    project.query("create table history__dbt_tmp as select 1 as leftover")
    project.dbt("run")
    assert_right(project, "history", SMALL, AFTER)

    forge(project, "history")
    project.dbt("run", "--full-refresh")
    assert_right(project, "history", SMALL, AFTER)
