"""A feature's input keeps its own order and type, or the feature is refused."""

from datetime import datetime, timedelta
from decimal import Decimal

import pytest
from scenarios import jinja

KEYS = {"entity_column": "k", "timestamp_column": "ts"}
COLUMNS = {
    "k": "int",
    "ts": "timestamp",
    "n": "int",
    "word": "text",
    "price": "decimal",
    "seen": "timestamptz",
}
ROWS = [
    (1, datetime(2024, 1, 1), 10, "low", Decimal("1000000.10"), datetime(2024, 1, 1)),
    (1, datetime(2024, 1, 2), 30, "high", Decimal("-1000000.00"), datetime(2024, 1, 2)),
]
ENUM = "enum ('low', 'mid', 'high')"
TYPED = {
    "duckdb": f"""n * interval 1 minute as took, [n] as items, encode(word) as bytes, {{'n': n}} as record,
        map([word], [n]) as mapping, cast(word as {ENUM}) as grade""",
    "postgres": """n * interval '1 minute' as took, array[n] as items, cast(word as bytea) as bytes,
        to_jsonb(n) as record, to_jsonb(word) as mapping, cast(word as {{ target.schema }}.grade) as grade""",
    "spark": """make_dt_interval(0, 0, n) as took, array(n) as items, cast(word as binary) as bytes,
        struct(n) as record, map(word, n) as mapping, word as grade""",
}


def of(aggregation, column, **more):
    return {"aggregation": aggregation, "column": column, **more}


REFUSED = {
    "nunique_of_lists": of("nunique", "items"),
    "mode_of_structs": of("mode", "record"),
    "min_of_maps": of("min", "mapping"),
    "max_of_blobs": of("max", "bytes", window="1h"),
    "sum_of_text": of("sum", "word"),
    "mean_of_digits": of("mean", "cast(n as varchar(9))"),
    "std_of_text": of("std", "word"),
    "std_of_intervals": of("std", "took"),
    "mean_of_times": of("mean", "ts"),
}
BY_ENUM_ORDER = {
    **{f"{name}_of_enums": of(name, "grade") for name in ("min", "max", "mode", "first", "last")},
    "max_through_coalesce": of("max", "coalesce(grade, 'low')"),
    "enum_on_the_left": of("sum", "n", where="grade >= 'mid'"),
    "enum_on_the_right": of("sum", "n", where="'mid' <= grade"),
    "enum_between": of("sum", "case when grade between 'mid' and 'high' then 1 end"),
}
MINUTE = timedelta(minutes=1)
# Each feature, and its value at the second event.
ACCEPTED = {
    "longest": (of("max", "took"), 30 * MINUTE),
    "grades": (of("nunique", "grade"), 2),
    "alphabetical": (of("max", "cast(grade as varchar(9))"), "low"),
    "equal": (of("sum", "n", where="grade = 'high' and n > 0"), 30),
    "listed": (of("sum", "n", where="'low' <> grade and grade in ('high') and n > 0"), 30),
    "ranked": (of("max", "case grade when 'low' then 1 when 'high' then 3 end"), 3),
    "last_items": (of("last", "items"), [30]),
}
SUMMED = {
    "total": (of("sum", "took"), 40 * MINUTE),
    "total_2d": (of("sum", "took", window="2d"), 40 * MINUTE),
    "nothing": (of("sum", "took", where="n < 0"), 0 * MINUTE),
    "usual": (of("mean", "took"), 20 * MINUTE),
    "usual_2d": (of("mean", "took", window="2d"), 20 * MINUTE),
    "over_usual": ({"expression": "total > usual"}, True),
    "mean_price": (of("mean", "price"), 0.05),
}


def add_history(project, name, features, parent="typed", **options):
    meta = KEYS | {"features": [{"name": name, **feature} for name, feature in features.items()]}
    project.model(name, jinja(f"feature_store.windowed_aggregate(ref('{parent}'))"), meta, **options)


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    warehouse = project.warehouse.profile()["type"]
    if warehouse == "postgres":
        project.query(f"create type grade as {ENUM}")
    project.source("events", COLUMNS, ROWS)
    project.source("labels", {"k": "int", "ts": "timestamp"}, [(1, datetime(2024, 1, 2, 12))], KEYS)
    typed = f"select *, {TYPED[warehouse]} from {{{{ source('raw', 'events') }}}}"
    project.model("typed", typed)
    project.model("passed", typed, materialized="ephemeral")
    for name, feature in (REFUSED | ({} if warehouse == "spark" else BY_ENUM_ORDER)).items():
        add_history(project, name, {"fine": of("sum", "n"), "wrong": feature})
    add_history(project, "passed_lists", {"wrong": REFUSED["nunique_of_lists"]}, "passed")
    add_history(project, "passed_enums", {"wrong": BY_ENUM_ORDER["enum_on_the_left"]}, "passed")
    add_history(project, "passed_zones", {"hour_seen": of("max", "extract(hour from seen)")}, "passed")
    texts = "with mine as (select 1 as k, cast('2024-01-01 00:00:00+02:00' as varchar(30)) as ts, 1 as v)"
    project.model(
        "text_times",
        texts + jinja(f"feature_store.latest_timestamp(dict(table='mine', columns=['v'], **{KEYS}))"),
    )
    add_history(project, "passed_fine", {"longest": ACCEPTED["longest"][0]}, "passed")

    for name, features in {"accepted": ACCEPTED, "summed": SUMMED}.items():
        tests, table = ["feature_store.equals_brute_force"], f"dict(table=ref('{name}'))"
        add_history(project, name, {name: feature for name, (feature, _) in features.items()})
        training = f"feature_store.create_dataset(dict(table=source('raw', 'labels')), [{table}])"
        project.model(f"{name}_training", jinja(training), tests=tests)
    project.model("summed_latest", jinja("feature_store.latest_timestamp(dict(table=ref('summed')))"))
    project.nodes = project.dbt("build", check=False).nodes
    return project


def assert_values(built, features, *tables):
    for table in tables:
        assert built.nodes[table].status == "success", built.nodes[table].message
        row = max(built.rows(table), key=lambda row: row["ts"])
        assert {name: row[name] for name in features} == {
            name: value for name, (_, value) in features.items()
        }


@pytest.mark.parametrize("name", REFUSED)
def test_a_type_that_python_could_not_serve_is_a_compile_error(built, name):
    assert built.nodes[name].message.startswith("Compilation Error")
    assert f"{name}.wrong: {REFUSED[name]['aggregation']} cannot take" in built.nodes[name].message


@pytest.mark.only("duckdb", "postgres")
@pytest.mark.parametrize("name", [*BY_ENUM_ORDER, "passed_enums"])
def test_an_enums_order_is_never_taken_for_the_alphabets(built, name):
    assert f"{name}.wrong: 'grade' is an enum" in built.nodes[name].message


def test_an_ephemeral_parent_is_checked_as_the_query_runs(built):
    assert "passed_lists.wrong: nunique cannot take" in built.nodes["passed_lists"].message
    assert_values(built, {"longest": ACCEPTED["longest"]}, "passed_fine")


def test_an_ephemeral_parents_zoned_column_is_utc_or_refused(built):
    if built.warehouse.profile()["type"] == "duckdb":
        assert [row["hour_seen"] for row in built.rows("passed_zones")] == [0, 0]
    else:
        assert "has a time zone" in built.nodes["passed_zones"].message


def test_a_ctes_timestamp_cannot_be_text(built):
    assert built.nodes["text_times"].status == "error"


def test_what_needs_no_unknown_order_builds(built):
    assert_values(built, ACCEPTED, "accepted", "accepted_training")


@pytest.mark.only("duckdb", "postgres")
def test_intervals_and_decimals_add_up(built):
    assert_values(built, SUMMED, "summed", "summed_training", "summed_latest")
    tests = [result for name, result in built.nodes.items() if "equals_brute_force" in name]
    assert [(result.status, result.message) for result in tests] == [("pass", None)] * 2


@pytest.mark.only("spark")
def test_spark_refuses_to_add_intervals(built):
    assert "summed.total: sum cannot take" in built.nodes["summed"].message
