"""Streams long enough to flip and trim each window many times."""

import random

import pandas as pd
import pytest
from brute_force import History
from dbt_feature_store import Feature
from dbt_feature_store.aggregations import AGGREGATIONS
from dbt_feature_store.values import plain
from engines import USER, engine, hour, row

METAS = [
    {"name": f"{name}_{window or 'ever'}", "aggregation": name, "window": window}
    | ({"column": "x"} if aggregation.takes_column else {})
    for name, aggregation in AGGREGATIONS.items()
    for window in (None, "2h", "9h")
]
FEATURES = [Feature(m["name"], USER, m["aggregation"], m.get("column"), m["window"]) for m in METAS]


def reference(rows=()):
    return History({"entity_column": "k", "timestamp_column": "ts", "features": METAS}, rows, ties="arrival")


def stream(seed, length, late):
    """Bursts and gaps, so that one event expires anything from none to all of a window."""
    chance, now = random.Random(seed), 0
    for _ in range(length):
        now += chance.choice([0, 0, 0.25, 0.25, 0.25, 0.5, 1, 2] * 4 + [8, 20])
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
    for event, found in zip(events, frame.to_dict("records"), strict=True):
        expected.add(event)
        assert {f.name: plain(found[f"user:{f.name}"]) for f in FEATURES} == expected.at(("a",), event["ts"])
