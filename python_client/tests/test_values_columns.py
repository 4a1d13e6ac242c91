"""Whole columns give what the scalar converters give row by row."""

from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from dbt_feature_store import values as v
from dbt_feature_store.values import ColumnType, Kind
from hypothesis import given, settings
from hypothesis import strategies as st

seeded = settings(derandomize=True, deadline=None, max_examples=250, database=None)

INTEGERS = st.integers(-300, 300) | st.integers(-(2**63), 2**63 - 1)
FLOATS = st.floats() | st.integers(-9, 9).map(float)
DECIMALS = st.decimals(-1000, 1000, places=2) | st.decimals(-(10**20), 10**20, places=9)
MOMENTS = st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1))
ZONED = st.builds(
    lambda t, z: t.replace(tzinfo=z), MOMENTS, st.sampled_from([UTC, timezone(timedelta(hours=-5))])
)
TEXTS = st.sampled_from(["7", "007", "2.5", "é", "", "true", "nan"])
ISO = (MOMENTS | ZONED | st.dates()).map(lambda moment: moment.isoformat())
SCALARS = [st.booleans(), INTEGERS, st.integers(-(2**100), 2**100), FLOATS, DECIMALS, TEXTS, ISO]
SCALARS += [MOMENTS.map(lambda moment: moment.isoformat(" ", "microseconds") + "999")]
SCALARS += [st.uuids(), MOMENTS, ZONED, st.dates()]
TARGETS = [ColumnType(kind) for kind in Kind if kind is not Kind.OTHER]
TARGETS += map(
    ColumnType.parse, ["integer8", "unsigned integer64", "float32", "decimal(6,1)", "decimal(38,9)"]
)


def rows(elements):
    return st.lists(st.none() | elements, max_size=6)


def series(elements, dtype):
    return rows(elements).map(lambda values: pd.Series(values, dtype=dtype))


def arrow(elements, arrow_type):
    sliced = rows(elements).map(lambda values: pa.array([None, *values], arrow_type)[1:])
    return sliced | st.lists(sliced, max_size=3).map(lambda chunks: pa.chunked_array(chunks, arrow_type))


COLUMNS = st.one_of(
    *[series(scalar, object) | rows(scalar) for scalar in SCALARS],
    rows(st.one_of(SCALARS)),
    st.tuples(st.sampled_from(SCALARS), st.sampled_from(SCALARS)).flatmap(
        lambda pair: series(pair[0] | pair[1] | st.sampled_from([np.nan, pd.NA, pd.NaT]), object)
    ),
    series(FLOATS, "float64"),
    series(INTEGERS, "Int64"),
    series(st.booleans(), "boolean"),
    series(TEXTS, "string"),
    series(TEXTS, "category"),
    series(TEXTS | INTEGERS, object).map(lambda column: column.astype("category")[1:]),
    series(ZONED, "datetime64[ns, Asia/Tokyo]"),
    series(DECIMALS, pd.ArrowDtype(pa.decimal128(30, 9))),
    arrow(st.integers(0, 2**64 - 1), pa.uint64()),
    arrow(st.floats(width=32), pa.float32()),
    arrow(st.decimals(-1000, 1000, places=2), pa.decimal128(9, 2)),
    arrow(TEXTS | ISO, pa.string_view()),
    arrow(TEXTS, pa.dictionary(pa.int8(), pa.string())),
    arrow(st.integers(-(10**12), 10**12), pa.timestamp("ns", "UTC")),
    arrow(st.integers(-(10**9), 10**9), pa.timestamp("s")),
    arrow(st.dates(), pa.date64()),
    rows(st.uuids().map(lambda value: value.bytes)).map(lambda values: pa.array(values, pa.uuid())),
)


def raw_values(column):
    return list(column) if isinstance(column, pd.Series | list) else column.to_pylist()


def assert_agrees(read, convert, values, column_type):
    try:
        expected = [convert(value) for value in values]
        v.to_array(expected, column_type)
    except ValueError:
        with pytest.raises(ValueError):
            read()
        return False
    array = read()
    assert isinstance(array, pa.Array)
    assert [(x, type(x)) for x in v.to_list(array, column_type)] == [(x, type(x)) for x in expected]
    return True


@seeded
@given(COLUMNS)
def test_reading_and_casting(column):
    values = raw_values(column)
    learned = reduce(v.widen, map(v.type_of, values), v.UNKNOWN)
    if assert_agrees(lambda: v.read_column(column)[0], v.converter(learned), values, learned):
        array, found = v.read_column(column)
        assert found == learned
        canonical = v.to_list(array, found)
        for to in TARGETS[1:]:
            assert_agrees(lambda to=to: v.cast_column(array, found, to), v.converter(to), canonical, to)


@seeded
@given(COLUMNS)
def test_keys(column):
    values = raw_values(column)
    first = v.key_type_of(next((value for value in values if v.plain(value) is not None), None))
    for known in TARGETS:
        key_type = first if known == v.UNKNOWN else known

        def read(known=known):
            return v.read_key_column(column, known)

        if assert_agrees(lambda: read()[0], v.key_converter(key_type), values, key_type):
            assert read()[1] == key_type


@seeded
@given(COLUMNS)
def test_timestamps(column):
    def micros(value):
        return None if v.plain(value) is None else v.to_micros(value)

    assert_agrees(lambda: v.read_micros(column), micros, raw_values(column), v.INTEGER)


@pytest.mark.parametrize("scale", [2, 20])
def test_decimals_round_to_the_nearest_float(scale):
    decimals = [Decimal(n * 7919**3).scaleb(-scale) for n in range(3000)] + [Decimal(10**17 + 1)] * (
        scale > 2
    )
    floats = v.cast_column(v.to_array(decimals, v.DECIMAL), v.DECIMAL, v.FLOAT)
    assert floats.to_pylist() == [float(value) for value in decimals]


@pytest.mark.parametrize(
    ("column", "named"),
    [
        (pd.Series([None, [1, 2]]), r"\[1, 2\]"),
        (pa.array([b"x"]), "b'x'"),
        (pa.array([2**62], pa.timestamp("s")), str(2**62)),
        (pa.array([2**31 - 1], pa.date32()), "years 1 to 9999"),
    ],
)
def test_a_refused_column_names_the_value(column, named):
    with pytest.raises(ValueError, match=named):
        v.read_column(column)


def test_numeric_columns_are_not_copied():
    numbers = np.arange(1000)
    array, _ = v.read_column(pd.Series(numbers, copy=False))
    assert np.shares_memory(array.to_numpy(), numbers)
