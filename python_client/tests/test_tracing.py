"""A traced filter gives what pandas gives on the real frame, or is not traced."""

import enum
import random
import uuid
from datetime import datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from dbt_feature_store.expressions import Expression, trace
from dbt_feature_store.values import FLOAT, INTEGER, UNKNOWN, read_column, to_list
from test_expressions_warehouse import by_rows

FRAME = pd.DataFrame(
    {
        "x": [np.nan, 0.0, 5.0, -2.5, 0.1, np.inf, 7.0, 200.5],
        "y": [1.0, 0.0, np.nan, 2.0, -0.0, np.inf, 7.0, -3.0],
        "i": [0, 1, 5, -7, 2, 3, 7, 100],
        "s": ["buy", None, "", "Buy now", " ß ", "a.b", "5", "sell"],
        "b": [True, False, True, True, False, False, True, False],
        "m": [Decimal(text) for text in ("0.10", "0", "5", "-2.50", "19.99", "3", "7", "1")],
        "t": pd.to_datetime([None, *(datetime(2024, 3, 8) + timedelta(hours=17 * n) for n in range(7))]),
        "u": pd.to_datetime([datetime(2024, 3, 10)] * 8),
        "odd {name}": range(8),
    }
)


def combined_in_place(g):
    mask = alias = g.x > 0
    mask &= g.i < 7
    return alias


ROW_WISE = [
    lambda g: g["s"] == "buy",
    lambda g: g.s != "buy",
    lambda g: g.x != 5,
    lambda g: ~(g.x > 5),
    lambda g: (g.x >= g.y) | g.b & (g.i <= 2),
    lambda g: g.b,
    lambda g: g.b == 1,
    lambda g: g.i == "5",
    lambda g: g.s != 5,
    lambda g: g["odd {name}"] > 3,
    lambda g: np.float64(2) * g.x > np.int8(1) + g.i,
    lambda g: g.x / g.y > 1,
    lambda g: (g.x / g.y).isna(),
    lambda g: g.i / (g.i - 5) >= 1,
    lambda g: g.i % 3 == 2,
    lambda g: g.x // -2 == 1,
    lambda g: (g.x % 2).notna(),
    lambda g: (1 - g.x).abs().between(1, 4, inclusive="left"),
    lambda g: -g.i * g.b < 0,
    lambda g: g.x.fillna(0).eq(0) | g.s.fillna("").eq(""),
    lambda g: g.s.isin({"buy", "sell", 5}),
    lambda g: ~g.x.isin([0, 5, 0.1]),
    lambda g: g.i.isin(np.array([5.0, 2.5])) | g.i.isin([]),
    lambda g: g.m == 0.1,
    lambda g: (g.m >= 0.1) & (g.m < 7),
    lambda g: g.s.str.upper() == " SS ",
    lambda g: g.s.str.lower().str.startswith("buy", na=False),
    lambda g: g.s.str.endswith("l", na=True),
    lambda g: g.s.str.contains("BUY|sell", case=False, na=False),
    lambda g: g.s.str.contains(".", regex=False, na=False),
    lambda g: g.s.str.strip().str.len() != 1,
    lambda g: g.s + "!" == "buy!",
    lambda g: g.t > "March 10, 2024",
    lambda g: g.t + timedelta(hours=3) <= pd.Timestamp("2024-03-09 13:00"),
    lambda g: g.t - g.u > pd.Timedelta("1D"),
    lambda g: (g.u - g.t).dt.total_seconds() > 3600,
    lambda g: (g.t.dt.day_of_week >= 5) & (g.t.dt.hour != 3),
    lambda g: g.t.dt.day_of_year.isin([69, 70]) | (g.t.dt.quarter != 1),
    combined_in_place,
]


class Side(enum.Enum):
    BUY = "buy"


def swallows_errors(g):
    try:
        return g.x > g.x.mean()
    except Exception:
        return g.x > 0


NOT_ROW_WISE = [
    lambda g: g.x > g.x.mean(),
    lambda g: g.x > len(g),
    lambda g: g.x > 1 and g.y > 1,
    lambda g: 0 < g.x < 5,
    lambda g: g.x > g.x.shift(),
    lambda g: g.x > g.x.iloc[0],
    lambda g: g.x > g.x[0],
    lambda g: g.size > 1,
    lambda g: g.index > 1,
    lambda g: g.x.isin(g.y),
    lambda g: g.x.isin([np.nan]),
    lambda g: g.x.isin([g.y]),
    lambda g: g.x > [1, 2],
    lambda g: g.i % g.i == 0,
    lambda g: g.s == Side.BUY,
    lambda g: g.m > Decimal(1),
    lambda g: g.s == f"{g.i}",
    lambda g: g.s.str.contains(r"\d"),
    lambda g: g.t > pd.Timestamp(1),
    lambda g: g[g.x > 1].y > 1,
    lambda g: np.cumsum(g.x) > 1,
    lambda g: g.b == pd.isna(g.x),
    lambda g: g.b == isinstance(g.x, pd.Series),
    lambda g: g.b == ("x" in g),
    lambda g: g.x > random.random(),
    lambda g: True,
    lambda g: g,
    lambda g: 1 / 0,
    swallows_errors,
]


def assert_agrees_with_pandas(function, frame=FRAME):
    expression = trace(function)
    columns = {name: read_column(frame[name]) for name in expression.columns}
    bound = expression.bind({name: column_type for name, (_, column_type) in columns.items()})
    expected = frame.index.isin(frame[function(frame)].index).tolist()
    assert by_rows(bound, {name: to_list(*column) for name, column in columns.items()}, 8) == expected
    assert bound.evaluate({name: array for name, (array, _) in columns.items()}, 8).to_pylist() == expected


@pytest.mark.parametrize("function", ROW_WISE)
def test_row_wise_filters(function):
    assert_agrees_with_pandas(function)


@pytest.mark.parametrize("function", NOT_ROW_WISE)
def test_other_filters_are_not_traced(function):
    assert trace(function) is None


FORMS = {
    "N": [
        "g.x",
        "g.y",
        "g.i",
        "(N + N)",
        "(N - 2)",
        "(0.1 * N)",
        "(N * N)",
        "(N / N)",
        "(N % -3)",
        "(N // 2)",
    ],
    "B": [
        "g.b",
        "(N > N)",
        "(N == N)",
        "(N != 5)",
        "(B & B)",
        "(B | B)",
        "(~B)",
        "N.isna()",
        "N.isin([0, 7])",
    ],
}


def random_filter(rng, family, depth):
    form = rng.choice([form for form in FORMS[family] if form.startswith("g.") == (depth <= 0)])
    return "".join(random_filter(rng, x, depth - rng.choice([1, 1, 2])) if x in FORMS else x for x in form)


NULLABLE = FRAME.astype({"x": "Float64", "y": "Float64", "i": "Int64", "b": "boolean", "s": "string"})
NULLABLE.loc[3, ["i", "b"]] = pd.NA


@pytest.mark.parametrize("frame", [FRAME, NULLABLE], ids=["NaN", "NA"])
def test_random_filters(frame):
    rng = random.Random(7)
    for _ in range(200):
        assert_agrees_with_pandas(eval(f"lambda g: {random_filter(rng, 'B', 4)}"), frame)


OWN_TYPES = NULLABLE.assign(
    plain=FRAME.x,
    single=FRAME.x.astype("float32"),
    small=FRAME.i.astype("int8"),
    ts=FRAME.t.dt.tz_localize("UTC").dt.tz_convert("America/New_York"),
    late=(FRAME.t + timedelta(days=7400)).dt.tz_localize("UTC").dt.tz_convert("America/New_York"),
    v=pd.Categorical(["low", "high", "mid", None] * 2, ["low", "mid", "high"], ordered=True),
    id=[uuid.UUID(int=n) for n in range(8)],
    wait=FRAME.t - FRAME.u,
)


@pytest.mark.parametrize(
    "function",
    [
        lambda g: g.i != 5,
        lambda g: ~(g.i > 1) | (g.plain != 5),
        lambda g: ~g.i.isin([5]),
        lambda g: ~(-g.i.abs() < -2),
        lambda g: ~g.s.str.startswith("b"),
        lambda g: ~g.s.str.contains("b", na=False),
        lambda g: g.s.str.len() != 3,
        lambda g: g.i.fillna(5) != 5,
        lambda g: g.ts.dt.hour >= 19,
        lambda g: g.late.dt.hour.isin([20, 13]),
        lambda g: (g.ts + timedelta(hours=3)).dt.day == 9,
        lambda g: g.ts > "2024-03-08 21:00",
        lambda g: g.ts >= pd.Timestamp("2024-03-09 02:00", tz="Asia/Tokyo"),
        lambda g: g.v >= "mid",
        lambda g: ~g.v.between("low", "mid"),
        lambda g: (g.v != "other") & ~g.v.isin(["low"]),
        lambda g: g.single == 0.1,
        lambda g: g.small > 2.5,
        lambda g: g.id == uuid.UUID(int=1),
        lambda g: g.id == str(uuid.UUID(int=1)),
        lambda g: g.wait.abs() > np.timedelta64(1, "D"),
    ],
)
def test_the_users_own_types(function):
    assert_agrees_with_pandas(function, OWN_TYPES)


@pytest.mark.parametrize(
    "function",
    [
        lambda g: g.small * 2 > 0,
        lambda g: g.single * 3 > 0.3,
        lambda g: g.m * 3 > 0.3,
        lambda g: g.v > "other",
        lambda g: g.v.fillna("low") < "mid",
        lambda g: g.ts > datetime(2024, 3, 9),
        lambda g: g.i != g.plain,
    ],
)
def test_what_is_left_to_pandas(function):
    types = {name: read_column(OWN_TYPES[name])[1] for name in OWN_TYPES}
    with pytest.raises(ValueError):
        trace(function).bind(types)


def test_text_is_the_same_for_the_same_filter_only():
    texts = [trace(function).text for function in ROW_WISE]
    assert len(set(texts)) == len(texts)
    assert trace(lambda g: g.s.isin(["b", "a"])).text == """coalesce("s" in ('a', 'b'), false)"""


def test_a_column_of_only_nulls_is_missing_as_in_pandas():
    assert by_rows(trace(lambda g: g.x + 1 != 5).bind({"x": UNKNOWN}), {}, 1) == [True]


def test_a_filter_guards_a_sql_value():
    value = Expression.when(trace(lambda g: g.x != 0), Expression.parse("7 // i"))
    assert by_rows(value.bind({"x": FLOAT, "i": INTEGER}), {"x": [0.0, None], "i": [0, 2]}, 2) == [None, 3]


def test_integers_are_not_masks():
    with pytest.raises(ValueError, match="expected a boolean"):
        trace(lambda g: g.i & g.i).bind({"i": INTEGER})
