"""Types that each warehouse treats in its own way, in SQL and after hydration."""

from datetime import datetime, timedelta

import pytest
from paths import serve
from shop import history_of, latest_of

T = datetime(2024, 3, 10, 2, 30)  # a time that New York's clocks skip
FAR = datetime(9999, 12, 31, 23, 59, 59, 999999)
KEYS = {"entity_column": "k", "timestamp_column": "ts"}
COLUMNS = {"k": "text", "ts": "timestamp", "i": "int", "x": "float"}
ROWS = [("a", T, 7, 2.0**24), ("a", T + timedelta(minutes=1), 2, 1.0), ("far", FAR, 1, 1.0)]
TYPED = """
    select k, ts, i, cast(i as smallint) as small, cast(x as real) as single, i > 5 as flag,
        9223372036854775800 + i as huge, cast(i as decimal(5, 2)) as cents
    from {{ source('raw', 'events') }}
"""


def over_an_hour(aggregation, column):
    return {"aggregation": aggregation, "column": column, "window": "1h"}


# Each feature, and its value at the second event.
FEATURES = {
    "sum_past_64_bits": (over_an_hour("sum", "huge"), 2**64 - 7),
    "sum_past_single_precision": (over_an_hour("sum", "single"), 2**24 + 1),
    "sum_of_smallints": ({"aggregation": "sum", "column": "small"}, 9),
    "any_flag": (over_an_hour("max", "flag"), True),
    "every_flag": ({"aggregation": "min", "column": "flag"}, False),
    "most": ({"aggregation": "max", "column": "i"}, 7),
    "least_cents": (over_an_hour("min", "cents"), 2),
    "fewest": (over_an_hour("min", "small"), 2),
    "ratio": ({"expression": "most / fewest"}, 3.5),
    "began": (over_an_hour("first", "ts"), T),
    "began_in": ({"expression": "extract(hour from began)"}, 2),
    "halves": ({"aggregation": "sum", "column": "i / 2"}, 4.5),
}


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    project.source("events", COLUMNS, ROWS)
    project.model("typed", TYPED)
    features = [{"name": name, **feature} for name, (feature, _) in FEATURES.items()]
    project.model("history", history_of("ref('typed')"), {**KEYS, "features": features})
    project.model("latest", latest_of("ref('history')"))
    project.dbt("run")
    return project


def test_sql_and_python_give_the_same_values(built):
    expected = {name: value for name, (_, value) in FEATURES.items()}
    if built.warehouse.profile()["type"] == "postgres":
        expected["halves"] = 4  # a user's own integer division is the warehouse's
    [stored] = [row for row in built.rows("history") if row["ts"] == ROWS[1][1]]
    for row in (stored, *built.rows("latest"), serve(built).get_online_features("history", k="a")):
        assert {name: row[name] for name in expected} == expected


def test_update_divides_as_the_warehouse_does(built):
    [stored] = [row for row in built.rows("history") if row["ts"] == T]
    row = {**built.rows("typed")[0], "k": "new", "ts": T, "i": 7}
    assert serve(built).update(row)["history"]["halves"] == stored["halves"]


def test_times_keep_every_microsecond(built):
    assert sorted(row["ts"] for row in built.rows("history")) == [row[1] for row in ROWS]
