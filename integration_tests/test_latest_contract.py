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


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    columns = {"k": "int", "ts": "timestamp", "v": "int"}
    project.source("events", columns, [(1, at(1), 2), (1, at(3), 2), (1, at(4), None), (1, at(5), 5)])
    described = [{**feature, "description": "Prose."} for feature in FEATURES]
    sql = "{{ feature_store.windowed_aggregate(source('raw', 'events')) }}"
    project.model("history", sql, {**KEYS, "entity": "user", "features": described})
    own_meta = "{{ config(meta={'team': 'risk'}) }}"
    project.write("models/latest.sql", latest("ref('history')", ARGUMENT) + own_meta)
    project.write("models/latest.yml", {"models": [{"name": "latest", "config": {"meta": {"owner": "ann"}}}]})
    for name, as_of in AS_OF.items():
        project.model(f"as_of_{name}", latest("ref('history')", ARGUMENT, as_of))

    rows = [(1, at(1), 10, at(1)), (1, at(2), 20, at(3)), (1, at(2), 21, at(9)), (1, at(0), 0, at(8))]
    project.source("plain", columns | {"made": "timestamp"}, rows, {**KEYS, "created_column": "made"})
    project.model("plain_latest", latest("source('raw', 'plain')", {"columns": ["v"]}))

    rows = [(1, at(hour), 0, id) for hour, id in [(0, 9), (6, 8), (7, None), (30, 7), (31, 8)]]
    project.source("retried", columns | {"id": "int"}, rows, {**KEYS, "event_id_column": "id", "ttl": "1h"})
    project.model("retried_latest", latest("source('raw', 'retried')", {"columns": ["v"]}))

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
        digest("last", "v < 4", "v"): [3 * HOUR, None, 2],
        digest("std", "", "v"): [3, 3, 0, pytest.approx(6)],
        digest("mode", "", "v"): [[2, 5], [2, 1]],
    }
    assert built.rows("latest", private=True) == [
        {
            "my_spent": 7,
            "k": 1,
            "ts": at(5),
            "__f__newest": 5 * HOUR,
            "__f__evaluated_at": 5 * HOUR,
            "__f__rows": 4,
            "__f__times": [3 * HOUR, 4 * HOUR, 5 * HOUR],
            f"__f__in_{digest('', 'v')}": [2, None, 5],
            **{f"__f__state_{id}_{n}": part for id, parts in states.items() for n, part in enumerate(parts)},
            f"__f__definition_{fingerprint([*ids, {**KEYS, 'features': FEATURES}, ARGUMENT])}": None,
        }
    ]


def test_plain_state_keeps_each_row_that_can_still_be_asked_for(built):
    [row] = built.rows("plain_latest", private=True)
    assert (row["v"], row["__f__newest"], row["__f__moment"]) == (21, 2 * HOUR, 9 * HOUR)
    assert row["__f__in_0"] == [10, 20, 21]
    assert row["__f__times"] == [HOUR, 2 * HOUR, 2 * HOUR]
    assert row["__f__created"] == [HOUR, 3 * HOUR, 9 * HOUR]


def test_plain_state_knows_the_ids_of_at_least_a_day(built):
    [row] = built.rows("retried_latest", private=True)
    assert (row["__f__known_ids"], row["__f__known_at"]) == ([7, 8], [30 * HOUR, 6 * HOUR])


@pytest.mark.parametrize("name", AS_OF)
def test_as_of_gives_the_table_as_it_was_and_no_state(built, name):
    assert built.rows(f"as_of_{name}", private=True) == [{"my_spent": 4, "k": 1, "ts": at(3)}]


def test_a_bad_clock_empties_no_window(built):
    rows = built.query("select k, spent, ts, __f__rows from ahead_latest order by k")
    expected = [(1, 1, NOW - timedelta(hours=1), 1), (2, 1, NOW + timedelta(hours=12), 2)]
    assert [tuple(row.values()) for row in rows] == expected
