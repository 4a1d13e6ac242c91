"""A label's key converts to the feature table's type, and only without loss."""

from datetime import date, datetime
from decimal import Decimal
from math import nan

import pytest
from scenarios import jinja

KEYS = {"entity_column": "k", "timestamp_column": "ts"}
BEFORE, AFTER = datetime(2024, 1, 1), datetime(2024, 1, 2)
BIG = 2**53

# A table's key type, and each key's value.
TABLES = {
    "text": {"007": 10, "7": 5, "guest": 1, "7.0": 2, "2024-01-01": 3},
    "int": {7: 5, 70: 6, BIG: 8, BIG + 1: 9},
    "decimal": {Decimal("1.50"): 4, Decimal("70.00"): 6},
    "date": {date(2024, 1, 1): 3},
}
# The table, the labels' key type, and the value that each label key finds.
CASES = {
    ("text", "int"): {7: 5, 8: None},
    ("text", "float"): {7.0: 5},
    ("text", "date"): {date(2024, 1, 1): 3},
    ("int", "text"): {"7": 5, "007": None, "guest": None, "7.0": None, str(BIG + 1): 9},
    ("int", "float"): {7.0: 5, 70.0: 6, 7.4: None, float(BIG): None},
    ("int", "decimal"): {Decimal("70.00"): 6, Decimal("6.90"): None},
    ("decimal", "text"): {"1.5": 4, "1.500": 4, "70": 6, "7": None},
    ("date", "timestamp"): {datetime(2024, 1, 1): 3, datetime(2024, 1, 1, 9): None},
}
JOINED = """
    with plain as (
        select *, {{ feature_store.next_timestamp('k', 'ts') }} as next_ts from {{ source('raw', 'by_text') }}
    )
    select labels.k, plain.v
    from {{ source('raw', 'text_int') }} as labels
    left join plain
        on {{ feature_store.label_feature_join('labels.k', 'labels.ts', 'plain.k', 'plain.ts', 'next_ts') }}
"""


def training(labels, table):
    features = f"[dict(table=source('raw', 'by_{table}'), columns=['v']), dict(table=ref('{table}_history'))]"
    return jinja(f"feature_store.create_dataset(dict(table={labels}, **{KEYS}), {features})")


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    meta = KEYS | {"features": [{"name": "total", "aggregation": "sum", "column": "v"}]}
    for kind, values in TABLES.items():
        rows = [(key, BEFORE, value) for key, value in values.items()]
        project.source(f"by_{kind}", {"k": kind, "ts": "timestamp", "v": "int"}, rows, KEYS)
        history = jinja(f"feature_store.windowed_aggregate(source('raw', 'by_{kind}'))")
        project.model(f"{kind}_history", history, meta)
    for (table, kind), found in CASES.items():
        name = f"{table}_{kind}"
        project.source(name, {"k": kind, "ts": "timestamp"}, [(key, AFTER) for key in found])
        tests = ["feature_store.equals_brute_force"] if name == "text_int" else []
        project.model(f"{name}_training", training(f"source('raw', '{name}')", table), tests=tests)
    project.source("floats", {"k": "float", "ts": "timestamp"}, [(7.0, AFTER), (nan, AFTER)])
    project.model(
        "from_cte", "with mine as (select * from {{ source('raw', 'floats') }}) " + training("'mine'", "text")
    )
    project.dbt("build")
    return project


@pytest.mark.parametrize(("table", "kind"), CASES)
def test_a_key_that_does_not_convert_has_no_rows(built, table, kind):
    found = {row["k"]: (row["v"], row["total"]) for row in built.rows(f"{table}_{kind}_training")}
    assert found == {key: (value, value or 0) for key, value in CASES[table, kind].items()}


def test_labels_in_a_cte_convert_and_nan_is_null(built):
    assert {(row["v"], row["total"]) for row in built.rows("from_cte")} == {(5, 5), (None, None)}


@pytest.mark.only("duckdb", "spark")
def test_label_feature_join_converts(built):
    built.model("joined", JOINED)
    built.dbt("run", "--select", "joined")
    assert sorted(tuple(row.values()) for row in built.rows("joined")) == [(7, 5), (8, None)]
