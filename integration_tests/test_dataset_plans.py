"""On DuckDB, a key's number of labels picks its plan. Both plans must give what brute force gives."""

from dataclasses import replace
from datetime import timedelta
from itertools import cycle, product
from random import Random

import paths
import pytest
import random_scenarios
from brute_force import AGGREGATIONS
from case_files import CASE_FILES

# The most labels that a key of the grouped plan has.
FEW = 16


def crowded(scenario):
    """The cases ask each key a few questions. More, just after its last, move it to the timeline."""
    asked = sorted((probe for probe in scenario.probes if probe[1]), key=lambda probe: probe[1])
    steps = [timedelta(microseconds=n + 1) for n in range(FEW)]
    more = [(key, last + step) for key, last in dict(asked).items() for step in steps]
    return replace(scenario, probes=scenario.probes + more)


def mixed(seed):
    """Each form of each aggregation, and keys on both sides of the threshold. Odd seeds have only windows."""
    random, scenario = Random(seed), random_scenarios.scenario(3 * seed, size=150)
    windows = [random.choice(random_scenarios.WINDOWS[1:]), "3d" if seed % 2 else None]
    features = []
    for aggregation, window, where in product(AGGREGATIONS, windows, [None, "kind = 'sale'"]):
        drawn = random_scenarios.feature(random, f"{aggregation}_{len(features)}", aggregation)
        features.append({k: v for k, v in (drawn | {"window": window, "where": where}).items() if v})

    table = scenario.reference(scenario.rows)
    waits = [timedelta(minutes=minutes) for minutes in (-30, 0, 30, 60, 90, 360, 1440, 4320)]
    moments = sorted({row["ts"] + wait for row in scenario.rows if row["ts"] for wait in waits})
    keys = sorted(table.rows, key=lambda key: len(table.rows[key]), reverse=True)
    counts = cycle([FEW, FEW + 1] if seed % 4 < 2 else [FEW + 1, FEW])
    probes = [(key, moment) for key in keys for moment in random.sample(moments, next(counts))]
    return replace(scenario, meta=scenario.meta | {"features": features}, probes=probes)


# These have integer, text and composite keys, with and without event ids.
MIXED = [mixed(seed) for seed in range(111, 117)]
SCENARIOS = [crowded(scenario) for scenario, _ in CASE_FILES if scenario.is_history] + MIXED


@pytest.fixture(scope="module")
def builds(new_project):
    return paths.Builds(new_project, SCENARIOS)


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_training_sets_equal_brute_force(builds, scenario):
    paths.assert_agree(paths.training_set(builds, scenario))


@pytest.mark.parametrize("scenario", MIXED, ids=lambda scenario: scenario.name)
def test_history_and_latest_models_equal_brute_force(builds, scenario):
    for path in (paths.history, paths.latest, paths.latest_as_of, paths.hydrated):
        paths.assert_agree(path(builds, scenario))


def test_the_plans_part_where_these_tests_expect(builds):
    [compiled] = (builds.full.path / "target" / "compiled").rglob(f"{MIXED[0].name}_training.sql")
    assert f"where probes <= {FEW}\n" in compiled.read_text()
