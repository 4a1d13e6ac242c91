"""History, restoring, and what survives a crash."""

import json
import random
import re
import resource
import signal
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from shutil import copytree, rmtree

import duckdb
import numpy as np
import pandas as pd
import pytest
from dbt_feature_store import Entity, Feature, StoreError
from engines import COUNT, TOTAL, USER, engine, history, hour, restored, row

RECENT = Feature("recent", USER, "sum", on="x", window="2h")


def write(path, *features, hours, k="a", restore=False):
    with (restored if restore else engine)(*features, path=path) as fe:
        for at in hours:
            fe.update(row(at, at, k, unread=0))


def test_a_restart_goes_on(tmp_path):
    fe = engine(COUNT, RECENT, path=tmp_path)
    for at in range(3):
        fe.update(row(at, at))
    fe.flush()
    fe = engine(COUNT, RECENT, path=tmp_path)
    assert fe.restore_online_from_offline() == 1
    assert fe.update(row(3, 3)) == {"user": {"n": 4, "recent": 6}}
    assert history(fe, "n") == [1, 2, 3, 4]
    assert history(fe, "n", as_of=hour(1)) == [1, 2]


def test_duckdb_and_pandas_read_the_history(tmp_path):
    features = [COUNT, Feature("last", USER, "last", on="t"), Feature("mean", USER, "mean", on="x"), TOTAL]
    with engine(*features, path=tmp_path) as fe:
        fe.update(row(0, 1, t=None))
        fe.update(row(1, 2.5, t="text"))
        fe.compute(pd.DataFrame([row(2, 1, "b", t="more")]))
    expected = [
        ("a", hour(0), 1, None, 1.0, 1.0),
        ("a", hour(1), 2, "text", 1.75, 3.5),
        ("b", hour(2), 1, "more", 1.0, 1.0),
    ]
    query = "select k, ts, n, last, mean, total from read_parquet(?) order by ts"
    assert duckdb.connect().execute(query, [f"{tmp_path}/history/user/*/*.parquet"]).fetchall() == expected
    assert list(pd.read_parquet(tmp_path / "history/user")["total"]) == [1, 3.5, 1]
    assert json.loads((tmp_path / "format.json").read_text()) == {"format": 2}


def test_types_that_widen_between_files(tmp_path):
    with engine(TOTAL, Feature("f", USER, lambda g: [None, 1, 2.5, "text"][len(g) - 1]), path=tmp_path) as fe:
        for at, x in enumerate([None, 1, 2.5, 1]):
            fe.update(row(at, x))
            fe.flush()
    assert (history(fe, "total"), history(fe, "f")) == ([0, 1, 3.5, 4.5], [None, 1, 2.5, "text"])
    assert restored(TOTAL, path=tmp_path).get_online_features("user", k="a") == {"total": 4.5}


def test_small_files_are_compacted_and_none_is_overwritten(tmp_path):
    seen = {}
    with engine(COUNT, path=tmp_path) as fe:
        for at in range(150):
            fe.update(row(at, k="ab"[at % 2]))
            fe.flush()
            for path in tmp_path.rglob("*.parquet"):
                assert seen.setdefault(path, path.stat().st_mtime_ns) == path.stat().st_mtime_ns
    assert len(list(tmp_path.rglob("*.parquet"))) <= 12
    assert history(fe, "n") == list(range(1, 76))


def test_records_reach_parquet_without_a_flush(tmp_path, monkeypatch):
    fe = engine(COUNT, path=tmp_path)
    for _ in range(501):
        fe.update(row(0))
    assert len(pd.read_parquet(tmp_path / "history/user")) == 500
    monkeypatch.setattr("dbt_feature_store.offline.store.monotonic", lambda: time.monotonic() + 61)
    fe.update(row(0))
    assert len(pd.read_parquet(tmp_path / "history/user")) == 501


def bytes_read():
    return int(re.search(r"rchar: (\d+)", Path("/proc/self/io").read_text())[1])


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_read_skips_other_keys(tmp_path):
    keys = np.arange(500_000, 0, -1)
    with engine(TOTAL, path=tmp_path) as fe:
        fe.compute(pd.DataFrame({"k": keys, "ts": hour(0), "x": np.sqrt(keys)}))
    history(fe, "total", 1)  # which imports, and checks the file
    before = bytes_read()
    assert history(fe, "total", 49) == [7]
    assert 0 < bytes_read() - before < next(tmp_path.rglob("*.parquet")).stat().st_size / 8


def test_restoring_replays_only_what_the_snapshot_lacks(tmp_path):
    for hours in (range(1500), range(1500, 1510)):
        write(tmp_path, COUNT, RECENT, hours=hours)
    for path in sorted(tmp_path.glob("events/*/*"))[:-1]:
        path.unlink()
    found = engine(COUNT, RECENT, path=tmp_path).get_online_features("user", k="a")
    assert found == {"n": 1510, "recent": 1507 + 1508 + 1509}
    with pytest.raises(StoreError, match=r"arrows has been deleted"):
        engine(COUNT, path=tmp_path).get_online_features("user", k="a")


def test_changed_and_added_features_cover_the_stored_events(tmp_path, small_files):
    write(tmp_path, RECENT, hours=range(50))
    wider = Feature("recent", USER, "sum", on="x", window="3h")
    write(tmp_path, wider, COUNT, hours=[50])
    added = [
        Feature("median", USER, lambda g: g.x.median(), on="x"),
        Feature("unread", USER, lambda g: g.unread.count()),
        Feature("absent", USER, "max", on="y"),
        Feature("n", Entity("other", "unread"), "count"),
    ]
    fe = engine(wider, COUNT, *added, path=tmp_path)
    values = {"recent": 47 + 48 + 49 + 50, "n": 51, "median": 25, "unread": 51, "absent": None}
    assert fe.get_online_features("user", k="a") == values
    assert fe.get_online_features("other", unread=0) == {"n": 51}


def test_a_feature_that_the_stored_events_do_not_fit_is_refused(tmp_path):
    fe = engine(COUNT, path=tmp_path)
    fe.update(row(0, "text"))
    fe.register(TOTAL)
    with pytest.raises(StoreError, match=r"'user' cannot be computed.*'text'"):
        fe.update(row(1))
    assert fe.update(row(1)) == {"user": {"n": 2}}


def test_a_column_keeps_its_type_across_restarts(tmp_path):
    top, key = Feature("top", USER, "max", on="x"), uuid.uuid4()
    with engine(top, path=tmp_path) as fe:
        fe.update(row(0, "text", key))
    with pytest.raises(ValueError, match="9 is not text"):
        engine(top, path=tmp_path).update(row(0, 9, key))
    assert engine(top, path=tmp_path).get_online_features("user", k=str(key).upper()) == {"top": "text"}


def test_a_boolean_in_the_log_widens_to_a_decimal(tmp_path):
    with engine(TOTAL, path=tmp_path) as fe:
        fe.update_many([row(0, True), row(1, Decimal("1.5"))])
    assert restored(TOTAL, path=tmp_path).get_online_features("user", k="a") == {"total": 2.5}


def test_restoring_counts_a_key_once_in_all_of_its_tables(tmp_path):
    fe = engine(COUNT, path=tmp_path)
    fe.update(row(0))
    fe.register(TOTAL)
    fe.update(row(1))
    assert fe.restore_online_from_offline() == 1


def test_an_engine_whose_store_was_deleted_leaves_the_next_one_alone(tmp_path):
    old = engine(COUNT, path=tmp_path)
    old.update(row(0, k="old"))
    rmtree(tmp_path)
    with engine(COUNT, path=tmp_path) as new:
        new.update(row(0))
        new.flush()
        new.update(row(1))
        with pytest.raises(StoreError, match="deleted or moved"):
            old.flush()
        old.close()
        assert restored(COUNT, path=tmp_path).get_online_features("user", k="a") == {"n": 2}


def test_one_writer_and_any_readers(tmp_path):
    first, second = engine(COUNT, path=tmp_path), engine(COUNT, path=tmp_path)
    first.update(row(0))
    second.restore_online_from_offline()
    with pytest.raises(StoreError, match="another engine is writing"):
        second.update(row(1))
    first.update(row(1))
    assert history(engine(path=tmp_path), "n") == [1, 2]
    first.close()
    assert second.update(row(2)) == {"user": {"n": 3}}


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "format.json").write_text('{"format": 3}')
    with pytest.raises(StoreError, match="format 3"):
        restored(COUNT, path=tmp_path)


WRITER = """
import os, sys
from engines import COUNT, TOTAL, restored, row
from dbt_feature_store.offline import store

store.EVENTS_PER_FILE = 50
fe = restored(COUNT, TOTAL, path=sys.argv[1])
count = fe.get_online_features("user", k="a")["n"]
while True:
    count = fe.update(row(count / 60, count))["user"]["n"]
    os.write(1, b"%d\\n" % count)
"""


def test_kills_at_random_moments_lose_nothing(tmp_path):
    moments = random.Random(0)
    for _ in range(6):
        command = [sys.executable, "-c", WRITER, tmp_path]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parent) as process:
            lines = [process.stdout.readline()]
            until = time.monotonic() + moments.uniform(0, 0.3)
            while time.monotonic() < until:  # a reader in another process, while files come and go
                counts = history(engine(path=tmp_path), "n")
                assert counts == list(range(1, len(counts) + 1))
            process.kill()
            acknowledged = int((lines + process.stdout.readlines())[-1])
        fe = restored(COUNT, TOTAL, path=tmp_path)
        values = fe.get_online_features("user", k="a")
        assert values["n"] in (acknowledged, acknowledged + 1)
        assert values["total"] == sum(range(values["n"]))
        assert history(fe, "n") == list(range(1, values["n"] + 1))


def test_a_kill_between_any_two_file_operations(tmp_path, monkeypatch, small_files):
    features, live, kills = (COUNT, Feature("n", Entity("product", "p"), "count")), tmp_path / "live", []
    rows, acknowledged = [row(at, p=1) for at in range(9)], 0

    def copying_first(operation):
        def run(*arguments, **options):
            kills.append((copytree(live, tmp_path / str(len(kills))), acknowledged))
            return operation(*arguments, **options)

        return run

    with monkeypatch.context() as patch, engine(*features, path=live) as fe:
        for name in ("replace", "unlink"):
            patch.setattr(Path, name, copying_first(getattr(Path, name)))
        for one in rows:
            fe.compute(pd.DataFrame([one])) if acknowledged % 2 else fe.update(one)
            acknowledged += 1
    assert len(kills) > 40
    for path, least in kills:
        with restored(*features, path=path) as fe:
            assert fe.get_online_features("user", k="a")["n"] in (least, least + 1)
            fe.lock_store()
            fe.compute(pd.DataFrame(rows))
        for entity in ("user", "product"):
            assert sorted(pd.read_parquet(path / "history" / entity)["n"]) == list(range(1, 10))


def test_files_that_a_killed_merge_replaced_are_deleted(tmp_path):
    for at in range(7):
        write(tmp_path / "store", COUNT, hours=[at], restore=True)
    unmerged = copytree(tmp_path / "store/history", tmp_path / "unmerged")
    write(tmp_path / "store", COUNT, hours=[7], restore=True)
    copytree(unmerged, tmp_path / "store/history", dirs_exist_ok=True)
    write(tmp_path / "store", COUNT, Feature("m", USER, "count"), hours=[8], restore=True)
    assert list(pd.read_parquet(tmp_path / "store/history/user")["n"]) == list(range(1, 10))


@pytest.mark.parametrize("tear", [lambda used: used[:-3], lambda used: used[:-3] + bytes(99)])
def test_a_torn_last_write_costs_only_that_event(tmp_path, tear):
    fe = engine(COUNT, path=tmp_path / "live")
    for at in range(3):
        fe.update(row(at))
    log = copytree(tmp_path / "live", tmp_path / "torn") / "log"
    log.write_bytes(tear(log.read_bytes().rstrip(b"\0")))
    write(log.parent, COUNT, hours=[5], restore=True)
    assert history(engine(path=log.parent), "n") == [1, 2, 3]


@contextmanager
def files_limited_to(size):
    """The kernel refuses to grow any file past this, as it does on a full disk."""
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_full_disk_refuses_events_and_loses_none(tmp_path):
    fe = engine(COUNT, TOTAL, path=tmp_path)
    count = fe.update(row(0))["user"]["n"]
    with files_limited_to(100):
        with pytest.raises(OSError, match="too large"):
            while count < 100_000:
                count = fe.update(row(0))["user"]["n"]
        for write_more in (lambda: fe.update(row(0)), fe.flush, lambda: fe.compute(pd.DataFrame([row(1)]))):
            with pytest.raises(OSError, match="too large"):
                write_more()
    assert fe.get_online_features("user", k="a")["n"] == count
    assert restored(COUNT, path=tmp_path).get_online_features("user", k="a") == {"n": count}
    assert fe.update(row(1))["user"]["n"] == count + 1
    fe.close()
    assert history(fe, "n") == list(range(1, count + 2))
    assert not list(tmp_path.rglob("*.unfinished"))


def test_an_event_too_large_for_the_disk_changes_nothing(tmp_path):
    fe = engine(COUNT, Feature("last", USER, "last", on="x"), path=tmp_path)
    fe.update(row(0, "small"))
    with files_limited_to(200_000):
        with pytest.raises(OSError, match="too large"):
            fe.update_many([row(1, "small"), row(2, "x" * 300_000)])
        assert fe.update(row(3, "small"))["user"]["n"] == 2
    assert history(engine(path=tmp_path), "n") == [1, 2]


@pytest.mark.large
def test_over_two_gigabytes_of_text(tmp_path):
    texts = [str(n) * 250_000_000 for n in range(9)]
    with engine(Feature("last", USER, "last", on="x"), path=tmp_path) as fe:
        fe.compute(pd.DataFrame([row(n, text, n) for n, text in enumerate(texts)]))
    assert history(fe, "last", 8) == [texts[8]]
    assert engine(COUNT, path=tmp_path).restore_online_from_offline() == 9
