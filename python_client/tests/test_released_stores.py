"""Stores that earlier releases wrote open whole, and take more events."""

from pathlib import Path
from shutil import copytree

import duckdb
import pandas as pd
import pytest
from brute_force import History
from dbt_feature_store import Entity, Feature
from engines import USER, engine, history, hour, restored, row
from released_stores import (
    EVERY_AGGREGATION,
    PAID,
    STORES,
    assert_answers,
    event,
    expected_in,
    records_gained,
    unpacked,
)


@pytest.mark.parametrize(("name", "gained"), list(zip(STORES, [2, 1, 0, 1], strict=True)))
def test_a_store_of_0_1_1(tmp_path, name, gained):
    expected, (features, options) = expected_in(unpacked(name, tmp_path)), STORES[name]
    with restored(*features, path=tmp_path / "store", **options) as fe:
        assert_answers(fe, expected["lookups"])
        assert records_gained(fe, expected["history"]) == 0
        fe.update_many(map(event, expected["further_events"]))
        assert_answers(fe, expected["later_lookups"])
    fe = restored(*features, path=tmp_path / "store", **options)
    assert_answers(fe, expected["later_lookups"])
    assert records_gained(fe, expected["history"]) == gained


def test_a_store_of_0_1_0(tmp_path):
    """It was killed with a snapshot at 40 events, 55 in Parquet and 5 more in the log."""
    events = [row(at / 2, None if at % 7 == 3 else float(at * at % 11)) for at in range(61)]
    metas = [
        {"name": feature.name, "aggregation": feature.aggregation, "column": "x", "window": feature.window}
        for feature in EVERY_AGGREGATION
    ]
    meta = {"entity_column": "k", "timestamp_column": "ts", "features": metas}
    with restored(*EVERY_AGGREGATION, path=unpacked("from_0.1.0", tmp_path)) as fe:
        assert fe.update(events[-1])["user"] == History(meta, events, ties="arrival").at(("a",), hour(30))
        assert history(fe, "count_ever") == list(range(1, 62))


def test_reading_leaves_a_store_in_its_format_and_writing_keeps_its_history_readable(tmp_path):
    store, (features, _) = unpacked("run_twice", tmp_path) / "store", STORES["run_twice"]
    files = {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}
    fe = restored(*features, path=store)
    assert files == {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}
    fe.update(event(45))
    fe.close()
    query = "select count(n) from read_parquet(?, union_by_name = true)"
    assert duckdb.connect().execute(query, [f"{store}/history/user/*/*.parquet"]).fetchall() == [(86,)]
    assert all(path.read_bytes() == data for path, data in files.items() if path.suffix == ".parquet")


def test_an_upgrade_that_is_killed_anywhere_is_done_again(tmp_path, monkeypatch):
    expected, kills = expected_in(unpacked("registered_later", tmp_path)), []

    def copying_first(operation):
        def run(*arguments, **options):
            kills.append(copytree(tmp_path / "store", tmp_path / str(len(kills))))
            return operation(*arguments, **options)

        return run

    with monkeypatch.context() as patch, engine(path=tmp_path / "store") as fe:
        for name in ("replace", "unlink"):
            patch.setattr(Path, name, copying_first(getattr(Path, name)))
        fe.lock_store()
    assert len(kills) > 8
    for store in kills:
        with engine(*STORES["registered_later"][0], path=store) as fe:
            fe.lock_store()
            assert_answers(fe, expected["lookups"])
            assert records_gained(fe, expected["history"]) == 0


def test_what_format_1_did_not_keep_is_none_until_it_is_supplied(either_way, tmp_path):
    added = [
        Feature("total", USER, "sum", "x"),
        Feature("recent", USER, "sum", "x", "1h"),
        Feature("kinds", USER, lambda g: g["kind"].nunique()),
        Feature("visits", Entity("shop", "shop"), "count"),
    ]
    store, rows = unpacked("run_twice", tmp_path) / "store", [event(number) for number in range(45)]

    def answers(fe):
        return [
            *fe.get_online_features("user", k=1).values(),
            *fe.get_online_features("shop", shop="a").values(),
        ]

    with engine(PAID[0], *added, path=store) as fe:
        assert answers(fe) == [15, None, None, None, None]
        fe.update(rows[0] | {"k": 1, "ts": hour(100), "x": 2.0})
        assert answers(fe) == [16, None, 2, None, None]
        assert fe.compute(pd.DataFrame(rows))["rows_already_seen"] == 45
        total = 2 + sum(one["x"] or 0 for one in rows if one["k"] == 1)
        assert answers(fe) == [16, total, 2, 2, 24]
    assert answers(engine(PAID[0], *added, path=store)) == [16, total, 2, 2, 24]
