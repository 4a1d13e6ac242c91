"""Python gives what the warehouse gives, row by row and by whole columns.

To check another warehouse, subclass `WarehouseContract` with its `dialect` and a `run_sql` fixture: a
function from a query to its rows, which raises when the warehouse does. The session's time zone must be UTC.
"""

import ctypes
import math
import random
import re
from decimal import Decimal
from functools import cache

import duckdb
import pytest
from dbt_feature_store.expressions import Expression
from dbt_feature_store.values import ColumnType, converter, plain, to_array, to_list
from expression_samples import BY_DUCKDB, COLUMNS, EXPRESSIONS, GRAMMAR, REFUSED_INPUTS, REWRITES

ROWS = 12
TYPE_NAMES = {
    "duckdb": {},
    "postgres": {"double": "double precision"},
    "spark": {"text": "string", "timestamp": "timestamp_ntz"},
}
ERROR = "an error"


def entries(text):
    return re.split(r"; |\n +", text.strip())


def listed_expressions(dialect):
    texts = [text for dialects, text in EXPRESSIONS.items() if dialect in dialects.split()]
    return [in_dialect(sql, dialect) for text in texts for sql in entries(text)]


def in_dialect(sql, dialect):
    return sql.format(
        collate=' collate "C"' if dialect == "postgres" else "",
        **{name: TYPE_NAMES[dialect].get(name, name) for name in ("double", "text", "timestamp")},
    )


def random_expression(rng, family, depth, parts):
    """Each subexpression is also added to `parts`, the whole last."""
    leaves, forms = map(entries, GRAMMAR[family])
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(leaves)
    pieces = [random_expression(rng, x, depth - 1, parts) if x in GRAMMAR else x for x in rng.choice(forms)]
    parts.append(f"({''.join(pieces)})")
    return parts[-1]


def random_expressions(dialect, count, seed):
    rng = random.Random(seed)
    for _ in range(count):
        sql = random_expression(rng, rng.choice("NNBBST"), 3, parts := [])
        yield in_dialect(sql, dialect), [in_dialect(part, dialect) for part in parts[:-1]]


def by_rows(bound, columns, length):
    rows = [{name: values[row] for name, values in columns.items()} for row in range(length)]
    return [attempt(bound.of_row, row) for row in rows]


def attempt(function, *args):
    try:
        return function(*args)
    except ValueError:
        return ERROR


def same(ours, theirs, dialect):
    if type(ours) is not type(theirs):
        return False
    if dialect == "postgres" and type(ours) is float and ours == ctypes.c_float(theirs).value:
        return True  # it sends a real as its shortest text
    # Decimals are exact, except from PostgreSQL's logarithms and powers.
    is_inexact = type(ours) is float or (type(ours) is Decimal and dialect == "postgres")
    return ours == theirs or (is_inexact and math.isclose(ours, theirs, rel_tol=1e-14))


class Warehouse:
    def __init__(self, dialect, run_sql):
        self.dialect, self.run_sql, self.values = dialect, run_sql, cache(self.values)
        names = {name: TYPE_NAMES[dialect].get(kind, kind) for name, (kind, _) in COLUMNS.items()}
        self.types = {name: ColumnType.from_sql(kind, dialect) for name, kind in names.items()}
        self.columns = {name: list(map(converter(self.types[name]), COLUMNS[name][1])) for name in COLUMNS}
        rows = [
            ", ".join(
                [str(row), *(f"cast({self.literal(self.columns[c][row])} as {names[c]})" for c in names)]
            )
            for row in range(ROWS)
        ]
        # Row by row, so that one row's error does not hide the others' values.
        kind = "view" if dialect == "spark" else "table"
        for table, held in {
            "sql_rows": rows,
            **{f"sql_row_{n}": [row] for n, row in enumerate(rows)},
        }.items():
            values = ", ".join(f"({row})" for row in held)
            select = f"select * from (values {values}) as q(id, {', '.join(names)})"
            run_sql(f"create temporary {kind} {table} as {select}")

    def literal(self, value):
        text = str(value).replace("\\", "\\\\") if self.dialect == "spark" else str(value)
        return "null" if value is None else f"'{text}'"

    def select(self, sql, table, count):
        try:
            return [plain(row[1]) for row in sorted(self.run_sql(f"select id, {sql} from {table}"))]
        except Exception:
            return [ERROR] * count

    def values(self, sql):
        values = self.select(sql, "sql_rows", ROWS)
        if values[0] is ERROR:
            return [self.select(sql, f"sql_row_{row}", 1)[0] for row in range(ROWS)]
        return values

    def both_fail(self, sql, row):
        bound = Expression.parse(sql, self.dialect).bind(self.types)
        return self.values(sql)[row] is ERROR and by_rows(bound, self.columns, ROWS)[row] is ERROR

    def is_stricter(self, bound, inputs):
        """Outside ANSI mode, Spark gives some value for an overflow or a bad cast, which Python refuses."""
        with pytest.raises(ValueError) as error:
            bound.of_row(inputs)
        may_refuse = self.dialect == "spark" or REFUSED_INPUTS.get(self.dialect, set()) & {*inputs.values()}
        return may_refuse and re.search("cannot be converted|out of range", str(error.value))

    def differences(self, sql, parts=None, is_by_duckdb=False):
        """A warehouse may skip, or not, an operand that cannot affect the result. So an error on one side
        alone is excused where both sides fail on one of the SQL's smaller `parts`."""
        expression = Expression.parse(sql, self.dialect)
        try:
            bound = expression.bind(self.types)
        except ValueError as error:
            if parts is None or self.values(sql) != [ERROR] * ROWS:
                yield f"{sql}: only Python refuses it: {error}"
            return
        if bound.is_by_duckdb != is_by_duckdb:
            yield f"{sql}: is_by_duckdb is {bound.is_by_duckdb}"
        ours, theirs = by_rows(bound, self.columns, ROWS), self.values(sql)
        if theirs == [ERROR] * ROWS and (parts is None or ERROR not in ours):
            yield f"{sql}: the warehouse refuses it"
        for row, (our, their) in enumerate(zip(ours, theirs, strict=True)):
            if ERROR in (our, their) and any(self.both_fail(part, row) for part in parts or ()):
                continue
            inputs = {name: self.columns[name][row] for name in expression.columns}
            if our is ERROR and self.is_stricter(bound, inputs):
                continue
            if not same(our, their, self.dialect):
                yield f"{sql}: Python gives {our!r}, the warehouse {their!r}, for {inputs}"

        def by_columns(rows):
            arrays = {
                c: to_array([self.columns[c][row] for row in rows], self.types[c]) for c in expression.columns
            }
            return to_list(bound.evaluate(arrays, len(rows)), bound.type)

        good = [row for row in range(ROWS) if ours[row] is not ERROR]
        if not all(same(x, ours[row], self.dialect) for x, row in zip(by_columns(good), good, strict=True)):
            yield f"{sql}: columns give {by_columns(good)}, rows {ours}"
        for row in set(range(ROWS)) - set(good):
            if attempt(by_columns, [*good, row]) is not ERROR:
                yield f"{sql}: only the row code fails on row {row}"


class WarehouseContract:
    dialect: str
    random_count = 1000

    @pytest.fixture(scope="class")
    @classmethod
    def warehouse(cls, run_sql):
        return Warehouse(cls.dialect, run_sql)

    def test_listed_expressions(self, warehouse):
        found = [line for sql in listed_expressions(self.dialect) for line in warehouse.differences(sql)]
        assert not found, "\n".join(found)

    def test_random_expressions(self, warehouse):
        found = [
            line
            for sql, parts in random_expressions(self.dialect, self.random_count, seed=2024)
            for line in warehouse.differences(sql, parts)
        ]
        assert not found, "\n".join(found)

    def test_each_named_rewrite_works(self, warehouse):
        for refused, advice, rewrite in REWRITES[self.dialect]:
            with pytest.raises(ValueError, match=advice):
                Expression.parse(refused, self.dialect).bind(warehouse.types)
            assert not list(warehouse.differences(in_dialect(rewrite, self.dialect)))


class TestDuckDB(WarehouseContract):
    dialect = "duckdb"

    @pytest.fixture(scope="class")
    @classmethod
    def run_sql(cls):
        with duckdb.connect(config={"threads": 1}) as connection:
            connection.execute("set timezone = 'UTC'")
            yield lambda sql: connection.execute(sql).fetchall()

    @pytest.mark.parametrize("sql", entries(BY_DUCKDB))
    def test_sql_outside_the_subset(self, warehouse, sql):
        assert not list(warehouse.differences(in_dialect(sql, "duckdb"), is_by_duckdb=True))
