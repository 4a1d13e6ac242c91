"""A table whose timestamp is a date is read by the day, whatever it is made of. cases/ has the values."""

from datetime import date, datetime

import pytest
from dbt_feature_store import FeatureEngine, explain, verify
from scenarios import jinja

KEYS = {"entity_column": "k", "timestamp_column": "day"}
DAYS = [(1, date(2024, 1, 1), 10), (1, date(2024, 1, 2), 50)]
LABELS = [(1, datetime(2024, 1, 2, 0, 0, 1)), (1, datetime(2024, 1, 2, 23, 59)), (1, datetime(2024, 1, 3))]
DAILY = "select * from {{ source('raw', 'daily') }}"
TABLES = {
    "source": "table=source('raw', 'daily'), columns=['spend']",
    "ephemeral": "table=ref('passed'), columns=['spend']",
    "cte": f"table='mine', columns=['spend'], **{KEYS}",
    "history": "table=ref('history')",
    "ephemeral_history": "table=ref('unbuilt')",
}
JOINED = """
    with daily as (
        select *, {{ feature_store.next_timestamp('k', 'day') }} as next_day from {{ source('raw', 'daily') }}
    )
    select labels.ts, daily.spend
    from {{ source('raw', 'labels') }} as labels
    left join daily
        on {{ feature_store.label_feature_join('labels.k', 'labels.ts', 'daily.k', 'daily.day', 'next_day') }}
"""


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    project.source("daily", {"k": "int", "day": "date", "spend": "int"}, DAYS, KEYS)
    project.source("labels", {"k": "int", "ts": "timestamp"}, LABELS, KEYS | {"timestamp_column": "ts"})
    project.model("passed", DAILY, KEYS, materialized="ephemeral")
    meta = KEYS | {"features": [{"name": "spend", "aggregation": "last", "column": "spend"}]}
    history = jinja("feature_store.windowed_aggregate(ref('passed'))")
    project.model("history", history, meta, materialized="feature_history")
    project.model("unbuilt", history, meta, materialized="ephemeral")
    for name, table in TABLES.items():
        features = f"[dict({table}), dict(prefix='own_', inclusive=true, {table})]"
        training = jinja(f"feature_store.create_dataset(dict(table=source('raw', 'labels')), {features})")
        project.model(f"from_{name}", f"with mine as ({DAILY}) {training}")
    project.model("joined", JOINED)
    as_of = "dict(table=source('raw', 'daily'), columns=['spend'], ttl='1h'), as_of='2024-01-02 12:00:00'"
    tests = ["feature_store.equals_brute_force"]
    project.model("at_noon", jinja(f"feature_store.latest_timestamp({as_of})"), tests=tests)
    project.dbt("build")
    return project


@pytest.mark.parametrize("name", TABLES)
def test_a_label_sees_its_own_day_only_if_inclusive(built, name):
    rows = built.query(f"select spend, own_spend from from_{name} order by ts")
    assert [tuple(row.values()) for row in rows] == [(10, 50), (10, 50), (50, 50)]


def test_label_feature_join_sees_earlier_days(built):
    assert [row["spend"] for row in built.query("select spend from joined order by ts")] == [10, 10, 50]


def test_as_of_is_floored(built):
    assert [row["spend"] for row in built.rows("at_noon")] == [50]


def test_the_client_reads_by_the_day(project):
    project.source("daily", {"k": "int", "day": "date", "spend": "int"}, DAYS, KEYS | {"ttl": "1h"})
    features = [
        {"name": "spent", "aggregation": "sum", "column": "spend", "window": "1d"},
        {"name": "idle", "aggregation": "time_since_last"},
    ]
    history = jinja("feature_store.windowed_aggregate(source('raw', 'daily'))")
    project.model("history", history, KEYS | {"entity": "daily", "features": features})
    for name in ("source", "history"):
        project.model(f"{name}_latest", jinja(f"feature_store.latest_timestamp(dict({TABLES[name]}))"))
    project.dbt("run")
    engine, evening = FeatureEngine.from_dbt(project.path, offline_path=None), datetime(2024, 1, 2, 23)
    expected = {"spend": 50, "spent": 60, "idle": 0}
    assert engine.get_online_features("daily", k=1, as_of=evening) == expected
    for name, value in expected.items():
        assert explain("daily", name, {"k": 1}, as_of=evening, project_dir=project.path).value == value
    answer = engine.update({"k": 1, "day": datetime(2024, 1, 3, 18), "spend": 7})
    assert answer == {"daily": {"spend": 7, "spent": 57, "idle": 0}}
    assert verify(project.path).differences == []


def test_a_history_table_follows_its_parent_from_dates_to_timestamps(project):
    meta = KEYS | {"features": [{"name": "n", "aggregation": "count"}]}
    history = jinja("feature_store.windowed_aggregate(source('raw', 'daily'))")
    project.model("history", history, meta, materialized="feature_history")
    project.source("labels", {"k": "int", "day": "timestamp"}, LABELS[:1], KEYS)
    training = (
        "feature_store.create_dataset(dict(table=source('raw', 'labels')), [dict(table=ref('history'))])"
    )
    project.model("training", jinja(training))
    for kind, seen in [("date", 0), ("timestamp", 1)]:
        project.source("daily", {"k": "int", "day": kind}, [(1, datetime(2024, 1, 2))])
        project.dbt("run")
        assert [row["n"] for row in project.rows("training")] == [seen]


def test_no_label_leak_reads_days_and_keys_as_the_training_set_does(project):
    """Each label's own event is on its day, and so is not seen."""
    meta = KEYS | {"event_id_column": "id"}
    project.source(
        "daily", {"k": "text", "day": "date", "id": "int"}, [(k, DAYS[1][1], 1) for k in ("1", "guest")], meta
    )
    project.source("labels", {"k": "int", "day": "timestamp", "id": "int"}, [(*LABELS[0], 1)], KEYS)
    label = "dict(table=source('raw', 'labels'), columns=['id'])"
    table = "dict(table=source('raw', 'daily'), columns=['id'], prefix='last_')"
    training = jinja(f"feature_store.create_dataset({label}, [{table}])")
    project.model("training", training, tests=["feature_store.no_label_leak"])
    assert [result.status for result in project.dbt("build").nodes.values()] == ["success", "pass"]
