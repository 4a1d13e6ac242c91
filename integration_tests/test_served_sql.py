"""Whatever DuckDB builds, the client serves with the same value and type."""

import subprocess
from datetime import datetime, timedelta

import duckdb
import pytest
from dbt_feature_store import FeatureEngine, list_features, verify
from paths import serve
from servers import COMMAND
from shop import history_of, latest_of, set_profile

pytestmark = pytest.mark.only("duckdb")

T = datetime(2024, 1, 31, 23, 30)
MINUTE = timedelta(minutes=1)
KEYS = {"entity_column": "k", "timestamp_column": "ts"}
COLUMNS = {"k": "int", "ts": "timestamp", "n": "int", "word": "text", "payload": "text"}
ROWS = [(1, T - MINUTE, 10, "a1", '{"shop": "x"}'), (1, T, 30, "b", '{"shop": "y"}')]
TYPED = (
    "select *, n * interval 1 minute as took, map([word], [n]) as tally from {{ source('raw', 'events') }}"
)


def of(aggregation, column, **more):
    return {"aggregation": aggregation, "column": column, **more}


# Each feature, and its value at the second event.
INTERPRETED = {
    "longest": (of("max", "took"), 30 * MINUTE),
    "usual": (of("mean", "took"), 20 * MINUTE),
    "total_1d": (of("sum", "took", window="1d"), 40 * MINUTE),
    "last_tally": (of("last", "tally"), {"b": 30}),
    "last_word": (of("last", "word"), "b"),
    "most": (of("max", "n"), 30),
}
BY_DUCKDB = {
    "numbered": ({"aggregation": "count", "where": "regexp_matches(word, '[0-9]')"}, 1),
    "shop": (of("last", "payload ->> 'shop'"), "y"),
    "wave": ({"expression": "sin(most)"}, pytest.approx(-0.988031624)),
    "month": (of("last", "strftime(ts, '%Y-%m')"), "2024-01"),
    "due": (of("max", "ts + interval '1 month'"), datetime(2024, 2, 29, 23, 30)),
    "paris": (of("last", "hour(timezone('UTC', ts) at time zone 'Europe/Paris')"), 0),
}
FEATURES = INTERPRETED | BY_DUCKDB
FAILING = [
    {"name": "last_word", **of("last", "word")},
    {"name": "number", "expression": "cast(last_word as integer)"},
    {"name": "or_else", "expression": "coalesce(number, -1)"},
]


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    set_profile(project, settings={"integer_division": True})
    project.source("events", COLUMNS, ROWS)
    project.model("typed", TYPED, KEYS)
    features = [{"name": name, **feature} for name, (feature, _) in FEATURES.items()]
    project.model("history", history_of("ref('typed')"), {**KEYS, "features": features})
    project.model("plain", latest_of("ref('typed')", columns=["tally", "took"]))
    project.source("codes", COLUMNS, [(1, T, 901, "7", None)])
    for name, features in {"failing": FAILING, "halved": [{"name": "half", **of("last", "n / 2")}]}.items():
        project.model(name, history_of("source('raw', 'codes')"), {**KEYS, "features": features})
    for name in ("history", "failing", "halved"):
        project.model(f"{name}_latest", latest_of(f"ref('{name}')"))
    project.dbt("run")
    return project


def test_a_build_and_updates_give_the_same_values(built):
    engine = serve(built)
    expected = {
        "history": {name: value for name, (_, value) in FEATURES.items()},
        "typed": {"tally": {"b": 30}, "took": 30 * MINUTE},
    }
    assert {entity: engine.get_online_features(entity, k=1) for entity in expected} == expected
    rows = [dict(zip(COLUMNS, row, strict=True)) | {"k": 2} for row in ROWS]
    rows = [row | {"took": row["n"] * MINUTE, "tally": {row["word"]: row["n"]}} for row in rows]
    assert engine.update_many(rows, source="typed")[-1] == expected


def test_verify_agrees(built):
    assert verify(built.path).differences == []


def test_the_list_says_what_is_left_to_duckdb(built):
    slow = {each.name for each in list_features(built.path) if each.by_duckdb and each.table == "history"}
    assert slow == set(BY_DUCKDB)
    lines = subprocess.check_output([*COMMAND, "list"], cwd=built.path, text=True).splitlines()
    marked = {line.split()[0] for line in lines if "(by DuckDB)" in line}
    assert marked & FEATURES.keys() == slow


def test_what_reads_a_failed_expression_is_null_too(built):
    engine = serve(built)
    assert engine.get_online_features("failing", k=1) == {"last_word": "7", "number": 7, "or_else": 7}
    answer = engine.update({"k": 1, "ts": T + MINUTE, "n": 1, "word": "seven"}, source="codes")
    assert answer["failing"] == {"last_word": "seven", "number": None, "or_else": None}


def test_the_profiles_integer_division_holds_even_through_a_connection(built):
    with duckdb.connect(built.warehouse.path) as connection:
        lent = FeatureEngine.from_dbt(built.path, offline_path=None, connection=connection)
    for engine in (serve(built), lent):
        assert engine.get_online_features("halved", k=1) == {"half": 450}
        assert engine.update({"k": 2, "ts": T, "n": 901, "word": "7"}, source="codes")["halved"] == {
            "half": 450
        }
