"""The rules of serving a dbt project that a table of cases cannot state: clocks, refusals and bulk calls."""

import logging
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from paths import read, serve

NOW = datetime.now(UTC).replace(tzinfo=None)
HOUR = timedelta(hours=1)
THEN = NOW - 100 * HOUR


def add_history(project, entity, columns, rows):
    features = [
        {"name": "n", "aggregation": "count"},
        {"name": "n_1h", "aggregation": "count", "window": "1h"},
        {"name": "v_last", "aggregation": "last", "column": "v"},
    ]
    meta = {"entity": entity, "entity_column": list(columns), "timestamp_column": "ts", "features": features}
    project.source(f"{entity}_events", {**columns, "ts": "timestamp", "v": "int"}, rows)
    project.model(
        entity, f"{{{{ feature_store.windowed_aggregate(source('raw', '{entity}_events')) }}}}", meta
    )
    project.model(
        f"{entity}_latest", f"{{{{ feature_store.latest_timestamp({{'table': ref('{entity}')}}) }}}}"
    )


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    add_history(project, "shopper", {"k": "int"}, [(1, THEN, 1), (2, THEN, 2), *[(3, THEN, 0)] * 1000])
    add_history(project, "pair", {"a": "text", "b": "int"}, [("x", 1, THEN, 5)])
    add_history(project, "skewed", {"k": "int"}, [(1, THEN, 1), (1, NOW + 48 * HOUR, 2)])
    project.dbt("run")
    return project


@pytest.fixture
def engine(built):
    return serve(built)


def update(engine, **row):
    return engine.update({"v": 0, **row}, source="shopper_events")["shopper"]


def test_many_lookups_come_in_the_order_asked(engine):
    answers = engine.get_online_features_many("shopper", [{"k": k} for k in (2, 1, 2, 9)])
    assert [answer["v_last"] for answer in answers] == [2, 1, 2, None]


def test_compute_and_update_go_on_from_a_hydrated_count(engine):
    frame = pd.DataFrame({"k": 3, "ts": [THEN + n * HOUR for n in (3, 1, 2)], "v": 0}, index=[7, 5, 6])
    engine.compute(frame, source="shopper_events")
    assert list(frame["shopper:n"].items()) == [(7, 3), (5, 1), (6, 2)]
    assert update(engine, k=3, ts=THEN + 4 * HOUR)["n"] == 1004


@pytest.mark.parametrize(
    ("entity", "arguments", "named"),
    [
        ("pair", {"a": "x"}, r"\bb\b"),
        ("nobody", {"k": 1}, "nobody"),
        ("shopper", {"k": 1.5}, "1.5"),
        ("shopper", {"k": 1, "as_of": THEN - HOUR}, "create_dataset"),
    ],
)
def test_a_bad_lookup_is_an_error(engine, entity, arguments, named):
    with pytest.raises((KeyError, ValueError), match=named):
        engine.get_online_features(entity, **arguments)


def test_a_key_converts_to_its_columns_type(engine):
    answers = [engine.get_online_features("shopper", k=key)["v_last"] for key in ("2", 2.0, np.int32(2))]
    assert answers == [2, 2, 2]


def test_several_sources_need_naming(engine):
    with pytest.raises(ValueError, match="source"):
        engine.update({"k": 1, "ts": THEN, "v": 0})


def test_a_bad_row_changes_nothing(engine):
    with pytest.raises(ValueError, match="ts"):
        update(engine, k=1, ts="soon")
    assert update(engine, k=1, ts=THEN)["n"] == 2


def test_the_event_clock_answers_for_the_newest_event_of_any_key(engine):
    assert engine.get_online_features("shopper", k=1)["n_1h"] == 1
    update(engine, k=2, ts=THEN + 2 * HOUR)
    assert engine.get_online_features("shopper", k=1)["n_1h"] == 0


def test_the_wall_clock_answers_for_now_and_warns_once_of_old_data(built, caplog):
    with caplog.at_level(logging.WARNING, "dbt_feature_store"):
        engine = serve(built, clock="wall")
        answers = [engine.get_online_features("shopper", k=1) for _ in range(2)]
    assert answers == [{"n": 1, "n_1h": 0, "v_last": 1}] * 2
    assert len([record for record in caplog.records if record.name.startswith("dbt_feature_store")]) == 1


@pytest.mark.parametrize(("clock", "allowed", "refused"), [("wall", 4, 60), ("event", 23 * 60, 25 * 60)])
def test_update_refuses_the_far_future(built, clock, allowed, refused):
    engine, now = serve(built, clock), datetime.now(UTC)
    with pytest.raises(ValueError, match="future"):
        update(engine, k=1, ts=now + timedelta(minutes=refused))
    assert update(engine, k=1, ts=now + timedelta(minutes=allowed))["n"] == 2
    # The key's newest event is later than the clock, so that is the moment answered for.
    assert engine.get_online_features("shopper", k=1)["n_1h"] == 1


def test_rows_over_a_day_ahead_are_left_out_of_latest_models(built, engine):
    [row] = read(built, "skewed_latest")
    assert (row["n"], row["v_last"], row["ts"]) == (1, 1, THEN)
    assert engine.get_online_features("skewed", k=1, as_of=THEN) == {"n": 1, "n_1h": 1, "v_last": 1}


def test_a_built_event_ahead_of_the_clock_waits_for_its_time(project):
    add_history(project, "early", {"k": "int"}, [(1, THEN, 1), (1, NOW + 23 * HOUR, 2)])
    project.dbt("run")
    engine = serve(project, clock="wall")
    assert engine.get_online_features("early", k=1) == {"n": 1, "n_1h": 0, "v_last": 1}
    assert engine.get_online_features("early", k=1, as_of=NOW + 23 * HOUR) == {"n": 2, "n_1h": 1, "v_last": 2}
    answer = engine.update({"k": 1, "ts": datetime.now(UTC), "v": 3}, source="early_events")
    assert answer["early"] == {"n": 2, "n_1h": 1, "v_last": 3}
