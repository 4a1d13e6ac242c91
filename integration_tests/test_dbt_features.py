"""The macros beside the rest of dbt: kinds of model, flags, unit tests and stale tables."""

import shutil
from datetime import datetime

import pytest

KEYS = {"entity_column": "user_id", "timestamp_column": "ts"}
SPENT = {"name": "spent", "aggregation": "sum", "column": "price", "window": "1h"}
META = {**KEYS, "features": [SPENT]}
COLUMNS = {"user_id": "int", "ts": "timestamp", "price": "int"}
EVENTS = "source('raw', 'events')"


def at(hour):
    return datetime(2024, 1, 1, hour)


ROWS = [(1, at(1), 1), (1, at(2), 2), (1, at(4), 4)]


def history(events=EVENTS):
    return f"{{{{ feature_store.windowed_aggregate({events}) }}}}"


def dataset(table, options=""):
    return f"{{{{ feature_store.create_dataset({{'table': {EVENTS}}}, [{{'table': {table}, {options}}}]) }}}}"


def latest(table):
    return f"{{{{ feature_store.latest_timestamp({{'table': {table}}}) }}}}"


def spent(project, table):
    return [row["spent"] for row in project.query(f"select spent from {table} order by ts")]


UNIT_TESTS = """
models:
  - name: tested
    config:
      meta:
        feature_store: &tested
          entity_column: user_id
          timestamp_column: ts
          features: [{name: spent, aggregation: sum, column: price, window: 1h}]
unit_tests:
  - name: history_sums
    model: tested
    overrides: {macros: {feature_store.unit_test_meta: *tested}}
    given: &given
      - input: source('raw', 'events')
        rows: [{user_id: 7, ts: "2024-01-01 01:00:00", price: 5}, {user_id: 7, ts: "2024-01-01 02:00:00", price: 6}]
    expect: {rows: [{spent: 5}, {spent: 11}]}
  - name: wrong_expectation
    model: tested
    overrides: {macros: {feature_store.unit_test_meta: *tested}}
    given: *given
    expect: {rows: [{spent: 5}, {spent: 6}]}
  - name: without_meta
    model: tested
    given: *given
    expect: {rows: []}
  - name: dataset_joins
    model: over_plain
    overrides: {macros: {feature_store.unit_test_meta: {events: {entity_column: user_id, timestamp_column: ts}}}}
    given: *given
    expect: {rows: [{price: null}, {price: 5}]}
"""  # noqa: E501


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    project.source("events", COLUMNS, ROWS, KEYS)
    project.model("passing", f"select * from {{{{ {EVENTS} }}}}", materialized="ephemeral")
    project.model("fleeting", history("ref('passing')"), META, materialized="ephemeral")
    project.model("viewed", history(), META, materialized="view")
    project.model("aliased", history(), META, alias="renamed")
    # A model with the source's name, in another schema.
    project.model("namesake", history(), META, alias="events", schema="other")
    project.model("hooked", history(), META, post_hook="select 1 from {{ ref('viewed') }}")
    for name in ("fleeting", "viewed", "aliased", "namesake", "hooked"):
        project.model(f"over_{name}", dataset(f"ref('{name}')"))
    project.model("over_overridden", dataset("ref('viewed')", f"{KEYS}"[1:-1]))
    project.model("over_plain", dataset(EVENTS, "'columns': ['price']"))
    project.model("latest_fleeting", latest("ref('fleeting')"))

    windows = {1: "1h", 2: "3h"}
    versions = [
        {"v": v, "config": {"meta": {"feature_store": {**KEYS, "features": [{**SPENT, "window": window}]}}}}
        for v, window in windows.items()
    ]
    project.write("models/versioned.yml", {"models": [{"name": "versioned", "versions": versions}]})
    for v in windows:
        project.write(f"models/versioned_v{v}.sql", history())
        project.model(f"over_v{v}", dataset(f"ref('versioned', v={v})"))

    project.write("models/tested.sql", "{{ config(materialized='feature_history') }}" + history())
    project.write("models/tested.yml", UNIT_TESTS)
    project.build = project.dbt("run")
    return project


@pytest.mark.parametrize("name", ["fleeting", "viewed", "aliased", "namesake", "hooked", "overridden", "v1"])
def test_training_set_over_each_kind_of_model(built, name):
    assert spent(built, f"over_{name}") == [0, 1, 0]


def test_each_version_has_its_own_meta(built):
    assert spent(built, "over_v2") == [0, 1, 3]


def test_latest_over_ephemeral_models(built):
    assert spent(built, "latest_fleeting") == [4]


def test_the_package_adds_no_node_and_no_warning(built):
    assert {result.node.package_name for result in built.build.nodes.values()} == {"integration_tests"}
    assert "WARNING" not in built.build.output


def test_unit_tests(built):
    results = built.dbt("test", check=False).nodes
    assert {name: str(result.status) for name, result in results.items()} == {
        "history_sums": "pass",
        "dataset_joins": "pass",
        "wrong_expectation": "fail",
        "without_meta": "error",
    }
    assert "feature_store.unit_test_meta" in results["without_meta"].message


@pytest.fixture
def chain(project):
    """A history table and all that reads it."""
    project.source("events", COLUMNS, ROWS, KEYS)
    project.model("staged", f"select * from {{{{ {EVENTS} }}}}", event_time="ts")
    project.model("history", history("ref('staged')"), META, materialized="feature_history", event_time="ts")
    project.model("training", dataset("ref('history')"))
    project.model("latest", latest("ref('history')"))
    return project


def compiled(run):
    return {name: result.node.compiled_code for name, result in run.nodes.items()}


def test_compile_empty_sample_and_defer(chain):
    before = compiled(chain.dbt("compile"))
    chain.dbt("run", "--empty")
    assert [chain.rows(name) for name in ("history", "training", "latest")] == [[], [], []]
    after = compiled(chain.dbt("run"))
    if chain.warehouse.profile()["type"] != "duckdb":
        # There, keys are compared as text until the catalog knows their types.
        del before["training"], after["training"]
    assert after == before
    assert spent(chain, "training") == [0, 1, 0]

    sample = "{'start': '2024-01-01 02:00:00', 'end': '2024-01-02'}"
    chain.dbt("run", "--select", "history+", "--sample", sample)
    assert spent(chain, "history") == [1, 3, 4]
    assert spent(chain, "training") == [0, 1, 0]

    (chain.path / "state").mkdir()
    shutil.copy(chain.path / "target/manifest.json", chain.path / "state")
    schema = "{% macro generate_schema_name(name, node) %}dev{% endmacro %}"
    chain.write("macros/schema.sql", schema)
    chain.dbt("run", "--select", "training", "latest", "--defer", "--state", "state")
    assert spent(chain, "dev.training") == [0, 1, 0]
    assert spent(chain, "dev.latest") == [4]


def test_a_table_built_from_older_definitions_is_never_read(chain):
    chain.dbt("run")
    wider = {**KEYS, "features": [{**SPENT, "window": "3h"}]}
    chain.model("history", history("ref('staged')"), wider)
    results = chain.dbt("run", "--select", "training", "latest", check=False).nodes
    for name in ("training", "latest"):
        assert f"{name}: history: it was built from older definitions" in results[name].message
        assert "dbt run --select history" in results[name].message

    # SQL that is compiled now and run by hand fails too.
    for sql in compiled(chain.dbt("compile", "--select", "training", "latest")).values():
        with pytest.raises(Exception, match="__f__built_from_"):
            chain.query(sql)
