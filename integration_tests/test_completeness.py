"""A latest model that leaves a key out is not served."""

import pytest
from dbt_feature_store import FeatureEngine, ProjectError
from shop import EVENT_COLUMNS, EVENTS, KEYED, START, latest_of

LATEST = latest_of("source('raw', 'prices')", columns=["price"])


def build(project, sql, rows=EVENTS):
    project.source("prices", EVENT_COLUMNS, rows, KEYED)
    project.model("latest", sql, materialized="table")
    project.dbt("run")


@pytest.mark.parametrize(
    ("around", "problem"),
    [
        ("where user_id = 1", "has 1 row for its 2 keys"),
        ("where user_id = 9", "has no rows"),
        ("cross join (select 1 as n union all select 2) as twice", "has 4 rows for its 2 keys"),
    ],
)
def test_sql_that_changes_the_keys_is_refused(project, around, problem):
    build(project, f"select l.* from ({LATEST}) as l {around}")
    with pytest.raises(ProjectError, match=f"latest {problem}"):
        FeatureEngine.from_dbt(project.path, offline_path=None)


@pytest.mark.parametrize(
    ("sql", "rows", "price"),
    [(f"select * from ({LATEST}) as l", EVENTS, 5), (f"-- Bare.\n{LATEST}", [], None)],
)
def test_a_source_may_gain_keys_after_the_build(project, sql, rows, price):
    build(project, sql, rows)
    project.load("prices", EVENT_COLUMNS, [*EVENTS, ("late", 3, START, "buy", 1.0)])
    engine = FeatureEngine.from_dbt(project.path, offline_path=None)
    assert engine.get_online_features("user", user_id=2) == {"price": price}
