"""The cases pin brute force to literal values, and every path must give what brute force gives."""

import json

import brute_force
import pytest
from case_files import CASE_FILES
from dbt_feature_store.features import AGGREGATIONS
from paths import Builds, assert_agree, every_path

SCENARIOS = [scenario for scenario, _ in CASE_FILES]


@pytest.fixture(scope="module")
def builds(new_project):
    return Builds(new_project, SCENARIOS)


@pytest.mark.parametrize(("scenario", "expectations"), CASE_FILES, ids=[each.name for each in SCENARIOS])
def test_brute_force_gives_the_written_values(scenario, expectations):
    table = scenario.reference(scenario.rows)
    for key, moment, inclusive, values in expectations:
        found = table.at(key, moment, inclusive)
        assert {name: found[name] for name in values} == values, (key, moment)


@every_path(SCENARIOS)
def test_path(builds, scenario, path):
    assert_agree(path(builds, scenario))


def test_every_aggregation_has_a_case(builds):
    with_cases = {
        each.name
        for each in SCENARIOS
        if any(feature.get("aggregation") == each.name for feature in each.meta.get("features", []))
    }
    macros = json.loads((builds.full.path / "target" / "manifest.json").read_text())["macros"]
    in_sql = {name.partition("aggregation__")[2] for name in macros if ".aggregation__" in name}
    assert with_cases == in_sql == set(AGGREGATIONS) == set(brute_force.AGGREGATIONS)
