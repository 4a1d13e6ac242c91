"""SQL that DuckDB itself evaluates. `test_expressions_warehouse` compares its values on plain columns."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest
from dbt_feature_store import values as v
from dbt_feature_store.expressions import Expression, trace
from test_expressions import run
from test_expressions_warehouse import by_rows

TABLE = """
    create table t as select * replace (level::enum('low', 'mid', 'high') as level) from (values
        (901, 0.0::double, 'B', [2, null, 1], {'a': 1, 'b': 'x'}, map {'a': 1, 'A': 2}, '{"k": "v"}'::json,
            'high', 'ab'::blob, timestamp '2024-01-01 02:00', map {1: [2]}),
        (7, 2.0, 'b', [], {'a': null, 'b': 'y'}, map {'z': 3}, '[]', 'low', '', null, map {}),
        (null, null, null, null, null, null, null, null, null, null, null)
    ) as q(id, x, s, items, pair, counts, payload, level, data, ts, nested)
"""


def assert_as_duckdb(sql, settings=frozendict()):
    with duckdb.connect() as connection:
        for name, value in {"timezone": "UTC", **settings}.items():
            connection.execute(f"set {name} = '{value}'")
        connection.execute(TABLE)
        expected = [v.plain(value) for (value,) in connection.execute(f"select {sql} from t").fetchall()]
        described = connection.execute("describe t").fetchall()
        table = connection.table("t").to_arrow_table()
    types = {name: v.ColumnType.from_sql(type_name, "duckdb") for name, type_name, *_ in described}
    columns = {name: v.to_list(table[name].combine_chunks(), types[name]) for name in types}
    bound = Expression.parse(sql, "duckdb", settings).resolve(types).bind(types)
    assert by_rows(bound, columns, 3) == expected
    arrays = {name: v.to_array(columns[name], types[name]) for name in types}
    assert v.to_list(bound.evaluate(arrays, 3), bound.type) == expected
    return bound


@pytest.mark.parametrize(
    "sql",
    [
        "len(ITEMS) + length(items)",
        "items[1] * 2",
        "items = [2, null, 1]",
        "coalesce(items, [0])",
        "pair.a + id",
        "counts['A']",
        "cardinality(counts)",
        "map_keys(nested)",
        "payload ->> 'k'",
        "payload -> 'k'",
        "level >= 'mid'",
        "level >= 'mid'::enum('low', 'mid', 'high')",
        "level > level or enum_code(level) = 2",
        "coalesce(level, 'none')",
        "octet_length(data)",
    ],
)
def test_columns_of_any_type(sql):
    assert assert_as_duckdb(sql).is_by_duckdb


@pytest.mark.parametrize(
    "sql", ["counts", "items is null", "case when id > 7 then counts end", "level = 'low'"]
)
def test_passing_such_columns_on_needs_no_duckdb(sql):
    assert not assert_as_duckdb(sql).is_by_duckdb


@pytest.mark.parametrize(
    ("sql", "settings"),
    [
        ("id / 2", {"integer_division": True}),
        ("try(id / x)", {"ieee_floating_point_ops": "false"}),
        ("s = 'b'", {"default_collation": "nocase"}),
        ("list_sort(items)", {"default_null_order": "nulls_first"}),
        ("list_sort(items)", {"default_order": "desc"}),
        ("hour(ts at time zone 'UTC')", {"TimeZone": "Asia/Tokyo"}),
    ],
)
def test_settings_that_change_the_meaning(sql, settings):
    assert assert_as_duckdb(sql, settings).is_by_duckdb


def test_other_settings_leave_the_interpreter_at_work():
    assert not assert_as_duckdb("id + 2", {"integer_division": True}).is_by_duckdb
    assert not assert_as_duckdb("id / 2", {"integer_division": False, "threads": 1}).is_by_duckdb
    assert assert_as_duckdb("id / 2.5", {"ieee_floating_point_ops": False}).is_by_duckdb


@pytest.mark.parametrize(
    "sql",
    [
        "sin(geomean(x))",
        "unnest(x)",
        "x.sum()",
        "age(t)",
        "t.age()",
        "t > ago(interval 1 day)",
        "localtimestamp",
        "gen_random_uuid()",
        "current_setting('threads')",
        "columns('x')",
        "sin(?)",
        "list_transform([1], lambda z: z + random())",
    ],
)
def test_duckdb_also_reads_its_own_row_alone(sql):
    with pytest.raises(ValueError, match=r"own row|cannot depend|name each column"):
        Expression.parse(sql)


def test_learned_types():
    assert run("list_contains(tags, 'a')", tags=[["a"], [], None]) == [True, False, None]
    assert run("tags[1] > 5 and d.a = 1", tags=[[6], [2]], d=[{"a": 1}] * 2) == [True, False]
    assert run("m * bit_count(3)", m=[Decimal("0.125"), Decimal("10.5")]) == [Decimal("0.25"), 21]
    assert run("strftime(t, '%H') = '09'", t=[None]) == [None]
    with pytest.raises(ValueError, match="not a condition"):
        run("tags[1]", tags=[[6]])


def test_errors_are_value_errors_and_only_on_rows_that_need_the_value():
    with pytest.raises(ValueError, match=r"sin\(s\).*No function matches"):
        Expression.parse("sin(s)").bind({"s": v.TEXT})
    value = Expression.parse("bit_count(s::int)")
    assert run(Expression.when(trace(lambda g: g.s != "x"), value), s=["3", "x"]) == [2, None]
    with pytest.raises(ValueError, match="'x'"):
        value.bind({"s": v.TEXT}).evaluate({"s": pa.array(["3"] * 100_000 + ["x"])}, 100_001)


def test_threads_get_their_own_answers():
    bound = Expression.parse("strftime(date '2000-01-01' + n::int, '%j')::int").bind({"n": v.INTEGER})
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda n: bound.of_row({"n": n}), range(200))) == list(range(1, 201))


def test_without_duckdb():
    code = """
import sys
sys.modules["duckdb"] = None
from dbt_feature_store import values as v
from dbt_feature_store.expressions import Expression
bound = Expression.parse("x + 1").bind({"x": v.learned(v.UNKNOWN, 1)})
print(bound.of_row({"x": 1}), "pandas" in sys.modules)
Expression.parse("sin(x)")
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "2 False\n"
    assert "pip install duckdb" in result.stderr.splitlines()[-1]
