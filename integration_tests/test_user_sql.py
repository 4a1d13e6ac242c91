"""What a user's names and SQL may be, and what that SQL sees."""

from datetime import date, datetime
from decimal import Decimal
from math import nan

import pytest

T = datetime(2024, 1, 1, 23, 30)
KEYS = {"entity_column": "k", "timestamp_column": "ts"}
COLUMNS = {
    "k": "int",
    "ts": "timestamptz",
    "seen": "timestamptz",
    "day": "date",
    "big": "int",
    "cents": "decimal",
    "x": "float",
    "word": "text",
}
ROW = (1, T, T, date(2024, 1, 1), 2**62, Decimal("0.10"), nan, "it's\n  here")


def count(where):
    return {"aggregation": "count", "where": where}


def last(column):
    return {"aggregation": "last", "column": column}


# Each feature, and its value at the one event.
FEATURES = {
    "utc_hour": (last("extract(hour from ts)"), 23),
    "utc_date": (last("cast(ts as date)"), date(2024, 1, 1)),
    "against_zoned": (count("ts = seen"), 1),
    "zoned_hour": (last("extract(hour from seen)"), 23),
    "against_literal": (count("ts + interval '30' minute = timestamp '2024-01-02 00:00:00'"), 1),
    "keyword_column": (last("extract(day from day)"), 1),
    "nan_compared": (count("x > 0"), 0),
    "nan_is_null": (count("x is null"), 1),
    "nan_computed": (last("cast('nan' as double precision) + k"), None),
    "literal_lines": (count("word = 'it''s\n  here'"), 1),
    "commented": (count("k = 1 -- isn't prize"), 1),
    "braces": (last("'{} {0}' || word"), "{} {0}it's\n  here"),
    "either": (count("k = 2 or k = 1"), 1),
    "top": ({"aggregation": "max", "column": "big"}, 2**62),
    "squared": ({"expression": "top * top"}, 2.0**124),
    "price": (last("cents"), Decimal("0.10")),
    "tripled": ({"expression": "price * 3"}, 0.1 * 3),
    "text_of": (last("word"), "it's\n  here"),
    "length_of": ({"expression": "length(text_of)"}, 11),
    "chained": ({"expression": "(length_of + later) / 8"}, 1.5),
    "later": ({"aggregation": "count"}, 1),
    "not_a_number": ({"expression": "later * cast('nan' as double precision)"}, None),
    "upper_case": (last("upper('é' || word)"), "ÉIT'S\n  HERE"),
    "century": ({"aggregation": "count", "window": "36500d"}, 1),
}
SPARK_SPELLINGS = {
    '"': "`",
    "''": r"\'",
    " precision": "",
    "timestamp '": "timestamp_ntz '",
}
QUOTED = {
    "entity_column": ['"User Id"', '"group"'],
    "timestamp_column": '"When"',
    "event_id_column": '"order"',
    "features": [
        {"name": '"Total Spent"', "aggregation": "sum", "column": '"Unit Price"', "window": ["1h"]},
        {"name": '"select"', "expression": '"Total Spent_1h" * 2'},
    ],
}


def in_dialect(project, value):
    """`value` with Spark's spelling of names, types and quotes in text."""
    if project.warehouse.profile()["type"] != "spark":
        return value
    if isinstance(value, dict):
        return {key: in_dialect(project, item) for key, item in value.items()}
    if isinstance(value, list):
        return [in_dialect(project, item) for item in value]
    for common, own in SPARK_SPELLINGS.items():
        value = value.replace(common, own)
    return value


def call(macro, arguments):
    return f"{{{{ feature_store.{macro}({arguments}) }}}}"


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    project.source("events", COLUMNS, [ROW], KEYS)
    features = [{"name": name, **in_dialect(project, feature)} for name, (feature, _) in FEATURES.items()]
    project.model(
        "history", call("windowed_aggregate", "source('raw', 'events')"), {**KEYS, "features": features}
    )
    chosen = "{'table': ref('history'), 'columns': ['chained'], 'inclusive': true}"
    project.model("chosen", call("create_dataset", f"{{'table': source('raw', 'events')}}, [{chosen}]"))

    columns = {"User Id": "int", "group": "text", "When": "timestamp", "order": "int", "Unit Price": "int"}
    quoted = in_dialect(project, QUOTED)
    plain = {key: value for key, value in quoted.items() if key != "features"}
    project.source("odd", columns, [(1, "a", T, 1, 5)], plain)
    odd = "source('raw', 'odd')"
    project.model("quoted", call("windowed_aggregate", odd), quoted, materialized="feature_history")
    tables = [
        "{'table': ref('quoted'), 'prefix': 'my_', 'inclusive': true}",
        f"""{{'table': {odd}, 'columns': ['"Unit Price"'], 'inclusive': true}}""",
    ]
    project.model(
        "quoted_training",
        call("create_dataset", f"{{'table': {odd}}}, [{', '.join(in_dialect(project, tables))}]"),
    )
    project.model("quoted_latest", call("latest_timestamp", "{'table': ref('quoted')}"))
    project.dbt("run")
    project.load("odd", columns, [(1, "a", T, 1, 6)])
    project.dbt("run", "--select", "quoted+")
    return project


@pytest.mark.parametrize("name", FEATURES)
def test_feature(built, name):
    assert [row[name] for row in built.rows("history")] == [FEATURES[name][1]]


def test_an_expression_is_chosen_without_the_features_that_it_needs(built):
    assert [row["chained"] for row in built.query("select chained from chosen")] == [1.5]


def test_quoted_names(built):
    key = {"User Id": 1, "group": "a", "When": T}
    assert built.rows("quoted") == [{**key, "order": 1, "Total Spent_1h": 6, "select": 12}]
    assert built.rows("quoted_latest") == [{"Total Spent_1h": 6, "select": 12, **key}]
    assert built.rows("quoted_training") == [
        {"my_Total Spent_1h": 6, "my_select": 12, "Unit Price": 6, **key}
    ]


@pytest.mark.only("duckdb")
def test_text_orders_by_code_point_whatever_its_collation(project):
    collated = """
        select 1 as k, timestamp '2024-01-01' as ts, word collate nocase as word, null as untyped
        from (values ('a'), ('B'), ('A')) as words(word)"""
    project.model("collated", collated, materialized="view")
    features = [
        {"name": f"its_{name}", "aggregation": name, "column": "word"} for name in ("max", "nunique", "first")
    ]
    project.model("ordered", call("windowed_aggregate", "ref('collated')"), {**KEYS, "features": features})
    project.dbt("run")
    row = project.rows("ordered")[0]
    assert [row[feature["name"]] for feature in features] == ["a", 3, "A"]
