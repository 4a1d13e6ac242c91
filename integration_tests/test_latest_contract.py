"""Latest models hold what docs/latest-models.md says."""

import json
from datetime import UTC, datetime, timedelta
from hashlib import md5

import pytest

HOUR = 3600 * 10**6
NOW = datetime.now(UTC).replace(tzinfo=None)
KEYS = {"entity_column": "k", "timestamp_column": "ts"}
FEATURES = [
    {"name": "spent", "aggregation": "sum", "column": "v", "window": "2h"},
    {"name": "newest", "aggregation": "last", "column": "v", "where": "v < 4"},
    {"name": "spread", "aggregation": "std", "column": "v"},
    {"name": "usual", "aggregation": "mode", "column": "v"},
    {"name": "total", "aggregation": "sum", "column": "v"},
    {"name": "large", "aggregation": "count", "where": "v > 4"},
]
ARGUMENT = {"columns": ["spent"], "prefix": "my_"}


def at(hour):
    return datetime(1970, 1, 1) + timedelta(hours=hour)


def digest(*lines):
    return md5("\n".join(lines).encode()).hexdigest()[:8]


def fingerprint(value):
    return md5(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def latest(table, argument, as_of="none"):
    return f"{{{{ feature_store.latest_timestamp(dict(table={table}, **{argument}), as_of={as_of}) }}}}"


AS_OF = {
    "text": "'1970-01-01 05:00:00+02:00'",
    "datetime": "modules.datetime.datetime(1970, 1, 1, 3)",
    "sql": "\"timestamp '1970-01-01 04:00:00' - interval '1' hour\"",
}

TICK = timedelta(microseconds=1)
EDGE = at(1) - timedelta(minutes=5)
# A timestamp's type, a key's times, and how many of them are before its floor.
FLOORS = {
    "by_moment": ("timestamp", [at(0), EDGE - TICK, EDGE, at(1)], 2),
    "by_day": ("date", [at(24 * day).date() for day in (-4, -3, -2, -1)], 2),
    "by_build": ("timestamp", [NOW + timedelta(hours=hour) for hour in (-2, -1, 3, 4)], 2),
}


def micros(moment):
    return (datetime.fromisoformat(moment.isoformat()) - at(0)) // TICK


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    columns = {"k": "int", "ts": "timestamp", "v": "int"}
    events = [(-2, 4), (-1, None), (0, 3), (1, 2), (3, 2), (4, None), (5, 5)]
    project.source("events", columns, [(1, at(hour), v) for hour, v in events])
    described = [{**feature, "description": "Prose."} for feature in FEATURES]
    sql = "{{ feature_store.windowed_aggregate(source('raw', 'events')) }}"
    project.model("history", sql, {**KEYS, "entity": "user", "features": described})
    own_meta = "{{ config(meta={'team': 'risk'}) }}"
    project.write("models/latest.sql", latest("ref('history')", ARGUMENT) + own_meta)
    project.write("models/latest.yml", {"models": [{"name": "latest", "config": {"meta": {"owner": "ann"}}}]})
    for name, as_of in AS_OF.items():
        project.model(f"as_of_{name}", latest("ref('history')", ARGUMENT, as_of))

    rows = [(1, at(1), 10, None), (1, at(2), 20, at(3)), (1, at(2), None, at(9)), (1, at(0), 0, at(8))]
    rows += [(2, at(1), 1, None), (2, at(2), 2, at(4)), (2, at(3), 3, at(7)), (2, at(6), 6, at(8))]
    rows += [(3, at(1), 1, None), (3, at(2), 2, at(6)), (3, at(3), 3, at(7)), (3, at(6), 6, None)]
    project.source("plain", columns | {"made": "timestamp"}, rows, {**KEYS, "created_column": "made"})
    project.model("plain_latest", latest("source('raw', 'plain')", {"columns": ["v"]}))

    rows = [(1, at(hour), 0, id) for hour, id in [(0, 9), (6, 8), (7, None), (30, 7), (31, 8)]]
    project.source("retried", columns | {"id": "int"}, rows, {**KEYS, "event_id_column": "id", "ttl": "1h"})
    project.model("retried_latest", latest("source('raw', 'retried')", {"columns": ["v"]}))

    for name, (kind, times, _) in FLOORS.items():
        project.source(name, {"k": "int", "ts": kind, "v": "int"}, [(1, ts, 1) for ts in times], KEYS)
        project.model(f"{name}_plain", latest(f"source('raw', '{name}')", {"columns": ["v"]}))
        project.model(
            f"{name}_events", f"select * from {{{{ source('raw', '{name}') }}}}", materialized="ephemeral"
        )
        sql = f"{{{{ feature_store.windowed_aggregate(ref('{name}_events')) }}}}"
        project.model(f"{name}_history", sql, {**KEYS, "features": [{"name": "n", "aggregation": "count"}]})
        project.model(f"{name}_latest", latest(f"ref('{name}_history')", {}))

    hours = {1: [-1, 48], 2: [-1, 12], 3: [48]}
    rows = [(k, NOW + timedelta(hours=hour), 1) for k, each in hours.items() for hour in each]
    project.source("ahead", columns, rows)
    sql = "{{ feature_store.windowed_aggregate(source('raw', 'ahead')) }}"
    project.model("ahead_history", sql, {**KEYS, "features": FEATURES[:1]})
    project.model("ahead_latest", latest("ref('ahead_history')", {}))
    project.build = project.dbt("run")
    return project


def test_the_call_is_recorded_beside_the_users_own_meta(built):
    key = f"feature_store_latest_{fingerprint(ARGUMENT)[:8]}"
    assert built.build.nodes["latest"].node.config.meta == {"owner": "ann", "team": "risk", key: ARGUMENT}
    assert built.build.nodes["as_of_text"].node.config.meta == {}
    assert "WARNING" not in built.build.output


def test_history_state_covers_every_feature(built):
    ids = ["model.integration_tests.history", "source.integration_tests.raw.events"]
    states = {
        digest("last", "v < 4", "v"): [HOUR, None, 2],
        digest("std", "", "v"): [3, 3, 0, pytest.approx(2)],
        digest("mode", "", "v"): [[2, 3, 4], [1, 1, 1]],
        digest("sum", "", "v"): [3, 9],
        digest("count", "v > 4", ""): [None],
    }
    inputs = {
        digest("", "v"): ([2, 5], [True, False, True]),
        digest("v < 4", "v"): ([2], [True, False, False]),
        digest("v < 4", ""): ([1], [True, False, False]),
        digest("v > 4", ""): ([1], [False, False, True]),
    }
    [row] = built.rows("latest", private=True)
    assert micros(NOW) <= row.pop("__f__built_at") <= micros(datetime.now(UTC).replace(tzinfo=None))
    assert row == {
        "my_spent": 7,
        "k": 1,
        "ts": at(5),
        "__f__newest": 5 * HOUR,
        "__f__oldest": -2 * HOUR,
        "__f__older_until": HOUR,
        "__f__evaluated_at": 5 * HOUR,
        "__f__rows": 7,
        "__f__key_count": 1,
        "__f__times": [3 * HOUR, 4 * HOUR, 5 * HOUR],
        **{f"__f__in_{id}": values for id, (values, _) in inputs.items()},
        **{f"__f__has_in_{id}": present for id, (_, present) in inputs.items()},
        **{f"__f__state_{id}_{n}": part for id, parts in states.items() for n, part in enumerate(parts)},
        f"__f__definition_2_{fingerprint([*ids, {**KEYS, 'features': FEATURES}, ARGUMENT])}": None,
    }


@pytest.mark.parametrize("name", FLOORS)
def test_the_arrays_start_at_the_floor(built, name):
    _, moments, older = FLOORS[name]
    times = [micros(moment) for moment in moments]
    [history] = built.rows(f"{name}_latest", private=True)
    assert (history["__f__times"], history["__f__older_until"]) == (times[older:], times[older - 1])
    assert history[f"__f__state_{digest('count', '', '')}_0"] == older
    [plain] = built.rows(f"{name}_plain", private=True)
    assert (plain["__f__times"], plain["__f__older_until"]) == (times[older - 1 :], times[older - 2])


def test_plain_state_keeps_each_row_that_can_still_be_asked_for(built):
    rows = {row["k"]: row for row in built.rows("plain_latest", private=True)}
    expected = {
        "v": None,
        "__f__newest": 2 * HOUR,
        "__f__oldest": 0,
        "__f__older_until": 0,
        "__f__moment": 9 * HOUR,
        "__f__rows": 4,
        "__f__times": [HOUR, 2 * HOUR, 2 * HOUR],
        "__f__in_0": [10, 20],
        "__f__has_in_0": [True, True, False],
        "__f__created": [3 * HOUR, 9 * HOUR],
        "__f__has_created": [False, True, True],
    }
    assert {name: rows[1][name] for name in expected} == expected
    assert (rows[2]["__f__in_0"], rows[2]["__f__older_until"]) == ([2, 3, 6], HOUR)
    # A label at 6 does not see the row stamped then, and does see the one created then.
    assert (rows[3]["__f__in_0"], rows[3]["__f__older_until"]) == ([1, 2, 6], 3 * HOUR)


def test_plain_state_knows_the_ids_of_at_least_a_day(built):
    [row] = built.rows("retried_latest", private=True)
    assert (row["__f__known_ids"], row["__f__rows"]) == ([7, 8], 4)
    assert (row["__f__ids"], row["__f__has_ids"]) == ([7], [False, True])


@pytest.mark.parametrize("name", AS_OF)
def test_as_of_gives_the_table_as_it_was_and_no_state(built, name):
    assert built.rows(f"as_of_{name}", private=True) == [{"my_spent": 4, "k": 1, "ts": at(3)}]


def test_a_bad_clock_empties_no_window(built):
    rows = built.query("select k, spent, ts, __f__rows from ahead_latest order by k")
    expected = [(1, 1, NOW - timedelta(hours=1), 1), (2, 1, NOW + timedelta(hours=12), 2)]
    assert [tuple(row.values()) for row in rows] == expected
