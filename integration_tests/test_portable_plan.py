"""The plans that other warehouses get, run on DuckDB with its own shortcuts switched off."""

import paths
import pytest
import yaml
from random_scenarios import scenario
from warehouses import DuckDB

SCENARIOS = [scenario(seed, size=80) for seed in (100, 101, 102)]

# The primitives whose default versions are right on DuckDB. The others depend on its types.
PRIMITIVES = {
    "as_inlined": "body",
    "asof_join": "",
    "clean_columns": "names",
    "has_moving_frames": "",
    "has_ordered_aggregates": "",
    "nan_to_null": "number",
    "ordered_array": "value, position",
    "row_checksum": "columns",
    "select_arrays": "keys, columns, arrays, rows",
    "stores_ctes": "",
    "utc_columns": "names, zoned",
    "window_call": "function, argument, window",
}


@pytest.fixture(scope="module")
def builds(new_project):
    """History tables are built from half of the rows, then brought up to date."""
    project = new_project()
    if not isinstance(project.warehouse, DuckDB):
        pytest.skip("this warehouse runs the portable plans in every test")
    for name, arguments in PRIMITIVES.items():
        body = f"{{% do return(feature_store.default__{name}({arguments})) %}}"
        project.write(
            f"macros/{name}.sql", f"{{% macro duckdb__{name}({arguments}) %}}{body}{{% endmacro %}}"
        )
    settings = yaml.safe_load((project.path / "dbt_project.yml").read_text())
    order = [settings["name"], "feature_store"]
    settings["dispatch"] = [{"macro_namespace": "feature_store", "search_order": order}]
    histories = [f"{each.name}_history" for each in SCENARIOS if each.is_history]
    settings["models"][settings["name"]] = {name: {"+materialized": "feature_history"} for name in histories}
    project.write("dbt_project.yml", settings)

    for each in SCENARIOS:
        each.add_served_models(project, each.rows[: len(each.rows) // 2])
        each.add_offline_models(project)
    project.dbt("run", "--select", *histories)
    for each in SCENARIOS:
        project.load(each.source, each.columns, each.rows)
    builds = paths.Builds(new_project, SCENARIOS)
    builds.full, builds.run = project, project.dbt("run")
    return builds


def test_no_shortcut_is_left(builds):
    for result in builds.run.nodes.values():
        for shortcut in ("range between", "asof join", "columns(*", "materialized", "_pairs", "list_sort"):
            assert shortcut not in result.node.compiled_code


@pytest.mark.parametrize("each", SCENARIOS, ids=lambda each: each.name)
def test_values_equal_brute_force(builds, each):
    for path in [paths.training_set, paths.latest, paths.latest_as_of] + [paths.history] * each.is_history:
        paths.assert_agree(path(builds, each))
