"""A build replaces the received events whose ids it holds, and no others."""

import pytest
from dbt_feature_store import FeatureEngine, ProjectError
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
PAIR_COLUMNS = {"a": "text", "b": "timestamptz", "id": "int", "ts": "timestamptz"}
PAIRS = [(AWKWARD, START, n, START + 30 * n * HOUR) for n in range(3)]
OTHER_COLUMNS = {"ts": START + 150 * HOUR, **dict.fromkeys(["kind", "price", "tier", "made"])}


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    project.source("pairs", PAIR_COLUMNS, PAIRS)
    count = [{"name": "n", "aggregation": "count"}]
    meta = {**KEYED, "entity": "pair", "entity_column": ["a", "b"], "features": count}
    project.model("pair", history_of("source('raw', 'pairs')"), meta)
    project.model("pair_latest", latest_of("ref('pair')"))
    return build_shop(project)


def kept(project, source, rows):
    """How many of these rows an engine still has on top of the build after a refresh."""
    engine = FeatureEngine.from_dbt(project.path, offline_path=None)
    engine.update_many([OTHER_COLUMNS | row for row in rows], source=source)
    return engine.refresh()["kept"]


def of(user, *ids):
    return [{"user_id": user, "id": id} for id in ids]


def test_a_history_table_holds_recent_and_old_events_of_their_own_key(built):
    assert kept(built, "events", of(1, "a", "b", "d") + of(2, "e")) == 0
    assert kept(built, "events", of(1, "e", "z") + of(2, "a") + of(3, "a")) == 4


def test_composite_keys_and_zoned_times(built):
    rows = [{"a": AWKWARD, "b": b, "id": id} for b in (START, START + HOUR) for id in range(4)]
    assert [kept(built, "pairs", some) for some in (rows[:3], rows[3:])] == [0, 5]


def test_a_plain_table_holds_only_rows_that_its_latest_model_accounts_for(built):
    hidden = (4, 1, START - 1000 * HOUR, START + 5 * HOUR, "hidden by silver")
    recent = (9, 1, START + 5 * HOUR, START + 5 * HOUR, "hidden too, but its id must be remembered")
    newer = (5, 1, START + 21 * HOUR, START + 21 * HOUR, "newest")
    sooner = (6, 1, START + 15 * HOUR, START + 30 * HOUR, "visible until gold is created")
    corrected = (7, 1, START + 20 * HOUR, START + 50 * HOUR, "corrects gold")
    new_key = (8, 2, START, START, "new key")
    built.load("tiers", TIER_COLUMNS, [*TIERS, hidden, recent, newer, sooner, corrected, new_key])
    assert kept(built, "tiers", of(1, 1, 2, 3, 4)) == 0
    assert kept(built, "tiers", of(1, *range(5, 11)) + of(2, 8)) == 7


def test_a_history_table_that_is_newer_than_its_latest_model(built):
    def rebuild_with(id, hours):
        built.load("events", EVENT_COLUMNS, [*EVENTS, (id, 1, START + hours * HOUR, "buy", 1.0)])
        built.dbt("run", "--select", "spending")

    rebuild_with("recent", 90)
    assert [kept(built, "events", of(1, id)) for id in ("a", "recent")] == [0, 1]
    rebuild_with("late", -1)
    with pytest.raises(ProjectError, match=r"run `dbt build --select \+spending_latest`"):
        kept(built, "events", of(1, "late"))
