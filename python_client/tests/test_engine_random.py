"""Seeded runs of an engine on a store, against brute force.

Each mixes events in and out of order, retries, frames cut anywhere and given twice, restarts, kills, and
features that are registered late. For a long run: `RANDOM_SEEDS=100:400`.
"""

import math
import os
from collections import Counter
from datetime import datetime, timedelta
from random import Random
from shutil import copytree

import pandas as pd
import pytest
from brute_force import AGGREGATIONS, History
from dbt_feature_store import Entity, Feature, FeatureEngine
from engines import values_of
from live_answers import LATENESS, take

SEEDS = range(*map(int, os.environ.get("RANDOM_SEEDS", "0:16").split(":")))
START = datetime(2024, 1, 1)
USER = Entity("user", key="k")
KEYS = [1, 1, 1, 1, 2, 3]
VALUES = {
    "x": [None, math.nan, 0.0, -0.0, 1.5, 2.5, -7.25, 1e9 + 1, 1e9 + 2] * 3 + [1e17, math.inf],
    "n": [None, 0, 1, 2, 3, -5, 2**53 + 1],
    "t": [None, "a", "b", "B", "é"],
}
# Each filter as the engine gets it, and as the reference does.
FILTERS = [
    (None, None),
    (None, None),
    ("t = 'a'", lambda row: row["t"] == "a"),
    (lambda g: g["x"] > 1, lambda row: row["x"] is not None and row["x"] > 1),
]
FRAME_FILTER = (lambda g: g["t"].map(lambda t: t == "a"), lambda row: row["t"] == "a")


class Run:
    def __init__(self, seed, folder):
        self.random, self.path = Random(seed), folder / "0"
        self.filters = FILTERS + [FRAME_FILTER] * (seed % 8 == 7)
        self.meta = {"entity_column": "k", "timestamp_column": "ts", "features": []}
        self.meta |= {"event_id_column": "id"} if seed % 2 else {}
        self.reference, self.features = History(self.meta, ties="arrival"), []
        self.history = {key: [] for key in KEYS}  # of the first feature
        self.minute, self.sent, self.number = 0, [], 0
        self.engine = self.new_engine()
        for _ in range(self.random.randint(1, 6)):
            self.register()

    def new_engine(self):
        engine = FeatureEngine(offline_path=self.path, event_id_col=self.meta.get("event_id_column"))
        for feature in self.features:
            engine.register(feature)
        return engine

    def register(self):
        choose, name = self.random.choice, f"f{len(self.features)}"
        aggregation, window = choose(list(AGGREGATIONS)), choose([None, None, "1m", "3m", "10m", "40m"])
        column = choose("xn" if aggregation in ("sum", "mean", "std") else "xnt")
        where, reference_where = choose(self.filters)
        self.features.append(Feature(name, USER, aggregation, column, window, where))
        self.meta["features"].append(
            {
                "name": name,
                "aggregation": aggregation,
                "column": column,
                "window": window,
                "where": reference_where,
            }
        )
        self.engine.register(self.features[-1])

    def row(self, may_be_late=True):
        random = self.random
        step = random.choice([0, 0, 0, 0.5, 1, 1, 2, 4] * 3 + [30] + [-1, -2, -5, -6, -12, -90] * may_be_late)
        self.minute += max(step, 0)
        self.number += 1
        row = {name: random.choice(values) for name, values in VALUES.items()}
        row |= {"k": random.choice(KEYS), "ts": START + timedelta(minutes=self.minute + min(step, 0))}
        # Ids are in no order. Without them, only a column that no feature reads tells ties apart.
        row |= {"id": random.choice([None, *[self.number * 7919 % 10007] * 9]), "serial": self.number}
        if "event_id_column" in self.meta and self.sent and random.random() < 0.15:
            first = random.choice(random.choice([self.sent, self.sent[-4:]]))
            row |= {"k": first["k"], "id": first["id"]} | random.choice([{}, {"ts": first["ts"]}])
        self.sent.append(row)
        return row

    def note(self, row):
        moment, answer, is_new = take(self.reference, row)
        if is_new:
            self.history[row["k"]].append((moment, answer["f0"]))
        return answer, is_new

    def update(self):
        for _ in range(self.random.randint(1, 25)):
            row = self.row()
            assert self.engine.update(row) == {"user": self.note(row)[0]}

    def update_many(self):
        rows = [self.row() for _ in range(self.random.randint(0, 12))]
        with pytest.raises(ValueError, match="row"):
            self.engine.update_many([*rows, {"k": 1}])
        assert self.engine.update_many(rows) == [{"user": self.note(row)[0]} for row in rows]

    def look_up(self):
        for key in set(KEYS):
            rows, newest = (
                self.reference.rows.get((key,)),
                max((row["ts"] for row in self.stored()), default=START),
            )
            assert self.engine.get_online_features("user", k=key) == self.reference.at((key,), newest)
            earliest = self.reference.newest((key,)) - LATENESS if rows else START
            as_of = earliest + timedelta(minutes=self.random.choice([0, 1, 4, 5, 6, 9, 20, 60]))
            assert self.engine.get_online_features("user", k=key, as_of=as_of) == self.reference.at(
                (key,), as_of
            )

    def stored(self):
        return [row for rows in self.reference.rows.values() for row in rows]

    def compute(self):
        """A log, with some rows that the engine has, cut anywhere into frames that come in any order."""
        random, is_tidy = self.random, self.random.random() < 0.5
        known = (
            [] if is_tidy else random.sample(self.stored(), min(len(self.stored()), random.randint(0, 20)))
        )
        log = known + [self.row(may_be_late=not is_tidy) for _ in range(random.randint(0, 50))]
        cuts = sorted(random.choices(range(len(log) + 1), k=2))
        frames = [log[start:end] for start, end in zip([0, *cuts], [*cuts, len(log)], strict=True)]
        for rows in frames if is_tidy else random.sample([*frames, frames[0]], 4):
            self.compute_frame(rows)

    def compute_frame(self, rows):
        frame = pd.DataFrame(rows, columns=["k", "x", "t", "ts", "serial"])
        for name in ("n", "id"):
            frame[name] = pd.array([row[name] for row in rows], "Int64")
        report = self.engine.compute(frame)
        found = [values_of(frame[f"user:{feature.name}"]) for feature in self.features]

        alone, known, seen = (
            History(self.meta, ties="arrival"),
            Counter(r["serial"] for r in self.stored()),
            0,
        )
        for place in sorted(range(len(rows)), key=lambda place: rows[place]["ts"]):
            _, expected, is_first_attempt = take(alone, rows[place])
            assert [column[place] for column in found] == list(expected.values())
            seen += not (is_first_attempt and not known[rows[place]["serial"]] and self.note(rows[place])[1])
        assert report["rows_already_seen"] == seen

    def restart(self):
        if self.random.random() < 0.5 and self.path.exists():  # the files as a kill would leave them
            self.path = copytree(self.path, self.path.with_name(f"{self.path.name}0"))
        self.engine.close()
        self.engine = self.new_engine()

    def restore(self):
        assert self.engine.restore_online_from_offline() == sum(map(bool, self.reference.rows.values()))

    def read_history(self):
        key = self.random.choice(KEYS)
        records = self.engine.get_offline_features("user", "f0", k=key)
        assert [record[:2] for record in records] == sorted(self.history[key], key=lambda record: record[0])


STEPS = [Run.update, Run.update, Run.compute, Run.compute, Run.look_up, Run.look_up]
STEPS += [Run.update_many, Run.restart, Run.restore, Run.register, Run.read_history]


@pytest.mark.parametrize("seed", SEEDS)
def test_any_sequence_of_calls_equals_brute_force(request, tmp_path, either_way, seed):
    if seed % 4 < 2:
        request.getfixturevalue("small_files")
    run = Run(seed, tmp_path)
    for step in [*run.random.choices(STEPS, k=20), Run.restart, Run.look_up, Run.read_history]:
        step(run)
    run.engine.close()
