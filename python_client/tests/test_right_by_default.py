"""Ordinary use that could give a wrong value without a word: restarts, reordering, retries and cut frames."""

import logging
import os
import threading
import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest
from dbt_feature_store import Entity, Feature
from engines import COUNT, TOTAL, USER, engine, history, hour, row, values_of

LAST = Feature("last", USER, "last", on="x")
RECENT = Feature("recent", USER, "sum", on="x", window="2h")
MINUTE = 1 / 60


@pytest.fixture(params=["with a store", "without"])
def path(request, tmp_path):
    return tmp_path if request.param == "with a store" else None


def looked_up(fe, k="a", **options):
    return fe.get_online_features("user", k=k, **options)


def test_an_engine_goes_on_from_its_store_unasked(tmp_path):
    with engine(TOTAL, path=tmp_path) as fe:
        fe.update_many([row(0, 100), row(1, 100)])
    assert engine(TOTAL, path=tmp_path).update(row(2, 1)) == {"user": {"total": 201}}


def test_an_event_is_answered_for_its_own_time():
    fe = engine(LAST, COUNT)
    fe.update(row(1, 5))
    assert fe.update(row(1, 900) | {"ts": hour(1) - timedelta(milliseconds=1)})["user"] == {
        "last": 900,
        "n": 1,
    }
    assert fe.update(row(1 - 5 * MINUTE, 7))["user"] == {"last": 7, "n": 1}
    assert fe.update(row(1 - 6 * MINUTE, 8))["user"] == {"last": 5, "n": 4}


def test_a_retry_is_answered_as_its_first_attempt():
    fe = engine(TOTAL, event_id_col="id")
    fe.update_many([row(0, 1, id="z"), row(0, 2, id="a"), row(MINUTE, 4, id="m")])
    retries = [row(0, 1, id="z"), row(2 * MINUTE, 2, id="a")]
    assert [answer["user"]["total"] for answer in fe.update_many(retries)] == [1, 3]


def test_a_lookup_may_be_up_to_five_minutes_before_the_newest_event():
    fe = engine(COUNT)
    fe.update_many([row(at * MINUTE) for at in range(100)])
    assert looked_up(fe, as_of=hour(94 * MINUTE)) == {"n": 95}
    with pytest.raises(ValueError, match="create_dataset"):
        looked_up(fe, as_of=hour(94 * MINUTE) - timedelta(microseconds=1))


def test_the_event_clock_never_passes_the_wall_clock():
    fe, now = engine(Feature("n", USER, "count", window="1h")), datetime.now(UTC)
    fe.update_many([{"k": 1, "ts": now}, {"k": 2, "ts": now + timedelta(hours=2)}])
    assert [looked_up(fe, k)["n"] for k in (1, 2)] == [1, 1]


@pytest.mark.parametrize("ids", [["a", "b"], [None, None], None])
def test_a_frame_may_be_cut_between_ties(either_way, path, ids):
    fe = engine(TOTAL, path=path, event_id_col=ids and "id")
    frames = [pd.DataFrame([row(0, x, id=ids and ids[n])]) for n, x in enumerate([10, 5])]
    assert [fe.compute(frame)["rows_already_seen"] for frame in frames * 2] == [0, 0, 1, 1]
    assert looked_up(fe) == {"total": 15}


def test_a_column_that_no_feature_reads_tells_ties_apart(either_way, tmp_path):
    fe = engine(COUNT, path=tmp_path)
    for x in (10, 5, 5):
        fe.compute(pd.DataFrame([row(0, x)]))
    fe.compute(pd.DataFrame([row(0, 10.0, added=1), row(0, 10.0, added=2)]).astype({"ts": str}))
    assert looked_up(fe) == {"n": 3}


def test_a_frame_may_be_older_than_the_live_events(either_way, path):
    fe = engine(TOTAL, path=path)
    fe.update(row(9, 1))
    fe.compute(pd.DataFrame([row(at, 10) for at in range(3)]))
    assert looked_up(fe) == {"total": 31}


def test_without_a_store_old_rows_are_known_only_all_together(either_way):
    fe, log = engine(COUNT, RECENT), pd.DataFrame([row(at) for at in range(100)])
    fe.compute(log)
    assert fe.compute(log)["rows_already_seen"] == 100
    with pytest.raises(ValueError, match="cannot tell"):
        fe.compute(pd.DataFrame([row(200), row(5)]))
    assert looked_up(fe) == {"n": 100, "recent": 3}


def test_an_id_counts_once_however_late_its_retry(either_way, tmp_path):
    with engine(TOTAL, path=tmp_path, event_id_col="id") as fe:
        fe.update(row(0, 100, id="a"))
        fe.compute(pd.DataFrame([row(24.001 + at, 0, id=f"b{at}") for at in range(1100)]))
        assert fe.update(row(0, 100, id="a")) == {"user": {"total": 100}}
    fe = engine(TOTAL, path=tmp_path, event_id_col="id")
    assert fe.update(row(2000, 100, id="a")) == {"user": {"total": 100}}
    assert (
        fe.compute(pd.DataFrame([row(2000, 7, id="b3"), row(2000, 1, "b", id="a")]))["rows_already_seen"] == 1
    )


def test_a_feature_registered_later_covers_the_stored_events(tmp_path):
    fe = engine(LAST, path=tmp_path)
    fe.update_many([row(0, y=1, p=1), row(1, y=2, p=1), row(1, k=None, y=4, p=1)])
    fe.register(COUNT)
    fe.register(Feature("ys", Entity("product", "p"), "sum", on="y"))
    assert fe.update(row(2, y=8, p=1)) == {"user": {"last": 1, "n": 3}, "product": {"ys": 15}}


def test_without_a_store_it_is_none_until_its_window_has_passed_them(either_way):
    fe, rows = engine(COUNT), [row(0, 1), row(1, 2), row(0, 4, "b")]
    fe.update_many(rows)
    fe.register(TOTAL)
    fe.register(RECENT)
    assert fe.update(row(3, 8))["user"] == {"n": 3, "total": None, "recent": None}
    assert fe.update(row(3.5, 16))["user"] == {"n": 4, "total": None, "recent": 24}
    assert fe.update(row(4, 1, "new"))["user"] == {"n": 1, "total": 1, "recent": 1}
    fe.compute(pd.DataFrame(rows[:2]))
    assert [looked_up(fe, k)["total"] for k in "ab"] == [27, None]
    assert looked_up(fe)["n"] == 4


def test_without_a_store_a_new_entity_is_none_until_it_has_had_every_event():
    fe, rows = engine(COUNT), [row(0, p=1), row(1, p=1)]
    fe.update_many(rows)
    fe.register(Feature("n", Entity("product", "p"), "count"))
    assert fe.update(row(2, p=1))["product"] == {"n": None}
    fe.compute(pd.DataFrame(rows))
    assert fe.get_online_features("product", p=1) == {"n": 3}


def test_a_row_that_no_entity_can_take_is_refused():
    with pytest.raises(ValueError, match="no key column 'k'; it has 'userid', 'ts'"):
        engine(COUNT).update({"userid": 1, "ts": hour(0)})


@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_a_child_that_is_forked_during_a_call_does_not_hang(tmp_path):
    inside = threading.Event()
    fe = engine(COUNT, Feature("slow", USER, lambda g: inside.set() or time.sleep(0.1)), path=tmp_path)
    thread = threading.Thread(target=fe.update_many, args=([row(0), row(1)],))
    thread.start()
    inside.wait()
    if not (child := os.fork()):
        threading.Timer(10, os._exit, [99]).start()
        os._exit(looked_up(fe)["n"])
    thread.join()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2


def test_text_does_not_take_over_a_column_of_numbers(either_way):
    fe = engine(Feature("top", USER, "max", on="x"))
    fe.update(row(0, "1", "other"))
    for give in (fe.update_many, lambda rows: fe.compute(pd.DataFrame(rows))):
        with pytest.raises(ValueError, match="9 is not text"):
            give([row(0, 9), row(1, 100)])


def test_bad_text_among_numbers_is_the_one_named(either_way):
    with pytest.raises(ValueError, match=r"'1,200\.25'"):
        engine(TOTAL).compute(pd.DataFrame([row(0, "20.5"), row(1, "1,200.25")]))


def both_ways(features, column, tmp_path):
    """Each feature's column from `compute()`, which lookups and updates after a restart must go on from."""
    frame = pd.DataFrame({"k": "a", "ts": [hour(at) for at in range(len(column))], "x": column})
    with engine(*features, path=tmp_path) as fe:
        fe.compute(frame)
    found = {feature.name: values_of(frame[f"user:{feature.name}"]) for feature in features}
    fe = engine(*features, path=tmp_path)
    assert looked_up(fe) == {name: values[-1] for name, values in found.items()}
    assert {name: history(fe, name) for name in found} == found
    return found, fe


def test_sums_of_decimals_are_exact(either_way, tmp_path):
    found, fe = both_ways([TOTAL], [Decimal("1000000.10"), Decimal("-1000000.00")], tmp_path)
    assert found == {"total": [1000000.1, 0.1]}
    fe.update_many([row(at, Decimal(10**30) * (-1) ** at) for at in range(2, 102)])
    assert looked_up(fe) == {"total": 0.1}


def test_an_ordered_category_keeps_its_order(either_way, tmp_path):
    features = [Feature(name, USER, name, on="x") for name in ("max", "mode")]
    features.append(Feature("n", USER, "count", where=lambda g: g.x >= "mid"))
    column = pd.Categorical(["low", "high", "mid"], ["low", "mid", "high"], ordered=True)
    found, fe = both_ways(features, column, tmp_path)
    assert found == {"max": ["low", "high", "high"], "mode": ["low"] * 3, "n": [0, 1, 2]}
    answer = fe.update_many([row(at, "mid") for at in range(3, 60)])[-1]["user"]
    assert (answer, type(answer["max"])) == ({"max": "high", "mode": "mid", "n": 59}, str)


def test_a_polars_enum_keeps_its_order(either_way):
    table = pl.DataFrame([row(0, "high"), row(1, "mid")]).cast({"x": pl.Enum(["low", "mid", "high"])})
    assert (
        engine(Feature("top", USER, "max", on="x")).with_features(table)["user:top"].to_list() == ["high"] * 2
    )


def test_durations(either_way, tmp_path):
    features = [Feature(name, USER, name, on="x") for name in ("max", "mean", "sum")]
    found, fe = both_ways(features, pd.to_timedelta([10, 30], "m"), tmp_path)
    assert [values[-1] for values in found.values()] == [timedelta(minutes=m) for m in (30, 20, 40)]
    fe.update_many([row(at, timedelta(minutes=20)) for at in range(2, 50)])
    assert list(looked_up(fe).values()) == [timedelta(minutes=m) for m in (30, 20, 1000)]


@pytest.mark.parametrize("opaque", [False, True])
def test_a_lambda_sees_missing_integers_as_pandas_does(either_way, tmp_path, opaque):
    where = (lambda g: (g.x != 5).copy()) if opaque else (lambda g: g.x != 5)
    found, _ = both_ways(
        [Feature("n", USER, "count", where=where)], pd.array([5, None, 6], "Int64"), tmp_path
    )
    assert found == {"n": [0, 0, 1]}


@pytest.mark.parametrize("opaque", [False, True])
def test_a_lambda_sees_the_users_time_zone(either_way, tmp_path, opaque):
    where = (lambda g: (g.ts.dt.hour >= 20).copy()) if opaque else (lambda g: g.ts.dt.hour >= 20)
    evening = Feature("n", USER, "count", where=where)
    times = pd.date_range("2024-01-01 20:00", periods=4, freq="h", tz="America/New_York")
    frame = pd.DataFrame({"k": "a", "ts": times[:3]})
    with engine(Feature("all", USER, "count"), path=tmp_path) as fe:
        fe.update({"k": "b", "ts": times[0]})
        fe.register(evening)
        fe.compute(frame)
    assert list(frame["user:n"]) == [1, 2, 3]
    fe = engine(evening, path=tmp_path)
    assert (fe.update({"k": "a", "ts": times[3]})["user"], looked_up(fe, "b")) == ({"n": 4}, {"n": 1})


def test_programs_written_for_feature_engine(tmp_path, caplog):
    fe = engine(COUNT, path=tmp_path)
    with caplog.at_level(logging.INFO, "dbt_feature_store"):
        fe.compute(pd.DataFrame([row(0, k=k) for k in "abc"]), verbose=True, log_every=2)
    assert caplog.messages == ["user: 2 of 3 rows", "user: all 3 rows are done"]
    assert fe.get_online_features(entity_name="user", k="a") == {"n": 1}
    [record] = fe.get_offline_features(entity_name="user", feature_name="n", k="a")
    assert (record.entity_name, record.entity_key, record.value) == ("user", "a", 1)


PAGE_VIEWS = Feature("views", Entity("page", "page"), "count")


@pytest.mark.parametrize("also_stored", [{}, {"note": "kept"}])
def test_rows_that_come_again_with_new_columns_fill_them_in(tmp_path, also_stored):
    features = (COUNT, Feature("y", USER, "sum", on="y"), PAGE_VIEWS)
    with engine(COUNT, path=tmp_path) as fe:
        fe.update_many([row(0) | also_stored, row(1) | {"y": 20} | also_stored])  # two shapes in one file
    with engine(*features, path=tmp_path) as fe:
        frame = pd.DataFrame([row(n) | {"y": 10 * (n + 1), "page": 1} for n in range(3)])
        assert fe.compute(frame)["rows_already_seen"] == 2
        assert [record.value for record in fe.get_offline_features("user", "y", k="a")] == [10, 30, 60]
    fe = engine(*features, Feature("notes", USER, "nunique", on="note"), path=tmp_path)
    assert looked_up(fe) == {"n": 3, "y": 60, "notes": len(also_stored)}
    assert fe.get_online_features("page", page=1) == {"views": 3}


def test_rows_of_other_entities_are_not_taken_for_each_other(tmp_path):
    with engine(TOTAL, PAGE_VIEWS, path=tmp_path) as fe:
        fe.compute(pd.DataFrame([row(0, 1)]))
        fe.compute(pd.DataFrame([{"page": 1, "ts": hour(0), "x": 1}]))
        fe.update_many([{"page": 1, "ts": hour(1), "x": "no number"}, row(1, 2)])
    fe = engine(TOTAL, PAGE_VIEWS, path=tmp_path)
    assert (looked_up(fe), fe.get_online_features("page", page=1)) == ({"total": 3}, {"views": 2})


def test_columns_that_differ_only_in_case_stay_apart_in_the_store(tmp_path):
    with engine(TOTAL, path=tmp_path) as fe:
        fe.update_many([{"X": 100} | row(0, 1), row(1, 1)])
    assert looked_up(engine(TOTAL, path=tmp_path)) == {"total": 2}


def test_a_redefined_feature_gets_a_history_of_its_own(tmp_path):
    for aggregation in ("sum", "max", "max"):
        with engine(Feature("f", USER, aggregation, on="x"), path=tmp_path) as fe:
            fe.compute(pd.DataFrame([row(0, 2), row(1, 5)]))
    assert [record.value for record in fe.get_offline_features("user", "f", k="a")] == [2, 2, 7, 5]


@pytest.mark.parametrize(("hours", "x"), [((0.5, *range(1, 198, 2)), 1), (range(0, 200, 2), 2)])
def test_as_many_other_rows_are_not_taken_for_those_summarised(hours, x):
    fe = engine(TOTAL)
    fe.compute(pd.DataFrame([row(n) for n in range(0, 200, 2)]))
    with pytest.raises(ValueError, match="cannot tell"):
        fe.compute(pd.DataFrame([row(n, x) for n in hours]))


def test_ids_that_python_hashes_alike_are_distinct():
    ids = [Decimal("0.5"), Decimal(-1), Decimal(-2)]
    fe = engine(COUNT, event_id_col="id")
    fe.update_many([row(0) | {"id": id} for id in ids * 2])
    assert looked_up(fe) == {"n": 3}


def test_events_that_an_older_index_lacks_are_not_deleted(tmp_path):
    indexes = []
    for n in range(2):
        with engine(COUNT, path=tmp_path) as fe:
            fe.update(row(n))
        indexes.append((tmp_path / "index").read_bytes())
    newer = max(tmp_path.glob("events/rows/*")).read_bytes()
    (tmp_path / "index").write_bytes(indexes[0])
    with engine(COUNT, path=tmp_path) as fe:
        fe.update(row(5))
    assert [path.read_bytes() for path in tmp_path.glob("events/rows/*.unlisted")] == [newer]


@pytest.mark.parametrize("as_frame", [False, True])
def test_a_retry_that_is_new_to_another_entity_stays_a_retry(tmp_path, as_frame):
    rows = [row(5, 1, id=1, page=1), row(0, 100, id=1, page=2)]
    with engine(TOTAL, PAGE_VIEWS, path=tmp_path, event_id_col="id") as fe:
        fe.compute(pd.DataFrame(rows)) if as_frame else fe.update_many(rows)
    again = engine(TOTAL, PAGE_VIEWS, path=tmp_path, event_id_col="id")
    assert looked_up(fe) == looked_up(again) == {"total": 100 if as_frame else 1}


def test_text_that_was_compared_can_later_be_summed(tmp_path):
    with engine(Feature("most", USER, "max", on="x"), path=tmp_path) as fe:
        fe.update_many([row(0, "9"), row(1, "100")])
    assert looked_up(engine(TOTAL, path=tmp_path)) == {"total": 109}


def test_a_frame_that_differs_only_in_unread_columns_is_pointed_out(tmp_path, caplog):
    with engine(TOTAL, path=tmp_path) as fe:
        for score in (0.1, 0.1):
            fe.compute(pd.DataFrame([row(0, score=score), row(1, score=score)]))
        assert not caplog.text
        fe.compute(pd.DataFrame([row(0, score=0.2), row(1, score=0.2)]))
    assert "no feature reads (score)" in caplog.text


@pytest.mark.parametrize("given", [[0], [1], [2, 0], [2, 1, 0]])
def test_filling_in_a_column_keeps_the_order_of_ties(tmp_path, given):
    first = Feature("first", USER, "first", on="x")
    with engine(first, LAST, COUNT, path=tmp_path) as fe:
        fe.compute(pd.DataFrame([row(0, x) for x in range(3)]))
        fe.compute(pd.DataFrame([row(0, x, y=5) for x in given]))
        assert looked_up(fe) == {"first": 0, "last": 2, "n": 3}
