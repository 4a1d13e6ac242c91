"""Expressions apart from any warehouse: names, refusals, limits and types learned from data."""

import re
import subprocess
import sys
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from dbt_feature_store import values as v
from dbt_feature_store.expressions import Expression, identifier, resolve_name
from dbt_feature_store.expressions.functions import FUNCTIONS
from expression_samples import COLUMNS
from test_expressions_warehouse import ERROR, by_rows, listed_expressions


def run(expression, **columns):
    """The values for columns whose types are learned, after checking that rows and columns agree."""
    if isinstance(expression, str):
        expression = Expression.parse(expression)
    types = {
        name: v.type_of(next((x for x in values if x is not None), None)) for name, values in columns.items()
    }
    bound, length = expression.bind(types), len(next(iter(columns.values())))
    rows = by_rows(bound, columns, length)
    array = bound.evaluate({name: v.to_array(columns[name], types[name]) for name in columns}, length)
    assert v.to_list(array, bound.type) == rows
    return rows


@pytest.mark.parametrize(
    ("sql", "dialect", "advice"),
    [
        ("t > current_date", "postgres", "timestamp column"),
        ("e.x", "postgres", "without a table"),
        ("unit price", "duckdb", "quote a name"),
        ("unit price", "spark", "quote a name"),
        ("my_macro(x)", "duckdb", "as a column of the model"),
        ("my_macro(x)", "postgres", "as a column of the model"),
        ("hour(t)", "postgres", "postgres has no hour"),
        ("abs(x, y)", "postgres", "2 arguments"),
        ("round(x, y)", "spark", "literal number of places"),
        ("t + interval '1 month'", "postgres", "use one of"),
        ("date_trunc('decade', t)", "postgres", "use one of"),
        ("cast(t as timestamptz)", "postgres", "use timestamp"),
        ("cast(s as json)", "postgres", "does not cast"),
        ("date '2024-02-30'", "postgres", "cannot be converted"),
        ("unix_timestamp(t)", "spark", "timestampdiff"),
        ("s = 'it''s'", "spark", "write a quote"),
        (r"s = '\d'", "spark", "the character itself"),
        ("a = not b", "postgres", "add parentheses"),
        ("x >", "duckdb", "not valid duckdb SQL"),
        ("s = 'open", "duckdb", "not valid duckdb SQL"),
        ("x; select y", "duckdb", "exactly one"),
        ("", "postgres", "exactly one"),
        ("x from y", "duckdb", "exactly one"),
        ("x, y", "duckdb", "exactly one"),
        ("x union select y", "duckdb", "exactly one"),
        pytest.param("x" + " " * 10_000, "duckdb", "10,000 characters", id="long"),
        pytest.param("(" * 2000 + "x" + ")" * 2000, "postgres", "too deeply", id="parentheses"),
        pytest.param("x" + "+x" * 65, "postgres", "too deeply", id="sum"),
        pytest.param("nullif(" * 20 + "x" + ", 1)" * 20, "postgres", "too deeply", id="doubling"),
    ],
)
def test_refusals_name_the_expression_and_a_mend(sql, dialect, advice):
    with pytest.raises(ValueError, match=advice) as error:
        Expression.parse(sql, dialect)
    assert sql[:50] in str(error.value)


@pytest.mark.parametrize(
    ("sql", "advice"),
    [
        ("s > i", "text column 's' and the integer column 'i'"),
        ("s + 1", "expected a number"),
        ("i = 'many'", "'many' cannot be converted"),
        ("i = '1.5'", "cannot be converted"),
        ("t > '2024-01-01 10:00:00+02'", "in UTC"),
        ("s and i > 1", "expected a condition"),
        ("z", "no column 'z'"),
    ],
)
def test_type_errors(sql, advice):
    with pytest.raises(ValueError, match=advice):
        Expression.parse(sql, "postgres").bind({"s": v.TEXT, "i": v.INTEGER, "t": v.TIMESTAMP})


@pytest.mark.parametrize("sql", ["s < 'b'", "s between 'a' and 'b'", "least(s, 'b')"])
def test_postgres_orders_text_only_by_an_explicit_collation(sql):
    with pytest.raises(ValueError, match='collate "C"'):
        Expression.parse(sql, "postgres").bind({"s": v.TEXT})


def test_spark_refuses_a_choice_between_text_and_another_type():
    with pytest.raises(ValueError, match="cast the text"):
        Expression.parse("coalesce(t, '2024-01-01')", "spark").bind({"t": v.TIMESTAMP})


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "spark"])
@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("lead(x) over (order by t)", "own row"),
        ("x > avg(x)", "own row"),
        ("x in (select 1)", "own row"),
        ("x > (select 1)", "own row"),
        ("t > now() - interval '1 day'", "when it is computed"),
        ("t > current_timestamp", "when it is computed"),
        ("t > CURRENT_DATE", "when it is computed"),
        ("random() < 0.5", "chance"),
    ],
)
def test_sql_reads_its_own_row_alone(sql, reason, dialect):
    with pytest.raises(ValueError, match=reason):
        Expression.parse(sql, dialect)


def test_spark_does_not_guess_that_text_is_no_time():
    bound = Expression.parse("try_cast(s as date)", "spark").bind({"s": v.TEXT})
    assert by_rows(bound, {"s": ["x", "2024-02-30", "2024-03-10 noon"]}, 3) == [None, None, ERROR]


LEVEL = v.ColumnType(v.Kind.TEXT, labels=("low", "mid", "high"))


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("v >= 'mid'", [False, True, True, None]),
        ("'mid' > v", [True, False, False, None]),
        ("v between 'low' and 'mid'", [True, False, True, None]),
        ("v in ('low', 'other')", [True, False, False, None]),
        ("coalesce(v, 'none') = 'none'", [False, False, False, True]),
        ("regexp_matches(v, 'i')", [False, True, True, None]),
    ],
)
def test_labels_compare_in_their_own_order(sql, expected):
    bound, values = Expression.parse(sql).bind({"v": LEVEL}), ["low", "high", "mid", None]
    assert (
        by_rows(bound, {"v": values}, 4) == bound.evaluate({"v": pa.array(values)}, 4).to_pylist() == expected
    )


@pytest.mark.parametrize(
    "sql",
    ["v > 'other'", "v > s", "greatest(v, 'mid')", "coalesce(v, 'low') < 'mid'", "v > 'mid' and sin(1) > 0"],
)
def test_sql_that_would_lose_the_order_of_labels_is_refused(sql):
    with pytest.raises(ValueError, match="has the order"):
        Expression.parse(sql).bind({"v": LEVEL, "s": v.TEXT})


def test_a_filtered_column_keeps_its_labels():
    value = Expression.when(Expression.parse("v <> 'low'"), Expression.column("v"))
    assert value.bind({"v": LEVEL}).type == LEVEL


def test_sql_sees_utc_whatever_the_zone():
    zoned = v.ColumnType(v.Kind.TIMESTAMP, zone="America/New_York")
    for sql in ("hour(t)", "strftime(t, '%H')::int"):
        assert Expression.parse(sql).bind({"t": zoned}).of_row({"t": datetime(2024, 1, 1, 2)}) == 2


def test_long_expressions():
    x = [3, 700, 5000, None]
    assert run(" or ".join(f"x={n}" for n in range(1000)), x=x) == [True, True, False, None]
    assert run(f"x in ({','.join(map(str, range(2000)))})", x=x) == [True, True, False, None]
    assert run(f"case x {' '.join(f'when {n} then {-n}' for n in range(500))} end", x=x) == [
        -3,
        None,
        None,
        None,
    ]
    assert run("coalesce(" + "x*x," * 2000 + "1)", x=x) == [9, 490_000, 25_000_000, 1]


@pytest.mark.parametrize("type_name", ["integer32", "float32", "decimal(9,2)"])
def test_the_deepest_expression_runs(type_name):
    bound = Expression.parse("x" + "+x" * 64).bind({"x": v.ColumnType.parse(type_name)})
    assert by_rows(bound, {"x": [v.converter(bound.type)(1)]}, 1) == [65]


def test_names_follow_the_rules_of_case():
    expression = Expression.parse('"Unit Price" * QTY + qty')
    assert expression.columns == ("Unit Price", "QTY", "qty")
    resolved = expression.resolve(["unit price", "Qty"])
    assert (resolved.columns, resolved.text) == (("unit price", "Qty"), expression.text)
    assert Expression.parse('Qty + "Qty"', "postgres").resolve(["Qty", "qty"]).columns == ("qty", "Qty")
    assert (identifier('"a ""b"""', "duckdb"), identifier("`a b`", "spark")) == ('a "b"', "a b")
    assert resolve_name("`QTY`", ["qty"], "spark") == "qty"
    for missing in (Expression.parse('"Qty"', "postgres"), Expression.column("Qty")):
        with pytest.raises(ValueError, match="no column 'Qty'"):
            missing.resolve(["qty"])


def test_a_filtered_column_takes_two_python_calls():
    bound = Expression.when(Expression.parse("kind = 'purchase'"), Expression.column("price")).bind(
        {"kind": v.TEXT, "price": v.FLOAT}
    )
    events = []
    sys.setprofile(lambda frame, event, arg: events.append(event))
    value = bound.of_row({"kind": "purchase", "price": 2.5})
    sys.setprofile(None)
    assert (value, events.count("call")) == (2.5, 2)


def test_a_value_is_evaluated_only_where_its_condition_holds():
    value = Expression.parse("cast(s as int) // n")
    columns = {"s": ["8", "x", "8", None], "n": [2, 0, 0, None]}
    assert run(Expression.when(Expression.parse("n <> 0"), value), **columns) == [4, None, None, None]
    assert run(Expression.when(Expression.parse("n <> 0"), None), **columns) == [1, None, None, None]
    assert by_rows(value.bind({"s": v.TEXT, "n": v.INTEGER}), columns, 4) == [4, ERROR, ERROR, None]


def test_learned_types_have_no_limits():
    assert run("x * x + 1", x=[2**40, 3]) == [2**80 + 1, 10]
    assert run("coalesce(x, y) in (1, 2) or x > y", x=[2**70, None], y=[1, 2]) == [True, True]
    assert run("coalesce(m * 1.5, 0.125)", m=[Decimal("0.1"), None]) == [Decimal("0.15"), Decimal("0.125")]


def test_text_columns_compare_with_timestamps():
    assert run("s < t", s=["2024-01-01", "2024-01-01T12:00:00Z"], t=[datetime(2024, 1, 1, 6)] * 2) == [
        True,
        False,
    ]


def test_large_and_small_text_mix():
    bound = Expression.parse("case when a = b then 'same' else coalesce(a, b) end").bind(
        {"a": v.TEXT, "b": v.TEXT}
    )
    columns = {"a": pa.array(["x", None], pa.large_string()), "b": pa.array(["x", "y"])}
    assert bound.evaluate(columns, 2).to_pylist() == ["same", "y"]


def test_an_unknown_column_is_like_a_typed_one_that_is_null():
    types = {name: v.ColumnType.from_sql(kind, "duckdb") for name, (kind, _) in COLUMNS.items()}
    row = {name: [v.converter(types[name])(values[3])] for name, (_, values) in COLUMNS.items()}
    for sql in listed_expressions("duckdb"):
        expression = Expression.parse(sql)
        for name in expression.columns[:1]:
            columns = {**row, name: [None]}
            unknown = expression.bind({**types, name: v.UNKNOWN})
            expected = by_rows(expression.bind(types), columns, 1)
            if "r" not in expression.columns:  # a real also rounds what it meets
                assert by_rows(unknown, columns, 1) == expected, sql
            empty = {c: v.to_array([], types[c]) for c in expression.columns}
            assert len(expression.bind(types).evaluate(empty, 0)) == 0


def test_every_function_is_documented():
    page = (Path(__file__).parents[2] / "docs/sql-in-python.md").read_text()
    names = [name for name in FUNCTIONS if name.isidentifier() and name.islower()]
    assert [name for name in names if not re.search(rf"`{name}\b", page)] == []


def test_importing_needs_no_slow_library():
    slow = {"pandas", "duckdb", "sqlglot"}
    code = f"import sys, dbt_feature_store.expressions; assert not {slow} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
