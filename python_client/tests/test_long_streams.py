"""Streams long enough that windows keep summaries, and timelines are trimmed many times."""

import random

import pandas as pd
import pytest
from brute_force import AGGREGATIONS, History
from dbt_feature_store import Feature
from engines import USER, engine, hour, row, values_of

METAS = [
    {"name": f"{name}_{window or 'ever'}", "aggregation": name, "window": window, "column": "x"}
    for name in AGGREGATIONS
    for window in (None, "2h", "9h")
]
FEATURES = [Feature(m["name"], USER, m["aggregation"], m["column"], m["window"]) for m in METAS]


def reference(rows=()):
    return History({"entity_column": "k", "timestamp_column": "ts", "features": METAS}, rows, ties="arrival")


def stream(seed, length, late):
    """Bursts and gaps, so that one event expires anything from none to all of a window."""
    chance, now = random.Random(seed), 0
    for _ in range(length):
        now += chance.choice([0, 0, 0, 0.125, 0.125, 0.25, 0.25, 0.5] * 8 + [2, 8, 20])
        delay = chance.choice([0.25, 1, 2, 5, 9, 12]) if chance.random() < late else 0
        yield row(now - delay, chance.choice([None, 0.5, 1.0, 2.0, 7.0, 1e9]))


@pytest.mark.parametrize("late", [0, 0.1, 0.6])
def test_updates_and_lookups_ahead(late):
    fe, expected = engine(*FEATURES), reference()
    for number, event in enumerate(stream(1, 200, late)):
        expected.add(event)
        newest = expected.newest(("a",))
        assert fe.update(event)["user"] == expected.at(("a",), newest)
        if number % 3 == 0:
            ahead = newest + (hour(number % 11) - hour(0))
            assert fe.get_online_features("user", k="a", as_of=ahead) == expected.at(("a",), ahead)


def test_compute(either_way):
    events, expected = list(stream(2, 200, late=0)), reference()
    frame = pd.DataFrame(events)
    engine(*FEATURES).compute(frame)
    found = zip(*(values_of(frame[f"user:{feature.name}"]) for feature in FEATURES), strict=True)
    for event, values in zip(events, found, strict=True):
        expected.add(event)
        assert list(values) == list(expected.at(("a",), event["ts"]).values())
