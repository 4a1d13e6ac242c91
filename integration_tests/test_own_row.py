"""A feature's SQL reads its own row alone, however it is spelled."""

from datetime import datetime

import pytest
from shop import history_of

WINDOW, AGGREGATE, SUBQUERY = "a window function", "an aggregate", "a subquery"
ROWS, TIME, RANDOM = "makes rows", "the current time", "a random"
REFUSED = {
    "lead(amount) over (order by ts)": WINDOW,
    "SUM(amount)/* all */OVER()": WINDOW,
    "row_number() -- it's\n over w": WINDOW,
    "lag(amount) ignore nulls over (order by ts)": WINDOW,
    "amount - avg(amount)": AGGREGATE,
    "Count /* a /* nested */ one */ (*)": AGGREGATE,
    "<max>(amount)": AGGREGATE,
    "pg_catalog.stddev_pop(amount)": AGGREGATE,
    "mine(amount) filter (where amount > 1)": AGGREGATE,
    "any(amount > 1)": AGGREGATE,
    "(select 1)": SUBQUERY,
    "k in (SELECT/**/k from events)": SUBQUERY,
    "exists (from events)": SUBQUERY,
    "k in (table events)": SUBQUERY,
    "k in (values (1))": SUBQUERY,
    "unnest(array[1, 2])": ROWS,
    "ts > now() - interval 1 day": TIME,
    "kind = '--' or ts > NOW ( )": TIME,
    "ts < Current_Timestamp": TIME,
    "current_date": TIME,
    "localtimestamp(0) > ts": TIME,
    "age(coalesce(ts, ts))": TIME,
    "unix_timestamp()": TIME,
    "ts > timestamp 'now'": TIME,
    "ts::date = 'Today'::date": TIME,
    "cast('yesterday' as date)": TIME,
    "ts >= 'yesterday'": TIME,
    "random() < 0.5": RANDOM,
    "RAND(7)": RANDOM,
    "gen_random_uuid()": RANDOM,
}
# Each holds of the one event.
ACCEPTED = [
    "now > random",
    "<over> = 3 and <select> = 4",
    "kind <> 'select max(x) over (), now(), random() from t'",
    "kind <> 'now' and kind not in ('today', 'now')",
    "k = 1 -- not now() or (select 1)",
    "k = 1 /* sum(x) over () /* nested */ current_date */",
    "extract(year from ts) = 2024 and trim(both ' ' from kind) = kind",
    "greatest(k, 0) = 1 and least(k, 2) = 1",
]
ACCEPTED_ON = {
    "duckdb": ["kind <> $$it's now()$$", "list_sum([k]) = 1", "k = any([1])", "age(ts, ts) = interval 0 day"],
    "postgres": ["kind <> $a$it's now()$a$", r"kind <> E'it\'s now()'", "k = any(array[1])"],
    "spark": ['kind <> "now()"', r"kind <> 'it\'s now()'", "kind like any ('s%')", "unix_timestamp(ts) > 0"],
}
KEYS = {"entity_column": "k", "timestamp_column": "ts"}
ROLES = {
    "where": lambda sql: {"aggregation": "count", "where": sql},
    "column": lambda sql: {"aggregation": "last", "column": sql},
    "expression": lambda sql: {"expression": sql},
}
# Each piece of SQL in one role, and the first in all.
CASES = [(sql, list(ROLES)[n % 3]) for n, sql in enumerate(REFUSED)]
CASES += [(CASES[0][0], "column"), (CASES[0][0], "expression")]


def add(project, name, features):
    project.model(name, history_of("source('raw', 'events')"), {**KEYS, "features": features})


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    kind = project.warehouse.profile()["type"]
    quote = "`" if kind == "spark" else '"'

    def quoted(sql):
        for name in ("max", "over", "select"):
            sql = sql.replace(f"<{name}>", f"{quote}{name}{quote}")
        return sql

    numbers = {"k": 1, "amount": 5, "now": 2, "random": 1, "over": 3, "select": 4}
    columns = dict.fromkeys(numbers, "int") | {"ts": "timestamp", "kind": "text"}
    project.source("events", columns, [numbers | {"ts": datetime(2024, 1, 1), "kind": "sale"}])
    for n, (sql, role) in enumerate(CASES):
        add(project, f"refused_{n}", [{"name": "it", **ROLES[role](quoted(sql))}])
    accepted = enumerate(ACCEPTED + ACCEPTED_ON[kind])
    add(project, "accepted", [{"name": f"n{n}", **ROLES["where"](quoted(sql))} for n, sql in accepted])
    return project, project.dbt("run", check=False).nodes


@pytest.mark.parametrize(("sql", "role"), CASES)
def test_sql_that_reads_more_is_a_compile_error(built, sql, role):
    name = f"refused_{CASES.index((sql, role))}"
    heading, message = [*built[1][name].message.splitlines(), ""][:2]
    assert heading.startswith("Compilation Error")
    fault, mend = message.strip().split("; ")
    assert fault.startswith(f"{name}.it: `{role}` ") and REFUSED[sql] in fault
    assert "upstream" in mend or "`window`" in mend


def test_sql_that_only_looks_like_it_is_built(built):
    project, results = built
    assert results["accepted"].status == "success", results["accepted"].message
    [row] = project.rows("accepted")
    assert {value for name, value in row.items() if name not in KEYS.values()} == {1}


@pytest.mark.only("duckdb", "postgres")
def test_every_aggregate_of_the_warehouse_is_refused(project):
    listing = {
        "duckdb": "select function_name as name from duckdb_functions() where function_type = 'aggregate'",
        "postgres": "select proname as name from pg_proc where prokind = 'a'",
    }
    names = sorted({row["name"] for row in project.query(listing[project.warehouse.profile()["type"]])})
    assert "sum" in names
    project.write(
        "macros/check.sql",
        "{% macro check(names) %}{% for name in names if not feature_store.beyond_own_row(name ~ '(x)') %}"
        "{{ print('accepted ' ~ name) }}{% endfor %}{{ print('checked') }}{% endmacro %}",
    )
    printed = project.dbt("run-operation", "check", "--args", str({"names": names})).output.splitlines()
    assert [line for line in printed if line.startswith(("accepted", "checked"))] == ["checked"]
