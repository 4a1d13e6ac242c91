"""One value at a time: canonical forms, casts, keys and timestamps."""

import enum
import uuid
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from dbt_feature_store import values as v
from dbt_feature_store.values import ColumnType, Kind

ID = uuid.UUID("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")
NOON = datetime(2024, 3, 10, 12)


class Colour(enum.StrEnum):
    RED = "red"


@pytest.mark.parametrize(
    ("raw", "canonical", "column_type"),
    [
        *[(null, None, v.UNKNOWN) for null in (None, pd.NA, pd.NaT, np.nan, np.float32("nan"))],
        *[(null, None, v.UNKNOWN) for null in (Decimal("NaN"), np.datetime64("NaT", "s"))],
        (np.True_, True, v.BOOLEAN),
        (np.uint64(2**64 - 1), 2**64 - 1, v.INTEGER),
        (np.float32(0.5), 0.5, v.FLOAT),
        (Decimal("1.50"), Decimal("1.50"), v.DECIMAL),
        (np.str_("a"), "a", v.TEXT),
        (Colour.RED, "red", v.TEXT),
        (ID, str(ID), v.UUID),
        (pd.Timestamp("2024-03-10 08:00:00.000000999", tz="America/New_York"), NOON, v.TIMESTAMP),
        (np.datetime64(-1, "ns"), datetime(1969, 12, 31, 23, 59, 59, 999999), v.TIMESTAMP),
        (NOON.date(), NOON.date(), v.DATE),
        (np.timedelta64(1, "s"), timedelta(seconds=1), v.DURATION),
        (np.timedelta64(-1, "ns"), timedelta(microseconds=-1), v.DURATION),
        (pd.Timedelta(-1), timedelta(microseconds=-1), v.DURATION),
        (pa.MonthDayNano([1, 2, 3000]), timedelta(32, microseconds=3), v.DURATION),
        ([1], [1], v.OTHER),
    ],
)
def test_any_input_has_one_canonical_form(raw, canonical, column_type):
    assert (v.plain(raw), type(v.plain(raw)), v.type_of(raw).bare) == (
        canonical,
        type(canonical),
        column_type,
    )


@pytest.mark.parametrize(
    "spelling",
    [
        NOON,
        NOON.replace(tzinfo=UTC),
        datetime(2024, 3, 10, 14, tzinfo=timezone(timedelta(hours=2))),
        pd.Timestamp(NOON).as_unit("s"),
        pd.Timestamp(NOON, tz="UTC").tz_convert("Asia/Tokyo"),
        *[np.datetime64(NOON, unit) for unit in ("h", "s", "us", "ns")],
        "2024-03-10 12:00",
        "2024-03-10T07:00:00.000000900-05:00",
        "2024-03-10T12:00:00Z",
        "2024-03-10t12:00:00z",
        "2024/03/10 12:00:00",
        "2024/3/10 7:00:00.0 -0500",
        "2024.03.10 12:00 PM GMT",
        "2024-03-11 12:00 am +12:00",
    ],
)
def test_every_spelling_of_a_moment_agrees(spelling):
    assert v.to_micros(spelling) == 1_710_072_000_000_000
    assert v.from_micros(v.to_micros(spelling)) == NOON
    assert v.read_micros(pd.Series([spelling])).to_pylist() == [1_710_072_000_000_000]


def test_timestamps_beyond_nanoseconds_range():
    assert v.from_micros(v.to_micros(pd.Timestamp(datetime(3000, 1, 1)))) == datetime(3000, 1, 1)


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        *[(null, "null") for null in (None, pd.NaT, pd.NA, np.nan, np.datetime64("NaT", "s"))],
        *[(number, "unit") for number in (1_700_000_000, 1.7e9, np.int64(5), "1701011200123")],
        *[(text, "not an ISO") for text in ("03/10/2024", "24/03/10", "2024/13/01", "2024/03/10 13:00 PM")],
        ("2024/03/10 12:00 EST", "not an ISO"),
        ("yesterday", "'yesterday' is not an ISO"),
        (np.datetime64(2**50, "s"), "years 1 to 9999"),
        ([], "not a timestamp"),
    ],
)
def test_refused_timestamps_say_why(value, reason):
    with pytest.raises(ValueError, match=reason):
        v.to_micros(value)


@pytest.mark.parametrize(
    "type_name", ["boolean", "tinyint", "ubigint", "float", "double", "decimal(5,2)", "varchar", "date"]
)
def test_converters_cast_as_duckdb_does(type_name):
    convert = v.converter(ColumnType.from_sql(type_name, "duckdb"))
    numbers = [True, 0, -1, 128, 2**40, 0.1, 2.5, 3.5, -7.125, 1e300, Decimal("2.5"), Decimal("999.995")]
    texts = ["7", " 7 ", "7.5", "1e2", "", "x", "TRUE", "2024-03-10"]
    with duckdb.connect() as connection:
        for value in [*numbers, *texts, NOON, NOON.replace(microsecond=500), NOON.date(), None]:
            try:
                (expected,) = connection.execute(f"select cast(? as {type_name})", [value]).fetchone()
            except duckdb.Error:
                with pytest.raises(ValueError):
                    convert(value)
            else:
                assert (convert(value), type(convert(value))) == (expected, type(expected)), value


@pytest.mark.parametrize(
    ("column_type", "key", "spellings", "refused"),
    [
        (v.INTEGER, 7, ["7", 7.0, np.int8(7), Decimal("7.0")], ["007", "7.5", 7.5, True, 2**63, 2.0**53]),
        (v.TEXT, "7", [7, 7.0, np.str_("7")], [7.5, 1e300, True, b"7"]),
        (v.TEXT, str(ID), [ID], []),
        (v.UUID, str(ID), [ID, str(ID).upper(), ID.hex], ["7", 7]),
        (v.DATE, date(2024, 3, 10), ["2024-03-10", pd.Timestamp("2024-03-10")], [NOON, 7]),
        (ColumnType.parse("decimal(4,1)"), Decimal("0.1"), [0.1, "0.10"], [0.15, "x"]),
        (v.UNKNOWN, 7, [7.0], [[7], 2**64]),
    ],
)
def test_keys_convert_only_without_loss(column_type, key, spellings, refused):
    convert = v.key_converter(column_type)
    assert [(convert(s), type(convert(s))) for s in spellings] == [(key, type(key))] * len(spellings)
    assert convert(np.nan) is None
    for value in refused:
        with pytest.raises(ValueError) as error:
            convert(value)
        assert repr(value) in str(error.value)


@pytest.mark.parametrize(
    ("name", "dialect", "stored"),
    [
        ("INT8", "postgres", "integer64"),
        ("UTINYINT", "duckdb", "unsigned integer8"),
        ("float", "duckdb", "float32"),
        ("float", "postgres", "float"),
        ("numeric", "postgres", "decimal"),
        ("decimal", "duckdb", "decimal(18,3)"),
        ("DECIMAL(12, 2)", "spark", "decimal(12,2)"),
        ("character varying(20)", "postgres", "text"),
        ("INTERVAL", "duckdb", "duration"),
        ("interval day to second", "spark", "duration"),
        ("timestamp(3) with time zone", "postgres", "timestamp"),
        ("DECIMAL(4,1)[]", "duckdb", 'other {"sql": "DECIMAL(4,1)[]"}'),
        ("array<int>", "spark", "other"),
    ],
)
def test_type_names(name, dialect, stored):
    column_type = ColumnType.from_sql(name, dialect)
    assert (str(column_type), ColumnType.parse(stored)) == (stored, column_type)


def test_arrow_types():
    assert ColumnType.from_arrow(pa.dictionary(pa.int8(), pa.large_string())) == v.TEXT
    assert ColumnType.from_arrow(pa.uint16()) == ColumnType(Kind.INTEGER, 16, unsigned=True)
    assert ColumnType.from_arrow(pa.decimal128(9, 2)).arrow == pa.decimal128(9, 2)


def test_types_only_widen_within_their_family():
    assert v.widen(v.UNKNOWN, v.DATE) == v.widen(v.DATE, v.UNKNOWN) == v.DATE
    assert v.widen(v.INTEGER, v.FLOAT) == v.widen(v.FLOAT, v.DECIMAL) == v.FLOAT
    assert v.widen(v.INTEGER, v.TEXT) == v.INTEGER


LEVEL = ColumnType(Kind.TEXT, labels=("low", "mid", "high"))


def test_details_survive_as_text():
    enum_type = ColumnType.from_sql("ENUM('It''s', 'a, \"b\")')", "duckdb")
    assert enum_type.labels == ("It's", 'a, "b")')
    aware = v.type_of(pd.Timestamp(NOON, tz="Asia/Tokyo"))
    offset = v.type_of(datetime.fromisoformat("2024-03-10T12:00-03:30"))
    assert (aware.zone, offset.zone, v.type_of(pd.NA).has_na) == ("Asia/Tokyo", "-03:30", True)
    for column_type in (enum_type, LEVEL, aware, offset, v.type_of(pd.NA), v.type_of(np.int8(1))):
        assert vars(ColumnType.parse(str(column_type))) == vars(replace(column_type))


def test_an_ordered_column_keeps_its_order():
    assert v.learned(LEVEL, "mid") == v.widen(v.TEXT, LEVEL) == LEVEL
    assert v.widen(ColumnType(Kind.TEXT, labels=("low", "high")), LEVEL) == LEVEL
    with pytest.raises(ValueError, match="'top' is not among"):
        v.learned(LEVEL, "top")
    with pytest.raises(ValueError, match="one order"):
        v.widen(LEVEL, ColumnType(Kind.TEXT, labels=("high", "low")))


def test_a_zone_and_na_outlast_plain_values():
    assert v.learned(v.learned(v.TIMESTAMP, pd.Timestamp(NOON, tz="Asia/Tokyo")), NOON).zone == "Asia/Tokyo"
    assert v.learned(v.learned(v.INTEGER, pd.NA), 0.5) == ColumnType(Kind.FLOAT, has_na=True)


def test_text_as_a_duration():
    convert = v.converter(v.DURATION)
    assert {convert(text) for text in ("PT10M", "00:10:00", "10 minutes")} == {timedelta(minutes=10)}
    for text in ("10", "P1M", 10, "soon", "1,5 hours", "1 month", ""):
        with pytest.raises(ValueError, match="cannot be converted"):
            convert(text)
