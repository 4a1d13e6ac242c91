"""Random tables through SQL and Python, against brute force. For a long run: `RANDOM_SEEDS=100:400`."""

import os

import pytest
from paths import Builds, assert_agree, every_path
from random_scenarios import dated, ending, scenario

SEEDS = range(*map(int, os.environ.get("RANDOM_SEEDS", "0:6").split(":")))
SCENARIOS = [scenario(seed, size=60) for seed in SEEDS]
SCENARIOS += [dated(each) for each in SCENARIOS[::2]] + [
    ending(each) for each in SCENARIOS if not each.is_history
]


@pytest.fixture(scope="module")
def builds(new_project):
    return Builds(new_project, SCENARIOS, tests=["feature_store.equals_brute_force"])


@every_path(SCENARIOS)
def test_path(builds, scenario, path):
    assert_agree(path(builds, scenario))


def test_the_brute_force_data_test_raises_no_false_alarm(builds):
    assert len(builds.full.dbt("test").nodes) >= 3 * len(SCENARIOS)
