"""Each aggregation's summary against its definition, and that one class adds an aggregation or a window."""

import doctest
import math
import subprocess
import sys
from random import Random

import pytest
from dbt_feature_store.features import AGGREGATIONS, Reads, Window, aggregations, summaries, windows
from dbt_feature_store.values import FLOAT


@pytest.mark.parametrize("module", [aggregations, summaries, windows])
def test_the_examples(module):
    assert doctest.testmod(module).failed == 0


@pytest.mark.parametrize("kind", [*AGGREGATIONS.values(), *Window.__subclasses__()])
def test_each_has_an_example(kind):
    assert ">>>" in kind.__doc__


@pytest.mark.parametrize("kind", AGGREGATIONS.values())
def test_a_summary_gives_what_the_items_give(kind):
    random, aggregation = Random(0), kind(FLOAT)
    values = [0.1, -2.5, 7.0, 1e9 + 1, 1e17, 5e-324] * 10 + [1e200, math.inf, -math.inf]

    def item(number):
        return (
            (random.randrange(9), number, random.choice(values))
            if kind.reads is Reads.ROW
            else random.choice(values)
        )

    for _ in range(30):
        older, items = [item(n) for n in range(random.choice([0, 3]))], []
        summary = aggregation.summarise([], aggregation.summarise(older).parts() if older else None)
        for number in range(3, 120):
            if items and random.random() < 0.48:
                summary.add(items.pop(random.randrange(len(items))), -1)
            else:
                items.append(item(number))
                summary.add(items[-1], 1)
            assert bool(summary.count) == bool(older + items)
            if summary.count:
                found, expected = aggregation.of_summary(summary), aggregation.of(older + items)
                assert found == expected or math.isclose(found, expected, rel_tol=1e-12)


EXTENDED = """
import sys
from dataclasses import dataclass
import pandas as pd
from dbt_feature_store import Entity, Feature, FeatureEngine
from dbt_feature_store.features import DAY, Aggregation, Reads, Window

class Span(Aggregation):
    name, reads = "span", Reads.NUMBER
    def of(self, items):
        return max(items) - min(items)

@dataclass(frozen=True)
class Yesterday(Window):
    reach = 2 * DAY
    @classmethod
    def parse(cls, text):
        return cls() if text == "yesterday" else None
    def edges(self, moment):
        today = moment - moment % DAY
        return today - DAY, today - 1

def engine():
    fe = FeatureEngine(offline_path=sys.argv[1])
    for name, window in (("span", None), ("span", "yesterday"), ("max", "yesterday")):
        fe.register(Feature(f"{name}_{window}", Entity("user", "k"), name, "x", window))
    return fe

events = pd.DataFrame({"k": 1, "ts": pd.date_range("2020", periods=20_000, freq="h"), "x": range(20_000)})
with engine() as fe:
    fe.compute(events)
print(list(events.iloc[-1, 3:]), *engine().update({"k": 1, "ts": "2022-04-14", "x": -1})["user"].values())
"""


def test_one_class_adds_an_aggregation_or_a_window_to_every_path(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", EXTENDED, tmp_path], text=True)
    assert (
        printed.replace("np.int64", "").replace("(", "").replace(")", "")
        == "[19999, 23, 19991] 20000 7 19999\n"
    )
