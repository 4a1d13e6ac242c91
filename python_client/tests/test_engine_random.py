"""Random definitions and random sequences of calls, against the brute-force reference."""

import math
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from shutil import copytree

import pandas as pd
import pytest
from brute_force import History
from dbt_feature_store import Entity, Feature, FeatureEngine
from dbt_feature_store.aggregations import AGGREGATIONS, Reads
from dbt_feature_store.batch import intake
from dbt_feature_store.engine import journal
from dbt_feature_store.stores import writer
from dbt_feature_store.values import plain
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

START = datetime(2024, 1, 1)
USER = Entity("user", key="k")
# Each filter as the engine gets it, and as the reference does.
FILTERS = [
    (None, None),
    (None, None),
    ("t = 'a'", lambda row: row["t"] == "a"),
    (lambda g: g["n"] > 1, lambda row: row["n"] is not None and row["n"] > 1),
]
FRAME_FILTER = (lambda g: g["t"].map(lambda t: t == "a"), lambda row: row["t"] == "a")


@st.composite
def definitions(draw):
    filters = FILTERS + [FRAME_FILTER] * (draw(st.integers(0, 5)) == 0)
    pairs = []
    for number in range(draw(st.integers(1, 7))):
        aggregation = draw(st.sampled_from(list(AGGREGATIONS.values())))
        columns = ["x", "n"] if aggregation.reads is Reads.NUMBER else ["x", "n", "t"]
        column = draw(st.sampled_from(columns)) if aggregation.takes_column else None
        window = draw(st.sampled_from([None, "1m", "3m", "10m"]))
        where, reference_where = draw(st.sampled_from(filters))
        meta = {"name": f"f{number}", "aggregation": aggregation.name, "column": column, "window": window}
        feature = Feature(f"f{number}", USER, aggregation.name, on=column, window=window, where=where)
        pairs.append((feature, meta | {"where": reference_where}))
    return pairs


keys = st.sampled_from([1, 1, 1, 2, 3])
events = st.fixed_dictionaries(
    {
        "k": keys,
        "id": st.none() | st.integers(0, 40),
        "x": st.sampled_from([None, math.nan, 0.0, -0.0, 1.5, 2.5, -7.25, 1e9 + 1, 1e9 + 2, 1e17, math.inf]),
        "n": st.sampled_from([None, 0, 1, 2, 3, -5, 2**53 + 1]),
        "t": st.sampled_from([None, "a", "b", "B", "é"]),
        "step": st.sampled_from([0, 0, 1, 1, 1, 2, 4, -1, -2, -3, -12]),
    }
)


class Machine(RuleBasedStateMachine):
    @initialize(pairs=definitions(), has_ids=st.booleans(), compiled=st.booleans())
    def start(self, pairs, has_ids, compiled):
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name) / "0"
        self.features = [feature for feature, _ in pairs]
        self.meta = {"entity_column": "k", "timestamp_column": "ts", "features": [meta for _, meta in pairs]}
        self.meta |= {"event_id_column": "id"} if has_ids else {}
        self.reference = History(self.meta, ties="arrival")
        self.log = {key: [] for key in (1, 2, 3)}
        self.minute = 0
        self.engine = self.new_engine()
        intake.SMALL = 0 if compiled else math.inf

    def teardown(self):
        if hasattr(self, "engine"):
            self.engine.close()
            self.folder.cleanup()

    def new_engine(self):
        engine = FeatureEngine(offline_path=self.path, event_id_col=self.meta.get("event_id_column"))
        for feature in self.features:
            engine.register(feature)
        return engine

    def stamped(self, event):
        self.minute += max(event["step"], 0)
        return event | {"ts": START + timedelta(minutes=self.minute + min(event["step"], 0))}

    def answer(self, reference, row):
        """What `update` gives, and whether the row was new."""
        key = (row["k"],)
        before = len(reference.rows[key])
        reference.add(row)
        return reference.at(key, reference.newest(key)), len(reference.rows[key]) > before

    def note(self, row):
        values, is_new = self.answer(self.reference, row)
        if is_new:
            self.log[row["k"]].append((self.reference.newest((row["k"],)), values["f0"]))
        return values, is_new

    @rule(batch=st.lists(events, min_size=1, max_size=8))
    def update(self, batch):
        for row in map(self.stamped, batch):
            assert self.engine.update(row) == {"user": self.note(row)[0]}

    @rule(key=keys, ahead=st.none() | st.integers(0, 12))
    def look_up(self, key, ahead):
        newest = max((row["ts"] for rows in self.reference.rows.values() for row in rows), default=START)
        as_of = None if ahead is None else newest + timedelta(minutes=ahead)
        found = self.engine.get_online_features("user", k=key, as_of=as_of)
        assert found == self.reference.at((key,), as_of or newest)

    @rule(batch=st.lists(events, max_size=25))
    def compute(self, batch):
        rows = list(map(self.stamped, batch))
        frame = pd.DataFrame(rows, columns=["k", "id", "x", "t", "ts"])
        frame["n"] = pd.array([row["n"] for row in rows], "Int64")
        report = self.engine.compute(frame)

        alone, seen = History(self.meta, ties="arrival"), 0
        newest = {key: self.reference.newest(key) for key, known in self.reference.rows.items() if known}
        for place in sorted(range(len(rows)), key=lambda place: rows[place]["ts"]):
            row = rows[place]
            found = {feature.name: plain(frame[f"user:{feature.name}"][place]) for feature in self.features}
            assert found == self.answer(alone, row)[0]
            seen += not (row["ts"] > newest.get((row["k"],), datetime.min) and self.note(row)[1])
        assert report["rows_already_seen"] == seen

    @rule(is_crash=st.booleans())
    def restart(self, is_crash):
        if is_crash and self.path.exists():  # the files as a kill would leave them
            self.path = Path(copytree(self.path, self.path.with_name(f"{self.path.name}0")))
        self.engine.close()
        self.engine = self.new_engine()
        assert self.engine.restore_online_from_offline() == sum(map(bool, self.reference.rows.values()))

    @rule()
    def flush(self):
        self.engine.flush()

    @rule(key=keys)
    def read_history(self, key):
        records = self.engine.get_offline_features("user", "f0", k=key)
        assert [(record.timestamp, record.value) for record in records] == self.log[key]


@pytest.mark.parametrize("events_per_file", [5, 1000])
def test_any_sequence_of_calls_equals_brute_force(monkeypatch, events_per_file):
    monkeypatch.setattr(writer, "EVENTS_PER_FILE", events_per_file)
    monkeypatch.setattr(journal, "EVENTS_PER_FILE", events_per_file)
    monkeypatch.setattr(intake, "SMALL", intake.SMALL)
    monkeypatch.setattr(intake, "SMALL_ONCE_LOADED", math.inf)
    quick = settings(
        max_examples=40,
        stateful_step_count=15,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Machine, settings=quick)
