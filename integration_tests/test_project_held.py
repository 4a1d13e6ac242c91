"""Which received events a build holds."""

import pytest
from dbt_feature_store.errors import ProjectError
from dbt_feature_store.project import Project
from shop import (
    EVENT_COLUMNS,
    EVENTS,
    HOUR,
    KEYED,
    START,
    TIER_COLUMNS,
    TIERS,
    build_shop,
    history_of,
    latest_of,
)

AWKWARD = "o'b\"); --"
PAIRS = [(AWKWARD, START, n, START + 30 * n * HOUR) for n in range(3)]


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    project.source("pairs", {"a": "text", "b": "timestamptz", "id": "int", "ts": "timestamptz"}, PAIRS)
    meta = {
        **KEYED,
        "entity": "pair",
        "entity_column": ["a", "b"],
        "features": [{"name": "n", "aggregation": "count"}],
    }
    project.model("pair", history_of("source('raw', 'pairs')"), meta)
    project.model("pair_latest", latest_of("ref('pair')"))
    return build_shop(project)


def held(project, name, events):
    with Project(project.path).open() as build:
        [table] = (table for table in build.tables if table.definition.name == name)
        return build.held(table, events)


def of(user, *ids):
    return [((user,), id) for id in ids]


def test_a_history_table_holds_recent_and_old_events_of_their_own_key(built):
    asked = of(1, "a", "b", "d", "e", "z") + of(2, "a", "e") + of(3, "a")
    assert held(built, "spending", asked) == {*of(1, "a", "b", "d"), *of(2, "e")}
    assert held(built, "spending", []) == held(built, "spending", of(3, "a")) == set()


def test_composite_keys_and_zoned_times(built):
    asked = [((AWKWARD, b), id) for b in (START, START + HOUR) for id in range(4)]
    assert held(built, "pair", asked) == set(asked[:3])


def test_a_plain_table_holds_only_rows_that_its_latest_model_accounts_for(built):
    hidden = (4, 1, START - 1000 * HOUR, START + 5 * HOUR, "hidden by silver")
    recent = (9, 1, START + 5 * HOUR, START + 5 * HOUR, "hidden too, but its id must be remembered")
    newer = (5, 1, START + 21 * HOUR, START + 21 * HOUR, "newest")
    sooner = (6, 1, START + 15 * HOUR, START + 30 * HOUR, "visible until gold is created")
    corrected = (7, 1, START + 20 * HOUR, START + 50 * HOUR, "corrects gold")
    built.load(
        "tiers",
        TIER_COLUMNS,
        [*TIERS, hidden, recent, newer, sooner, corrected, (8, 2, START, START, "new key")],
    )
    assert held(built, "tiers", of(1, *range(1, 11)) + of(2, 8)) == set(of(1, 1, 2, 3, 4))


def test_a_history_table_that_is_newer_than_its_latest_model(built):
    def rebuild_with(id, hours):
        built.load("events", EVENT_COLUMNS, [*EVENTS, (id, 1, START + hours * HOUR, "buy", 1.0)])
        built.dbt("run", "--select", "spending")

    rebuild_with("recent", 90)
    assert held(built, "spending", of(1, "a", "recent")) == set(of(1, "a"))
    rebuild_with("late", 1)
    with pytest.raises(ProjectError, match=r"run `dbt build --select \+spending_latest`"):
        held(built, "spending", of(1, "late"))
