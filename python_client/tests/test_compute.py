"""`compute()`, `with_features()` and checkpoints."""

import os
import pty
import subprocess
import sys
import termios
import time
import uuid
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from brute_force import AGGREGATIONS
from dbt_feature_store import Entity, Feature, FeatureEngine
from engines import COUNT, TOTAL, USER, engine, history, hour, restored, row, values_of

pytestmark = pytest.mark.usefixtures("either_way")


def frame(*rows, **options):
    return pd.DataFrame(list(rows), **options)


def test_the_report_and_the_columns(tmp_path):
    fe = engine(TOTAL, COUNT, Feature("n", Entity("product", "p"), "count"), path=tmp_path)
    df = frame(row(2, 4, p=1), row(0, 1, p=1), row(1, 2, "b", p=1), index=["x", "x", "y"])
    report = fe.compute(df)
    assert report.pop("elapsed_seconds") > 0
    assert report == {
        "rows_processed": 3,
        "rows_already_seen": 0,
        "features_computed": 3,
        "records_written": 9,
        "feature_columns": ["product:n", "user:n", "user:total"],
    }
    assert (list(df.index), list(df.x)) == (["x", "x", "y"], [4, 1, 2])
    assert (list(df["user:total"]), list(df["product:n"])) == ([5, 1, 2], [3, 1, 2])
    df.loc["y", "user:total"] = 0  # the columns are the caller's own


def test_twice_counts_and_stores_once(tmp_path):
    fe, df = engine(COUNT, path=tmp_path), frame(row(0), row(1), row(2))
    fe.compute(df)
    report = fe.compute(df)
    assert (report["rows_already_seen"], report["records_written"], list(df["user:n"])) == (3, 0, [1, 2, 3])
    assert fe.update(row(3)) == {"user": {"n": 4}}
    assert history(fe, "n") == [1, 2, 3, 4]


def test_values_depend_on_the_frame_alone_and_live_state_goes_on(tmp_path):
    fe = engine(COUNT, path=tmp_path)
    fe.update(row(0))
    fe.update(row(1))
    df = frame(row(1), row(2), row(0, k="b"))
    assert fe.compute(df)["rows_already_seen"] == 1
    assert list(df["user:n"]) == [1, 2, 1]
    assert (history(fe, "n"), history(fe, "n", "b")) == ([1, 2, 3], [1])


def test_a_feature_added_later_gets_its_history_too(tmp_path):
    df = frame(row(0, 1), row(1, 2))
    with engine(COUNT, path=tmp_path) as fe:
        fe.compute(df)
        fe.register(TOTAL)
        fe.compute(df)
        assert fe.update(row(2, 4)) == {"user": {"n": 3, "total": 7}}
    fe = restored(TOTAL, COUNT, path=tmp_path)
    assert fe.update(row(3, 8)) == {"user": {"n": 4, "total": 15}}
    assert (history(fe, "n"), history(fe, "total")) == ([1, 2, 3, 4], [1, 3, 7, 15])


def test_rows_without_a_key_or_a_time_keep_null_features():
    df = frame(row(0, k=1), row(1, k=None), row(2, k=1) | {"ts": None}, row(3, k=1))
    engine(COUNT).compute(df)
    assert values_of(df["user:n"]) == [1, None, None, 2]


def test_an_empty_frame(tmp_path):
    df = frame(columns=["k", "ts", "x"])
    assert engine(COUNT, TOTAL, path=tmp_path / "store").compute(df)["rows_processed"] == 0
    assert list(df.columns[3:]) == ["user:n", "user:total"]
    assert not (tmp_path / "store").exists()


def close(values):
    if isinstance(values, dict):
        return dict(zip(values, close(list(values.values())), strict=True))
    return [pytest.approx(value, rel=1e-12) if isinstance(value, float) else value for value in values]


KEYS = [uuid.UUID(int=1), uuid.UUID(int=2)]


@pytest.mark.parametrize(
    "column",
    [
        pd.array([3, None, 3, 1, 2], "Int8"),
        pd.array([3.5, None, 3.5, 1, 2], "float32[pyarrow]"),
        pd.array([True, None, False, True, True], "boolean"),
        pd.Categorical(["b", None, "b", "é", "B"], ["é", "b", "B"]),
        pd.array(["b", None, "b", "é", "B"], "string[pyarrow]"),
        [Decimal("0.1"), None, Decimal("0.10"), Decimal("7"), Decimal("1.005")],
        [2**62, None, 2**62, 2**62, -(2**63)],
        [2**70, None, 1, 2, 3],
        [date(2024, 1, 2), None, date(2024, 1, 2), date(2023, 1, 1), date(2025, 1, 1)],
        pd.to_datetime([hour(2), None, hour(2), hour(0), hour(9)], utc=True),
        [KEYS[1], None, KEYS[1], KEYS[0], KEYS[0]],
        [None] * 5,
    ],
)
def test_every_aggregation_of_every_kind_of_column_equals_update(tmp_path, column):
    x = pd.Series(column, dtype=object if isinstance(column, list) else None)
    is_number = isinstance(values_of(x)[0], int | float | Decimal | None)
    features = [
        Feature(f"{name}_{window}", USER, name, on="x", window=window)
        for name in AGGREGATIONS
        for window in (None, "2h")
        if is_number or name not in ("sum", "mean", "std")
    ]
    df = pd.DataFrame({"k": [KEYS[0]] * 5, "ts": [hour(at).isoformat() for at in range(5)], "x": x})
    one_by_one, at_once = engine(*features), engine(*features, path=tmp_path)
    rows = [{"k": KEYS[0], "ts": hour(at), "x": value} for at, value in enumerate([*x, x[0]])]
    expected = [one_by_one.update(one)["user"] for one in rows]
    at_once.compute(df)
    assert at_once.update(rows[-1])["user"] == close(expected[-1])
    at_once.close()
    for feature in features:
        values = [one[feature.name] for one in expected]
        assert values_of(df[f"user:{feature.name}"]) == close(values[:-1])
        assert history(at_once, feature.name, KEYS[0]) == close(values)
    assert restored(*features, path=tmp_path).get_online_features("user", k=KEYS[0]) == close(expected[-1])


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"ts": [1, 2]}, "column 'ts'.*1.*unit"),
        ({"ts": ["2024-01-01", "soon"]}, "column 'ts'.*'soon'"),
        ({"ts": ["2024-01-01", "2999-01-01"]}, "column 'ts'.*2999.*ahead"),
        ({"x": [1, "many"]}, "column 'x'.*'many'"),
        ({"p": [1, 1.5]}, r"column 'p'.*1\.5"),
    ],
)
def test_a_refused_frame_changes_nothing(tmp_path, bad, message):
    fe = engine(TOTAL, Feature("n", Entity("product", "p"), "count"), path=tmp_path / "store")
    df = frame(row(0, p=1), row(1, p=1)).assign(**bad)
    with pytest.raises(ValueError, match=message):
        fe.compute(df)
    assert list(df.columns) == ["k", "ts", "x", "p"]
    assert fe.get_online_features("user", k="a") == {"total": 0}
    assert not (tmp_path / "store").exists()


def test_missing_columns(caplog):
    with pytest.raises(ValueError, match="no timestamp column 'ts'; it has 'k'"):
        engine(COUNT).compute(frame({"k": 1}))
    with pytest.raises(ValueError, match="no key column 'k'; it has 'ts', 'User ID'"):
        engine(COUNT).compute(frame({"ts": hour(0), "User ID": 1}))
    fe = engine(COUNT, Feature("n", Entity("product", "p"), "count"))
    assert fe.compute(frame(row(0)))["feature_columns"] == ["user:n"]
    assert "no key column 'p'" in caplog.text


def test_a_filter_on_the_whole_group_never_sees_the_future():
    above = Feature("above", USER, "count", where=lambda g: g.x > g.x.mean())
    rows = [row(0, 1), row(1, 2), row(2, 100, "b")]
    df, fe = frame(*rows), engine(above)
    engine(above).compute(df)
    assert list(df["user:above"]) == [fe.update(one)["user"]["above"] for one in rows] == [0, 1, 0]


def test_a_function_goes_on_from_live_state(tmp_path):
    median = Feature("median", USER, lambda g: g["x"].median(), on="x", window="2h")
    fe, df = engine(median, path=tmp_path), frame(row(1, 3), row(2, 10), row(3, 20))
    fe.update(row(0, 1))
    fe.compute(df)
    assert list(df["user:median"]) == [3, 6.5, 10]
    assert history(fe, "median") == [1, 2, 3, 10]


@pytest.mark.parametrize("kind", [pl.DataFrame, pa.table, pd.DataFrame])
def test_other_tables_get_a_new_one(kind):
    fe = engine(TOTAL, Feature("last", USER, "last", on="t"), Feature("std", USER, "std", on="x"))
    table = kind({"k": ["a", "a"], "ts": [hour(1), hour(0)], "x": [3, 3], "t": ["u", "v"]})
    result = fe.with_features(table)
    assert (type(result), table.shape) == (type(table), (2, 4))
    assert [values_of(result[f"user:{name}"]) for name in ("total", "last", "std")] == [
        [6, 3],
        ["u", "v"],
        [0, None],
    ]
    assert fe.with_features(result).shape == (2, 7)
    assert fe.get_online_features("user", k="a")["total"] == 6


def test_lists_as_values():
    df = frame(row(0, [1, 2]), row(1, np.array([3])))
    engine(Feature("first", USER, "first", on="x")).compute(df)
    assert list(df["user:first"]) == [[1, 2], [1, 2]]


@pytest.mark.parametrize("either_way", ["by row"], indirect=True)
def test_a_long_run_shows_progress_on_a_terminal(monkeypatch):
    reading, writing = pty.openpty()
    termios.tcsetwinsize(writing, (24, 80))
    with open(writing, "w") as terminal:
        monkeypatch.setattr(sys, "stderr", terminal)
        engine(Feature("f", USER, lambda g: time.sleep(0.6))).compute(frame(row(0), row(1)))
        terminal.write("end\n")
        terminal.flush()
        assert b"user: 100%" in os.read(reading, 9999)
    os.close(reading)


SLOW_RUN = """
import os, signal, sys
import pandas as pd
from dbt_feature_store import Entity, Feature, FeatureEngine

folder, factor, first = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])

def scaled(g):
    print("call", flush=True)
    if g.x.iloc[-1] == int(os.environ["DIE_AT"]):
        os.kill(os.getpid(), signal.SIGKILL)
    return g.x.sum() * factor

fe = FeatureEngine(offline_path=None)
fe.register(Feature("f", Entity("user", "k"), scaled))
df = pd.DataFrame({"k": 1, "ts": pd.date_range("2024", periods=10), "x": [first, *range(1, 10)]})
fe.compute(df, checkpoint_dir=folder, checkpoint_every=3)
print(df["user:f"].iloc[[0, 5, 9]].tolist(), fe.get_online_features("user", k=1)["f"])
"""


@pytest.mark.parametrize("either_way", ["by row"], indirect=True)
@pytest.mark.parametrize(
    ("factor", "first", "calls", "result"),
    [(1, 0, 4, "[0, 15, 45] 45"), (2, 0, 10, "[0, 30, 90] 90"), (1, 100, 10, "[100, 115, 145] 145")],
)
def test_a_killed_run_resumes_only_with_the_same_features_and_data(tmp_path, factor, first, calls, result):
    def run(*arguments, die_at):
        command = [sys.executable, "-c", SLOW_RUN, tmp_path, *map(str, arguments)]
        return subprocess.run(command, env={"DIE_AT": str(die_at)}, capture_output=True, text=True)

    (tmp_path / "notes.txt").write_text("mine")
    assert run(1, 0, die_at=7).returncode == -9
    lines = run(factor, first, die_at=-1).stdout.splitlines()
    assert (lines.count("call") - 1, lines[-1]) == (calls, result)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize("dtype", [object, "category"])
def test_text_among_numbers_is_the_number_that_it_spells(dtype):
    df = frame(row(0, 1), row(1, "2.5")).astype({"x": dtype})
    engine(TOTAL).compute(df)
    assert list(df["user:total"]) == [1, 3.5]


def test_a_decimal_key_has_one_history_however_it_is_spelled(tmp_path):
    with engine(COUNT, path=tmp_path) as fe:
        fe.update(row(0, k=Decimal("10.50")))
        fe.update(row(1, k=Decimal("10.5")))
        fe.compute(frame(row(2, k=Decimal("10.5")), row(2, k=Decimal("2.125"))))
    assert history(fe, "n", Decimal("10.5")) == [1, 2, 3]


@pytest.mark.parametrize(
    ("where", "values"),
    [
        (lambda g: g.x > timedelta(seconds=1), [timedelta(seconds=2), timedelta(0)]),
        (lambda g: g.x.dt.total_seconds() > 1, [timedelta(seconds=2), timedelta(0)]),
        (lambda g: g.x.str.len() > 1, [[1, 2], [1]]),
        (lambda g: g.x & (g.k == "a"), [1, 0]),
    ],
)
def test_a_row_wise_filter_takes_the_types_that_pandas_takes(where, values):
    feature = Feature("total", USER, "sum", on="y", where=where)
    rows = [row(at, x, y=at + 1) for at, x in enumerate([*values, None, values[0]])]
    df = frame(*rows).assign(x=pd.Series([one["x"] for one in rows], dtype=object))
    engine(feature).compute(df)
    by_update = [answer["user"]["total"] for answer in engine(feature).update_many(rows)]
    assert list(df["user:total"]) == by_update == [1, 1, 1, 5]


def test_a_filter_that_pandas_refuses_too():
    with pytest.raises(ValueError, match=r"pandas cannot apply it to \{'x': 'text'\}"):
        engine(Feature("f", USER, "count", where=lambda g: g.x > 1)).compute(frame(row(0, "text")))


def test_a_null_outside_a_window_does_not_change_its_dtypes():
    unset = Feature("unset", USER, lambda g: (~g.x).sum() if g.x.notna().all() else -9, window="1h")
    rows = [row(0, True), row(1, False), row(2, None), row(9, False)]
    df = frame(*rows)
    engine(unset).compute(df)
    by_update = [answer["user"]["unset"] for answer in engine(unset).update_many(rows)]
    assert list(df["user:unset"]) == by_update == [0, 1, -9, 1]


def test_values_that_arrow_cannot_hold_change_nothing():
    fe = engine(COUNT, Feature("f", USER, lambda g: "text" if len(g) == 2 else 1))
    with pytest.raises(ValueError, match="'f' do not fit in one column"):
        fe.with_features(pl.DataFrame([row(0), row(1)]))
    assert fe.get_online_features("user", k="a")["n"] == 0


@pytest.mark.parametrize(
    "dtype", [object, pd.ArrowDtype(pa.decimal128(12, 2)), pd.ArrowDtype(pa.decimal128(38, 18))]
)
@pytest.mark.parametrize("size", [100, 30_000], ids=["by row", "by column"])
def test_sums_of_decimals_are_the_floats_nearest_the_exact_sums(dtype, size):
    cents = np.random.default_rng(0).integers(1, 10_000, size)
    amounts = pd.Series([Decimal(int(each)) / 100 for each in cents], dtype=dtype)
    events = pd.DataFrame({"k": 1, "ts": pd.date_range("2024", periods=size, freq="s"), "x": amounts})
    engine = FeatureEngine(offline_path=None)
    engine.register(Feature("spent", Entity("e", key="k"), "sum", on="x", window="9s"))
    expected = list(pd.Series(cents).rolling(10, min_periods=1).sum() / 100)
    assert list(engine.with_features(events[:-5])["e:spent"]) == expected[:-5]
    assert [each["e"]["spent"] for each in engine.update_many(events[-5:])] == expected[-5:]
    assert engine.get_online_features_many("e", events[["k"]][:1]) == [{"spent": expected[-1]}]


def test_the_hour_that_a_zone_repeats():
    times = pd.date_range("2023-10-28 23:30", periods=10, freq="20min", tz="UTC")
    df = pd.DataFrame({"k": "a", "ts": times.tz_convert("dateutil/Europe/Dublin")})
    engine(Feature("n", USER, "count", window="30m")).compute(df)
    assert list(df["user:n"]) == [1] + [2] * 9


def test_an_unread_column_may_hold_any_year():
    df = frame(row(0)).assign(valid_to=np.array(["10000-01-01"], "M8[s]"))
    engine(Feature("f", USER, len)).compute(df)
    assert list(df["user:f"]) == [1]
