"""Reading a dbt project: what is served, and under which names."""

import logging
from concurrent.futures import ThreadPoolExecutor

import pytest
from dbt_feature_store import FeatureEngine, list_features
from projects import properties
from shop import EVENT_COLUMNS, EVENTS, FEATURES, KEYED, history_of, latest_of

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
    return {
        (each.entity, each.name): (each.table, each.source, each.window)
        for each in list_features(project.path)
    }


@pytest.fixture(scope="module")
def features(built):
    return read(built)


def test_each_feature_has_an_entity_a_table_and_a_source(features):
    assert features == {
        ("user", "events"): ("spending", "raw.events", None),
        ("user", "spent_2h"): ("spending", "raw.events", "2h"),
        ("user", "p_per_event"): ("spending", "raw.events", None),
        ("visitor", "n"): ("over_ephemeral", "events", None),
        ("v_v1", "n"): ("v_v1", "raw.events", None),
        ("v_v2", "n"): ("v_v2", "raw.events", None),
        ("buyer", "price"): ("prices", "prices", "1d"),
        ("buyer", "kind"): ("prices", "prices", "1d"),
        ("buyer", "old_price"): ("prices.prices_c", "prices", "9d"),
    }


def test_columns_take_the_relations_spelling_and_sql_stays_as_written(built):
    [spent] = (each for each in list_features(built.path) if each.name == "spent_2h")
    assert (spent.keys, spent.definition) == (("user_id",), "sum(PRICE) where kind = 'buy'")
    engine = FeatureEngine.from_dbt(built.path, offline_path=None, clock="event")
    assert engine.get_online_features("user", user_id=1) == {"events": 4, "spent_2h": 70, "p_per_event": 17.5}


def test_only_a_model_whose_table_goes_unserved_is_warned_of(built, caplog):
    with caplog.at_level(logging.WARNING, "dbt_feature_store"):
        read(built)
    [message] = caplog.messages
    assert message.startswith("from_cte is not served: it reads a CTE")


def test_threads_read_at_once(built, features):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(read, [built] * 3)) == [features] * 3


def test_an_ephemeral_parent_is_found_after_a_command_that_compiles_nothing(built, features):
    built.dbt("parse")
    assert read(built) == features
