"""Whole columns give what the scalar converters give row by row."""

import uuid
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from functools import reduce

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from dbt_feature_store import values as v
from dbt_feature_store.expressions import Expression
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
SCALARS += [st.uuids(), MOMENTS, ZONED, st.dates(), st.timedeltas(timedelta(-9999), timedelta(9999))]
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
    arrow(st.integers(-(10**9), 10**9), pa.duration("ns")),
    arrow(st.tuples(*[st.integers(-99, 99)] * 3), pa.month_day_nano_interval()),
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
        assert found.bare == learned.bare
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


LEARNED = [
    v.UNKNOWN,
    v.BOOLEAN,
    v.INTEGER,
    v.FLOAT,
    v.DECIMAL,
    v.TEXT,
    v.UUID,
    v.DATE,
    v.TIMESTAMP,
    v.DURATION,
]


@seeded
@given(COLUMNS, st.booleans())
def test_a_column_teaches_what_its_values_do(column, as_number):
    values = raw_values(column)
    for known in LEARNED:
        try:
            expected = reduce(lambda so_far, raw: v.learned(so_far, raw, as_number), values, known)
        except ValueError:
            with pytest.raises(ValueError):
                v.learned_column(known, column, as_number)
            continue

        def learn(known=known):
            return v.learned_column(known, column, as_number)

        if assert_agrees(lambda: learn()[0], v.converter(expected), values, expected):
            assert learn()[1].bare == expected.bare


@pytest.mark.parametrize(
    ("values", "as_number", "outcome"),
    [
        ([9, 100, "1"], False, [9, 100, 1]),
        ([9, "2.5"], False, [9.0, 2.5]),
        (["1", 9, 100], False, "9 is not text"),
        (["1", 9, 100], True, [1, 9, 100]),
        (["20.5", "3"], True, [20.5, 3.0]),
        (["20.5", "1,200.25"], True, "'1,200.25' is not a number"),
        ([Decimal("1.5"), "0.1"], False, [Decimal("1.5"), Decimal("0.1")]),
        ([date(2024, 1, 1), "2024-01-02 09:00"], False, [datetime(2024, 1, 1), datetime(2024, 1, 2, 9)]),
        ([1, 10**38], False, "more than 38 digits"),
        (["a", "\ud800"], False, "surrogate"),
    ],
)
def test_learning(values, as_number, outcome):
    def by_value():
        found = reduce(lambda known, raw: v.learned(known, raw, as_number), values, v.UNKNOWN)
        return list(map(v.converter(found), values))

    def by_column():
        return v.to_list(*v.learned_column(v.UNKNOWN, pd.Series(values, dtype=object), as_number))

    for read in (by_value, by_column):
        if isinstance(outcome, str):
            with pytest.raises(ValueError, match=outcome):
                read()
        else:
            assert [(x, type(x)) for x in read()] == [(x, type(x)) for x in outcome]


LABELS = ["low", "mid", "high"]
ORDERED = pd.Series(pd.Categorical(["high", None, "low"], LABELS, ordered=True))


@pytest.mark.parametrize(
    "column",
    [
        ORDERED,
        pa.chunked_array([pa.array(ORDERED[:1]), pa.array(ORDERED[1:])]),
        pd.Series(pd.arrays.ArrowExtensionArray(pa.array(ORDERED))),
        pl.Series(["high", None, "low"], dtype=pl.Enum(LABELS)).to_arrow(),
    ],
)
def test_ordered_columns_have_labels(column):
    array, found = v.learned_column(v.UNKNOWN, column)
    assert (array.to_pylist(), found.labels) == (["high", None, "low"], tuple(LABELS))
    assert v.learned_column(found, ["mid"])[1] == found
    with pytest.raises(ValueError, match="'top' is not among"):
        v.learned_column(found, ["mid", "top"])


def test_an_order_of_other_values_is_natural_or_refused():
    assert v.read_column(pd.Series(pd.Categorical([2], [1, 2], ordered=True)))[1] == v.INTEGER
    with pytest.raises(ValueError, match="only for text"):
        v.read_column(pd.Series(pd.Categorical([2], [2, 1], ordered=True)))


@pytest.mark.parametrize(
    "column",
    [
        ORDERED,
        *[pd.Series([1, None], dtype=name) for name in ("Int64", "UInt8", "Float64", "float32", "boolean")],
        *[pd.Series([1, 0], dtype=name) for name in ("int64", "int8", "bool", "timedelta64[us]")],
        *[pd.Series(["a", None], dtype=name) for name in ("str", "string")],
        pd.Series(["2024-03-10 21:00", None], dtype="datetime64[us, America/New_York]"),
        pd.Series([datetime(2024, 1, 1), None], dtype="timestamp[us][pyarrow]"),
        *[pd.Series([value, None]) for value in (Decimal("0.10"), date(2024, 1, 1), uuid.UUID(int=7))],
        pd.Series([2**70]),
    ],
)
def test_a_series_comes_back_as_it_was(column):
    array, found = v.read_column(column)
    for values in (array, v.to_list(array, found)):
        pd.testing.assert_series_equal(v.to_series(values, found), column)


def test_a_map_is_a_dict_at_any_depth():
    query = "from (values (map {'a': [map {1: interval 1 day}]}), (map {'b': []}), (null))"
    expected = [{"a": [{1: timedelta(1)}]}, {"b": []}, None]
    assert v.to_list(duckdb.sql(query).to_arrow_table().column(0).combine_chunks(), v.OTHER) == expected
    assert v.to_list(v.to_array(expected, v.OTHER), v.OTHER) == expected


MEGABYTE, TIMES = "x" * 2**20, 2100
MUCH_TEXT = {
    "categories": lambda: v.read_column(pa.DictionaryArray.from_arrays([0] * TIMES, [MEGABYTE]))[0],
    "chunks": lambda: v.read_column(pa.chunked_array([pa.array([MEGABYTE])] * TIMES))[0],
    "distinct": lambda: v.map_distinct(pa.array([1] * TIMES), lambda _: MEGABYTE, v.INTEGER, v.TEXT),
    "choice": lambda: (
        Expression.parse(f"coalesce(s, '{MEGABYTE[:8192]}')")
        .bind({"s": v.TEXT})
        .evaluate({"s": pa.nulls(TIMES * 128, pa.string())}, TIMES * 128)
    ),
}


@pytest.mark.parametrize("way", MUCH_TEXT)
def test_over_2_gb_of_text(way):
    assert pc.sum(pc.binary_length(MUCH_TEXT[way]())).as_py() == TIMES * len(MEGABYTE)
