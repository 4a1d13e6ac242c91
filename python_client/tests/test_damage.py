"""Damage to a store is mended from what remains, or named. It is never read as data or overwritten."""

import os
import sys
from pathlib import Path
from random import Random
from shutil import copytree, rmtree

import pandas as pd
import pytest
from dbt_feature_store import Feature, StoreError
from engines import COUNT, TOTAL, USER, engine, history, row

FEATURES = [COUNT, TOTAL, Feature("recent", USER, "max", on="x", window="5h")]
EVENTS = 1450
KINDS = ["format.json", "index", "log", "events/*/*", "history/*/*/*", "state/**/*.arrows"]


def opened(path, *more):
    return engine(*FEATURES, *more, path=path, event_id_col="id")


def answers(path, *more):
    fe = opened(path, *more)
    return [fe.get_online_features("user", k=k) for k in "ab"], history(fe, "total")


@pytest.fixture(scope="module")
def killed(tmp_path_factory):
    """With files of each kind, and 400 events in the log."""
    live, rows = tmp_path_factory.mktemp("live"), [row(n, n, "ab"[n % 2], id=n) for n in range(EVENTS)]
    with opened(live) as fe:
        fe.compute(pd.DataFrame(rows[:1000]))
    with opened(live) as fe:
        fe.update_many(rows[1000:1050])
        fe.flush()
        for one in rows[1050:]:
            fe.update(one)
        return copytree(live, tmp_path_factory.mktemp("killed") / "store")


def flip(data, random):
    place = random.choice(
        [random.randrange(len(data.rstrip(b"\0"))), *[len(data.rstrip(b"\0")) - 1] * (random.random() < 0.1)]
    )
    return data[:place] + bytes([data[place] ^ 1 << random.randrange(8)]) + data[place + 1 :]


def zero_a_run(data, random):
    start = random.randrange(len(data.rstrip(b"\0")) // 2)
    return data[:start] + bytes(len(data[start : start + 64])) + data[start + 64 :]


@pytest.mark.parametrize("kind", KINDS)
def test_any_damage_is_mended_or_named(killed, tmp_path, kind):
    random, store, refusals = Random(kind), tmp_path / "store", 0
    added = [Feature("m", USER, "count")] * kind.startswith(
        "events"
    )  # so that no snapshot spares reading them
    expected = answers(killed, *added)
    assert sum(values["n"] for values in expected[0]) == EVENTS
    for damage in [flip] * 20 + [zero_a_run] * 3 + [lambda data, _: b"", None]:
        rmtree(store, ignore_errors=True)
        file = random.choice(sorted(copytree(killed, store).glob(kind)))
        data = damage and damage(file.read_bytes(), random)
        file.write_bytes(data) if damage else file.unlink()
        try:
            assert answers(store, *added) == expected
        except StoreError as error:
            refusals += 1
            assert file.name in str(error)
            try:
                with opened(store) as fe:
                    fe.update(row(EVENTS, id=-1))
            except StoreError:
                pass
            assert not damage or file.read_bytes() == data
    assert (refusals == 0) == kind.startswith("state")


def test_a_flipped_bit_anywhere_in_the_last_frame_is_not_taken_for_a_torn_end(tmp_path):
    fe = engine(COUNT, path=tmp_path / "live")
    fe.update(row(0))
    start = len((tmp_path / "live/log").read_bytes().rstrip(b"\0"))
    fe.update(row(1))
    log = copytree(tmp_path / "live", tmp_path / "copy") / "log"
    data = log.read_bytes()
    for bit in range(8 * start, 8 * len(data.rstrip(b"\0"))):
        log.write_bytes(data[: bit // 8] + bytes([data[bit // 8] ^ 1 << bit % 8]) + data[bit // 8 + 1 :])
        with pytest.raises(StoreError, match="log is damaged"):
            history(engine(path=log.parent), "n")


def test_a_file_that_cannot_be_deleted_yet_goes_later(tmp_path, monkeypatch):
    """As on Windows, while a reader has it open."""

    def refuse(path, missing_ok=False, unlink=Path.unlink):
        if path.suffix == ".parquet":
            raise PermissionError
        unlink(path, missing_ok)

    fe = engine(COUNT, path=tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", refuse)
        for at in range(8):
            fe.update(row(at))
            fe.flush()
    assert (history(fe, "n"), len(list(tmp_path.rglob("*.parquet")))) == (list(range(1, 9)), 9)
    fe.close()
    assert len(list(tmp_path.rglob("*.parquet"))) == 1


def test_macos_is_asked_to_empty_the_drives_cache(tmp_path, monkeypatch):
    fe, asked = engine(COUNT, path=tmp_path), []
    fe.update(row(0))
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr("fcntl.F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr("fcntl.fcntl", lambda descriptor, command: asked.append(command))
    monkeypatch.delattr(os, "fsync")
    fe.flush()
    assert set(asked) == {51}
