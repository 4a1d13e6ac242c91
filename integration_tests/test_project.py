"""Reading a dbt project: what is served, and under which names."""

import logging
from concurrent.futures import ThreadPoolExecutor

import pytest
from dbt_feature_store.definitions import DAY
from dbt_feature_store.project import Project
from dbt_feature_store.values import TIMESTAMP, to_micros
from projects import properties
from shop import EVENT_COLUMNS, EVENTS, FEATURES, HOUR, KEYED, START, history_of, latest_of

COUNT = [{"name": "n", "aggregation": "count"}]


def keyed(entity, **more):
    return {**KEYED, "entity": entity, **more}


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    events = "source('raw', 'events')"
    project.source("events", EVENT_COLUMNS, EVENTS)
    project.model("spending", history_of(events), keyed("user", entity_column="USER_ID", features=FEATURES))
    project.model("some", latest_of("ref('spending')", columns=["events", "spent_2h"]))
    project.model("more", latest_of("ref('spending')", columns=["per_event"], prefix="p_"), alias="aliased")
    everything = latest_of("ref('spending')")
    project.model("public_only", f"select user_id, events from ({everything}) as l")

    project.model("events", f"select * from {{{{ {events} }}}} -- unchanged", materialized="ephemeral")
    project.model("over_ephemeral", history_of("ref('events')"), keyed("visitor", features=COUNT))
    project.model("over_ephemeral_latest", latest_of("ref('over_ephemeral')"), materialized="view")

    versions = {**properties("v", keyed(None, features=COUNT), (), {}), "versions": [{"v": 1}, {"v": 2}]}
    del versions["config"]["meta"]["feature_store"]["entity"]
    project.write("models/v.yml", {"models": [versions]})
    for version in (1, 2):
        project.write(f"models/v_v{version}.sql", history_of(events))
        project.model(f"v{version}_latest", latest_of(f"ref('v', v={version})"))

    project.source("prices", EVENT_COLUMNS, EVENTS, keyed("buyer", ttl="1d"))
    project.model("prices_a", latest_of("source('raw', 'prices')", columns=["price"]))
    project.model("prices_b", latest_of("source('raw', 'prices')", columns=["price", "kind"]))
    project.model(
        "prices_c", latest_of("source('raw', 'prices')", columns=["price"], prefix="old_", ttl="9d")
    )

    project.source("unserved", EVENT_COLUMNS, EVENTS)
    inline = latest_of("'c'", columns=["price"], entity_column="user_id", timestamp_column="ts")
    cte = "with c as (select * from {{ source('raw', 'unserved') }})"
    project.model("from_cte", f"{cte} select * from ({inline}) as l")
    project.dbt("run")
    return project


def read(project):
    with Project(project.path).open() as build:
        return {table.definition.name: table for table in build.tables}


@pytest.fixture(scope="module")
def tables(built):
    return read(built)


def test_each_table_has_a_name_an_entity_a_source_and_its_features(tables):
    found = {
        name: (t.definition.entity, t.definition.source, t.definition.served) for name, t in tables.items()
    }
    assert found == {
        "spending": (
            "user",
            "raw.events",
            {"events": "events", "spent_2h": "spent_2h", "p_per_event": "per_event"},
        ),
        "over_ephemeral": ("visitor", "events", {"n": "n"}),
        "v_v1": ("v_v1", "raw.events", {"n": "n"}),
        "v_v2": ("v_v2", "raw.events", {"n": "n"}),
        "prices": ("buyer", "prices", {"price": "price", "kind": "kind"}),
        "prices.prices_c": ("buyer", "prices", {"old_price": "price"}),
    }
    assert [tables[name].definition.ttl for name in ("prices", "prices.prices_c")] == [DAY, 9 * DAY]


def test_columns_take_the_relations_spelling_and_sql_stays_as_written(tables):
    table = tables["spending"].definition
    spent = table.aggregates[1]
    assert table.keys == ("user_id",)
    assert (spent.name, spent.column.text, tuple(spent.column.columns)) == ("spent_2h", "PRICE", ("price",))
    assert list(table.types) == list(tables["over_ephemeral"].definition.types) == list(EVENT_COLUMNS)
    assert table.types["ts"] == TIMESTAMP


def test_state_has_the_keys_and_private_columns_only(tables):
    state = tables["spending"].state
    assert [name for name in state.column_names if not name.startswith("__f__")] == ["user_id"]
    row = state.sort_by("user_id").to_pylist()[0]
    assert (row["__f__rows"], row["__f__ids"]) == (4, ["b", "c", "d"])
    assert row["__f__newest"] == to_micros(START + 102 * HOUR)


def test_only_a_model_whose_table_goes_unserved_is_warned_of(built, caplog):
    with caplog.at_level(logging.WARNING, "dbt_feature_store"):
        read(built)
    [message] = caplog.messages
    assert message.startswith("from_cte is not served: it reads a CTE")


def test_threads_read_at_once(built, tables):
    with ThreadPoolExecutor(3) as pool:
        assert [list(each) for each in pool.map(read, [built] * 3)] == [list(tables)] * 3


def test_an_ephemeral_parent_is_found_after_a_command_that_compiles_nothing(built, tables):
    built.dbt("parse")
    assert read(built)["over_ephemeral"].definition.types == tables["over_ephemeral"].definition.types
