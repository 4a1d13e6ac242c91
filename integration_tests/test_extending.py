"""A project can override a public macro, and the package takes a new aggregation or window as one file."""

import shutil
from datetime import datetime
from hashlib import md5

import pytest
import yaml
from projects import PACKAGE
from scenarios import jinja

KEYS = {"entity_column": "k", "timestamp_column": "ts"}
TABLE = "dict(table=source('raw', 'events'), columns=['v'])"
# Each public macro's parameters, and a call.
PUBLIC = {
    "windowed_aggregate": ("relation", "source('raw', 'events')"),
    "create_dataset": ("label, features", f"{TABLE}, []"),
    "latest_timestamp": ("feature, as_of", TABLE),
    "next_timestamp": ("key, time", "'k', 'ts'"),
    "label_feature_join": ("a, b, c, d, e", "'k', 'ts', 'k', 'ts', 'ts'"),
}
ADDED = {
    "aggregations/above.sql": """
        {% macro aggregation__above() %}
          {% do return({'reads': ['value'], 'numeric': true, 'parameters': ['bound'],
            'value': feature_store.above_value, 'state': feature_store.above_state}) %}
        {% endmacro %}
        {% macro if_above(frame) %}
          {% do return('case when {} > {} then 1 end'.format(frame.value, frame.parameters.bound)) %}
        {% endmacro %}
        {% macro above_value(frame) %}
          {% do return(feature_store.fold(frame, 'count', feature_store.if_above(frame))) %}
        {% endmacro %}
        {% macro above_state(frame) %}
          {% do return({'parts': ['sum({})'.format(feature_store.if_above(frame))]}) %}
        {% endmacro %}""",
    "windows/past.sql": """
        {% macro window__past(place, text) %}
          {% do return(feature_store.window__sliding(place, {'past_day': '1d'}[text])) %}
        {% endmacro %}""",
    "windows/times.sql": """
        {% macro window_key__times(place, value, window) %}
          {% do return(dict(window, reach=window.reach * value)) %}
        {% endmacro %}""",
}


@pytest.fixture
def project(project):
    rows = [(1, datetime(2024, 1, day), v) for day, v in [(1, 9), (2, 3), (4, 9), (6, 1), (7, 9)]]
    project.source("events", {"k": "int", "ts": "timestamp", "v": "int"}, rows, KEYS)
    return project


def test_a_project_overrides_public_macros_and_arguments_are_still_checked(project):
    settings = yaml.safe_load((project.path / "dbt_project.yml").read_text())
    settings["dispatch"] = [
        {"macro_namespace": "feature_store", "search_order": [settings["name"], "feature_store"]}
    ]
    project.write("dbt_project.yml", settings)
    meta = KEYS | {"features": [{"name": "n", "aggregation": "count"}]}
    for name, (parameters, call) in PUBLIC.items():
        own = f"{{% macro default__{name}({parameters}) %}} select '{name}' as mine {{% endmacro %}}"
        project.write(f"macros/{name}.sql", own)
        project.model(f"uses_{name}", jinja(f"feature_store.{name}({call})"), meta)
    project.model("mistaken", jinja("feature_store.latest_timestamp('events')"))
    assert "expected a dict" in project.dbt("run", check=False).nodes["mistaken"].message
    for name in PUBLIC:
        assert project.rows(f"uses_{name}") == [{"mine": name}]


def test_an_aggregation_or_a_window_is_one_file(project):
    package = project.path / "dbt_packages" / "feature_store"
    package.unlink()
    shutil.copytree(PACKAGE / "macros", package / "macros")
    shutil.copy(PACKAGE / "dbt_project.yml", package)
    for name, text in ADDED.items():
        (package / "macros" / name).write_text(text)
    above = {"aggregation": "above", "column": "v"}
    features = [
        {"name": "over_2", "bound": 2, **above},
        {"name": "over_5", "bound": 5, **above},
        {"name": "lately", "bound": 0, "window": "past_day", **above},
        {"name": "longer", "bound": 0, "window": "1d", "times": 3, **above},
    ]
    history = jinja("feature_store.windowed_aggregate(source('raw', 'events'))")
    project.model("history", history, KEYS | {"features": features})
    project.model("latest", jinja("feature_store.latest_timestamp(dict(table=ref('history')))"))
    project.dbt("run")

    expected = {"over_2": 4, "over_5": 3, "lately": 2, "longer": 3, "k": 1, "ts": datetime(2024, 1, 7)}
    assert project.rows("latest") == [expected]
    assert expected in project.rows("history")
    [row] = project.rows("latest", private=True)
    ids = [md5(f"above\n\nv\nbound={bound}".encode()).hexdigest()[:8] for bound in (2, 5)]
    assert [row[f"__f__state_{id}_0"] for id in ids] == [2, 1]
