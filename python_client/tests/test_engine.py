"""Definitions, `update()` and lookups."""

import subprocess
import sys
import tracemalloc
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from dbt_feature_store import Entity, Feature, StoreError
from engines import COUNT, TOTAL, USER, engine, history, hour, row

RECENT = Feature("recent", USER, "count", window="1h")
LAST = Feature("last", USER, "last", on="x")


def test_a_window_empties_by_the_time_asked_for():
    fe = engine(RECENT, COUNT)
    fe.update(row(0))
    assert fe.get_online_features("user", k="a", as_of=hour(720)) == {"recent": 0, "n": 1}
    assert fe.update(row(1)) == {"user": {"recent": 2, "n": 2}}


def test_a_late_event_is_folded_in_and_recorded_at_the_newest_time(tmp_path):
    fe = engine(Feature("hour", USER, "sum", on="x", window="1h"), TOTAL, LAST, path=tmp_path)
    fe.update(row(12, 100))
    assert fe.update(row(9, 1)) == {"user": {"hour": 100, "total": 101, "last": 100}}
    assert [record.timestamp for record in fe.get_offline_features("user", "total", k="a")] == [hour(12)] * 2
    assert history(fe, "total", as_of=hour(11)) == []


def test_many_keys_answer_in_the_order_asked():
    fe = engine(LAST)
    fe.update(row(0, 1, "a"))
    fe.update(row(0, 2, "b"))
    found = fe.get_online_features_many("user", [{"k": key} for key in "babz"])
    assert [values["last"] for values in found] == [2, 1, 2, None]


def test_composite_keys_are_tuples():
    pair = Entity("pair", key=["a", "b"])
    fe = engine(Feature("n", pair, "count"))
    fe.update({"a": "a|b", "b": "c", "ts": hour(0)})
    assert fe.update({"a": "a", "b": "b|c", "ts": hour(0)}) == {"pair": {"n": 1}}
    with pytest.raises(ValueError, match="looked up by a, b, but got a"):
        fe.get_online_features("pair", a="a")
    with pytest.raises(ValueError, match="'other' is unknown; use one of pair"):
        fe.get_online_features("other", a="a")


def test_the_past_is_refused():
    fe = engine(COUNT)
    fe.update(row(5))
    with pytest.raises(ValueError, match="create_dataset"):
        fe.get_online_features("user", k="a", as_of=hour(4))


def test_clocks(caplog):
    by_event, by_wall = engine(RECENT), engine(RECENT, clock="wall")
    for fe in (by_event, by_wall):
        fe.update(row(0, k="a"))
        fe.update(row(2, k="b"))
    assert [by_event.get_online_features("user", k=key)["recent"] for key in "ab"] == [0, 1]
    assert [by_wall.get_online_features("user", k=key)["recent"] for key in "ab"] == [0, 0]
    assert caplog.text.count("every window is empty") == 1


@pytest.mark.parametrize(
    ("options", "allowed", "refused"),
    [({}, 23 * 60, 25 * 60), ({"clock": "wall"}, 4, 6), ({"max_future": "2h"}, 119, 121)],
)
def test_a_bad_clock_cannot_empty_the_windows(options, allowed, refused):
    fe, now = engine(COUNT, **options), datetime.now(UTC)
    with pytest.raises(ValueError, match="ahead of now"):
        fe.update({"k": "a", "ts": now + timedelta(minutes=refused)})
    assert fe.update({"k": "a", "ts": now + timedelta(minutes=allowed)}) == {"user": {"n": 1}}


def test_a_retry_counts_once_however_late_the_event_was():
    fe = engine(COUNT, event_id_col="id")
    fe.update(row(1000, id="new"))
    assert [fe.update(row(0, id="old"))["user"]["n"] for _ in range(2)] == [2, 2]
    assert [fe.update(row(0, id=None))["user"]["n"] for _ in range(2)] == [3, 4]


@pytest.mark.parametrize(
    "spelling",
    [
        datetime(2024, 1, 2, 1, tzinfo=timezone(timedelta(hours=1))),
        date(2024, 1, 2),
        pd.Timestamp("2024-01-01 19:00:00.000000999", tz="America/New_York"),
        np.datetime64("2024-01-02", "D"),
        np.datetime64("2024-01-02", "ns"),
        "2024-01-02",
        "2024-01-02T00:00:00Z",
    ],
)
def test_timestamps_in_any_spelling(spelling):
    fe = engine(Feature("age", USER, "time_since_last"))
    fe.update({"k": "a", "ts": spelling})
    assert fe.get_online_features("user", k="a", as_of=hour(25)) == {"age": 3600.0}


def test_keys_convert_only_without_loss():
    fe = engine(COUNT)
    for key in (7, "7", 7.0, np.int32(7), Decimal(7)):
        fe.update(row(0, k=key))
    assert fe.get_online_features("user", k="7") == {"n": 5}
    with pytest.raises(ValueError, match=r"column 'k'.*7\.5"):
        fe.update(row(0, k=7.5))
    assert fe.update(row(0, k=None)) == {}
    assert fe.get_online_features("user", k=None) == {"n": None}

    fe, key = engine(COUNT), uuid.uuid4()
    fe.update(row(0, k=key))
    assert fe.get_online_features("user", k=str(key).upper()) == {"n": 1}


def test_values_are_plain_and_the_callers_own():
    fe = engine(TOTAL, LAST, Feature("tags", USER, "last", on="tags"))
    tags = ["x"]
    values = fe.update(pd.Series(row(0, np.int64(2), tags=tags)))["user"]
    assert [type(value) for value in values.values()] == [int, int, list]
    tags.append("theirs")
    values["tags"].append("mine")
    assert fe.get_online_features("user", k="a") == {"total": 2, "last": 2, "tags": ["x"]}
    values = fe.update(row(1, Decimal("0.5"), tags=None))["user"]
    assert [repr(value) for value in values.values()] == ["2.5", "0.5", "None"]


def test_types_widen_and_integers_stay_exact():
    fe = engine(TOTAL, Feature("top", USER, "max", on="day"))
    fe.update(row(0, 2**70, day=date(2024, 1, 2)))
    assert fe.update(row(1, 1, day=hour(3)))["user"] == {"total": 2**70 + 1, "top": hour(24)}
    fe.update(row(2, 1, "b", day=None))
    assert fe.update(row(3, "2.5", "b", day=None))["user"]["total"] == 3.5


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"ts": "soon"}, "column 'ts'.*'soon'"),
        ({"ts": 1700000000}, "column 'ts'.*1700000000.*unit"),
        ({"ts": None}, "column 'ts'.*null"),
        ({"x": "many"}, "column 'x'.*'many'"),
        ({"x": 10**40}, "column 'x'.*38 digits"),
        ({"p": "half \ud800"}, "column 'p'"),
    ],
)
@pytest.mark.parametrize("is_first", [True, False])
def test_a_refused_row_changes_nothing(tmp_path, bad, message, is_first):
    fe = engine(Feature("n", Entity("product", "p"), "count"), TOTAL, path=tmp_path / "store")
    if not is_first:
        fe.update(row(0, p="p"))
    with pytest.raises(ValueError, match=message):
        fe.update(row(1, p="p") | bad)
    assert (tmp_path / "store").exists() != is_first
    assert fe.update(row(2, p="p")) == {"product": {"n": 2 - is_first}, "user": {"total": 2 - is_first}}


def test_a_list_with_a_bad_row_is_refused_whole():
    fe = engine(COUNT)
    with pytest.raises(ValueError, match="row 1: column 'k'"):
        fe.update_many([row(0, k=1), row(1, k="one")])
    assert fe.update_many([row(0, k="one")]) == [{"user": {"n": 1}}]


def test_missing_columns(caplog):
    fe = engine(TOTAL, Feature("n", Entity("product", "p"), "count"))
    for missing in ("ts", "x"):
        with pytest.raises(ValueError, match=f"no .*column '{missing}'"):
            fe.update({name: value for name, value in row(0, p=1).items() if name != missing})
    assert fe.update(row(0)) == {"user": {"total": 1}}
    assert "no key column 'p'" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"aggregation": "middle", "on": "x"}, "'middle' is unknown"),
        ({"aggregation": "sum"}, "needs the column"),
        ({"aggregation": "count", "window": "7x"}, "user.f: window '7x' is not valid"),
        ({"aggregation": "count", "window": "0d"}, "not valid"),
        ({"aggregation": "count", "window": "99999d"}, "limit"),
        ({"aggregation": "count", "where": "x > (select 1)"}, "user.f"),
        ({"aggregation": "count", "where": 3}, "neither SQL"),
    ],
)
def test_bad_definitions(options, message):
    with pytest.raises(ValueError, match=message):
        Feature("f", USER, **options)


def test_a_name_in_use():
    fe = engine(Feature("big", USER, "count", where=lambda g: g.x > 1))
    fe.register(Feature("big", USER, "count", where=lambda g: g.x > 1))
    with pytest.raises(ValueError, match="different feature named 'big'"):
        fe.register(Feature("big", USER, "count", where=lambda g: g.x > 2))
    with pytest.raises(ValueError, match="keyed by"):
        fe.register(Feature("other", Entity("user", "id"), "count"))


def test_names_stay_text(tmp_path):
    name = "a'b\"\n{{ 1 }}/../%"
    fe = engine(Feature(name, Entity(name, name), "last", on=f"{name}2"), path=tmp_path)
    assert fe.update({name: 1, f"{name}2": name, "ts": hour(0)}) == {name: {name: name}}
    fe.close()
    assert [record.value for record in fe.get_offline_features(name, **{name: 1})] == [name]


def test_a_function_sees_the_window_and_may_fail_safely():
    def spread(g):
        return 1 / int(g["x"].iloc[-1]) + len(g)

    fe = engine(COUNT, Feature("f", USER, spread, window="2h", where="x < 9"))
    assert [fe.update(row(at, x))["user"]["f"] for at, x in [(0, 1), (1, 9), (2, 2), (3, 4)]] == [
        2,
        2,
        2.5,
        2.25,
    ]
    with pytest.raises(ZeroDivisionError):
        fe.update(row(4, 0))
    assert fe.get_online_features("user", k="a", as_of=hour(9)) == {"n": 4, "f": None}


def test_sql_names_ignore_case():
    fe = engine(Feature("big", USER, "count", where="X > 1"))
    assert fe.update(row(0, 2)) == {"user": {"big": 1}}


def test_a_column_that_no_function_reads_may_hold_anything():
    fe = engine(Feature("f", USER, len))
    assert fe.update(row(0, bucket=pd.Interval(0, 1), grid={(1, 2): 3})) == {"user": {"f": 1}}


def test_an_update_that_is_interrupted_anywhere_is_taken_whole_or_not_at_all(tmp_path):
    features = [COUNT, TOTAL, Feature("top", USER, "max", on="x", window="20m")]
    fe, taken = engine(*features, path=tmp_path, event_id_col="id"), list(range(40))
    fe.update_many([row(x / 60, x, id=x) for x in taken])
    for calls in range(1, 300):
        left = iter(range(calls))

        def interrupt(frame, event, argument, left=left):
            if event in ("call", "c_return") and next(left, None) is None:
                raise KeyboardInterrupt

        x = taken[-1] + 1
        try:
            sys.setprofile(interrupt)
            fe.update(row(x / 60, x, id=x))
            sys.setprofile(None)
            break
        except KeyboardInterrupt:
            found = fe.get_online_features("user", k="a", as_of=hour(x / 60))
        taken += [x] * (found["n"] > len(taken))
        assert found == {"n": len(taken), "total": sum(taken), "top": taken[-1]}
        assert engine(COUNT, path=tmp_path).get_online_features("user", k="a") == {"n": len(taken)}
    assert 30 < calls < 299


def test_threads_share_an_engine(tmp_path):
    with engine(COUNT, RECENT, path=tmp_path) as fe, ThreadPoolExecutor(4) as pool:

        def work(number):
            fe.get_online_features("user", k="a")
            return fe.update(row(0))["user"]["n"]

        assert sorted(pool.map(work, range(4000))) == list(range(1, 4001))
    assert history(fe, "n") == list(range(1, 4001))
    with pytest.raises(StoreError, match="closed"):
        fe.update(row(5))


def test_a_key_holds_only_its_widest_window():
    names = ("mean", "std", "min", "last", "mode", "nunique")
    features = [Feature(name, USER, name, on="x", window="30h") for name in names]
    fe, sizes = engine(TOTAL, Feature("top", USER, "max", on="x"), *features), []
    tracemalloc.start()
    for number in range(4000):
        fe.update(row(number, number))
        if number % 1000 == 999:
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[0] < 30_000  # the events alone would take 500,000 bytes


def test_serving_imports_no_compiler_and_no_dbt():
    program = """
import sys
from dbt_feature_store import Entity, Feature, FeatureEngine
fe = FeatureEngine(offline_path=None)
fe.register(Feature("n", Entity("user", "k"), "count", window="1h", where=lambda g: g.k > 0))
fe.update({"k": 1, "ts": "2024-01-01"})
print(fe.get_online_features("user", k=1), {"numba", "dbt", "duckdb"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "{'n': 1} set()\n"


def test_a_list_is_refused_whole_if_a_function_fails_on_a_later_window():
    fe = engine(COUNT, Feature("f", USER, lambda g: 1 / (3 - len(g))))
    fe.update(row(0))
    with pytest.raises(ZeroDivisionError):
        fe.update_many([row(1), row(2)])
    assert fe.get_online_features("user", k="a") == {"n": 1, "f": 0.5}


def test_a_function_that_reads_a_missing_column_is_told_so():
    for function in (lambda g: g.y.sum(), lambda g: g["y"].sum()):
        with pytest.raises(ValueError, match=r"user\.f: the function reads 'y'"):
            engine(Feature("f", USER, function)).update(row(0))


def test_a_type_widens_under_a_filter_on_the_whole_group():
    fe = engine(Feature("top", USER, "max", on="x", where=lambda g: g.k == g.k.iloc[0]))
    fe.update(row(0, date(2024, 1, 1)))
    assert fe.update(row(1, hour(5))) == {"user": {"top": hour(5)}}


def test_the_timestamp_is_no_event_id():
    with pytest.raises(ValueError, match="event_id_col 'ts'"):
        engine(event_id_col="ts")
