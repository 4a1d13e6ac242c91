"""`list_features`, `explain` and `verify`, on any warehouse, and `verify` on tampered tables."""

from datetime import UTC, datetime

import duckdb
import pytest
from dbt_feature_store import FeatureEngine, explain, list_features, verify
from shop import EVENT_COLUMNS, EVENTS, HOUR, KEYED, START, TIER_COLUMNS, build_shop, history_of, latest_of

SOON = datetime.now(UTC).replace(tzinfo=None) + 5 * HOUR
AWKWARD = "o'b\"); --"
HARD_COLUMNS = {"a": "text", "b": "date", "id": "int", "ts": "timestamptz", "x": "float", "d": "decimal"}
HARD_ROWS = [
    *(
        (AWKWARD, START.date(), n, START + n // 3 * HOUR, x, n)
        for n, x in enumerate([0.1, 1e17, -1e17, 0.3] * 9)
    ),
    *(("tied retries", START.date(), 1, START, x, None) for x in (2.0, 1.0, 3.0)),
    *(("odd", START.date(), None, START + HOUR, x, 1) for x in (float("nan"), float("inf"), None)),
    ("ahead", START.date(), 1, SOON, 1.0, 1),
    ("ahead", START.date(), 2, SOON + 100 * HOUR, 1.0, 1),
    ("no time", START.date(), 1, None, 1.0, 1),
    (None, START.date(), 1, START, 1.0, 1),
]
HARD_FEATURES = [
    *(
        {"name": f"{kind}_{column}", "aggregation": kind, "column": column, "window": ["2h", "1d"]}
        for kind in ("sum", "std", "last", "mode")
        for column in "xd"
    ),
    {"name": "total", "aggregation": "sum", "column": "x"},
    {"name": "idle", "aggregation": "time_since_last"},
    {"name": "older", "expression": "total - sum_x_1d"},
]


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    project.source("hard_events", HARD_COLUMNS, HARD_ROWS)
    meta = {**KEYED, "entity": "hard", "entity_column": ["a", "b"], "features": HARD_FEATURES}
    project.model("hard", history_of("source('raw', 'hard_events')"), meta)
    project.model("hard_latest", latest_of("ref('hard')", columns=["older", "idle"], prefix="p_"))
    return build_shop(project)


@pytest.fixture(scope="module")
def daily(new_project):
    """Text keys, days for timestamps, and a plain table whose retries tie on time."""
    project, day = new_project(), START.date()
    project.source("visits", {"id": "text", "user_id": "text", "ts": "date"}, [("a", "1", day)])
    features = [{"name": "visits", "aggregation": "count", "window": "1d"}]
    project.model("visiting", history_of("source('raw', 'visits')"), {**KEYED, "features": features})
    project.model("visiting_latest", latest_of("ref('visiting')"))
    attempts = [(START, "b"), (START, "a"), (START, "c")], [(START + HOUR, "a"), (START, "b")]
    rows = [
        (1, f"{user}{step}", START, made, tier)
        for user, tied in enumerate(attempts)
        for step in (1, -1)
        for made, tier in tied[::step]
    ]
    project.source("ranks", {**TIER_COLUMNS, "user_id": "text"}, rows, {**KEYED, "created_column": "made"})
    project.model("ranks_latest", latest_of("source('raw', 'ranks')", columns=["tier"]))
    project.dbt("run")
    return project


def explained(project, feature, hours=None, **options):
    as_of = None if hours is None else START + hours * HOUR
    return explain("user", feature, {"user_id": "1"}, as_of=as_of, project_dir=project.path, **options)


def ids(explanation):
    return [event["id"] for event in explanation.events]


def test_the_list_has_each_served_feature_and_its_tables_age(built):
    features = {feature.name: feature for feature in list_features(built.path)}
    assert list(features) == [
        "p_older",
        "p_idle",
        "events",
        "spent_2h",
        "spent_1d",
        "dearest",
        "per_event",
        "tier",
    ]
    spent = features["spent_2h"]
    assert (spent.entity, spent.window, spent.definition) == ("user", "2h", "sum(PRICE) where kind = 'buy'")
    assert spent.newest_event == START + 102 * HOUR
    assert 98 * 3600 < spent.age_seconds < 100 * 3600
    assert (features["events"].description, features["tier"].window) == ("All events [so far].", "30d")
    assert features["dearest"].description == "The top price."


def test_a_window_is_explained_at_any_moment(built):
    found = explained(built, "spent_2h", 102)
    assert (found.start, found.as_of) == (START + 100 * HOUR, START + 102 * HOUR)
    assert (found.value, ids(found), found.filtered_out) == (70, ["c", "d"], 1)
    assert [ids(explained(built, "spent_2h", hours)) for hours in (2, 3, 101)] == [["a"], [], ["c"]]
    assert (explained(built, "spent_2h").value, explained(built, "events").value) == (0, 4)


def test_an_expression_is_explained_by_its_inputs(built):
    found = explained(built, "per_event", 102)
    assert (found.value, [(each.name, each.value) for each in found.inputs]) == (
        17.5,
        [("spent_1d", 70), ("events", 4)],
    )


def test_a_plain_value_is_explained_by_the_visible_rows(built):
    found = explained(built, "tier", 30)
    assert (found.value, ids(found), found.filtered_out) == ("silver", [1, 2], 1)


def test_a_key_is_bound(built):
    found = explain("hard", "p_idle", {"a": AWKWARD, "b": str(START.date())}, project_dir=built.path)
    assert (found.name, len(found.events)) == ("p_idle", 36)


def test_explain_counts_what_a_lookup_counts(shop, caplog):
    with FeatureEngine.from_dbt(shop.path) as engine:
        for id, user in (("a", 1), ("new", 1), ("other", 2)):
            row = {"id": id, "USER_ID": user, "ts": str(START + 103 * HOUR), "kind": "buy", "price": "1"}
            engine.update(row | {"ts": START} if id == "a" else row, source="events")
        engine.refresh()
        shop.load("events", EVENT_COLUMNS, [*EVENTS, ("unbuilt", 1, START + 103 * HOUR, "buy", 1.0)])
        found = explained(shop, "spent_1d", 104)
        assert (
            found.value == engine.get_online_features("user", user_id=1, as_of=found.as_of)["spent_1d"] == 71
        )
    assert (ids(found), found.received) == (["c", "d", "new"], 1)
    assert "has changed" not in caplog.text
    shop.query("delete from events where id = 'a'")
    explained(shop, "events")
    assert "events has changed since the build" in caplog.text


@pytest.mark.parametrize(("user", "hour"), [(1.0, 0), ("1", 9)], ids=["float key", "time of day"])
def test_explain_reads_a_received_row_as_the_engine_does(daily, tmp_path, user, hour):
    midnight = START.replace(hour=0) + 24 * HOUR
    with FeatureEngine.from_dbt(daily.path, offline_path=tmp_path) as engine:
        engine.update({"id": "b", "user_id": user, "ts": midnight + hour * HOUR}, source="visits")
        served = engine.get_online_features("user", user_id="1", as_of=midnight)["visits"]
    found = explain(
        "user", "visits", {"user_id": "1"}, as_of=midnight, project_dir=daily.path, offline_path=tmp_path
    )
    assert (found.value, ids(found)) == (served, ["a", "b"])


def test_a_plain_tables_tied_retries_are_no_difference(daily):
    assert verify(daily.path).differences == []


def test_a_sound_build_verifies(built):
    result = verify(built.path)
    assert (result.ok, result.differences) == (True, [])
    assert [(t.table, t.keys, t.events) for t in result.tables] == [
        ("hard", 5, 41),
        ("spending", 2, 5),
        ("tiers", 1, 3),
    ]


def test_the_seed_picks_the_sample(built_shop):
    assert {verify(built_shop.path, keys=1, seed=seed).tables[0].events for seed in range(3)} == {1, 4}


def test_events_newer_than_the_build_are_no_difference(shop):
    shop.load(
        "events", EVENT_COLUMNS, [*EVENTS, *(("z", user, START + 150 * HOUR, "buy", 1.0) for user in (1, 3))]
    )
    assert verify(shop.path)


@pytest.mark.parametrize(
    ("tampering", "relation", "feature"),
    [
        ("update spending set spent_2h = spent_2h + 1e-6 where id = 'c'", "spending", "spent_2h"),
        ("update spending set per_event = null where id = 'a'", "spending", "per_event"),
        ("delete from spending where id = 'd'", "spending", "(rows)"),
        ("insert into spending select * replace (9 as user_id) from spending limit 1", "spending", "(rows)"),
        ("update events set price = 6 where id = 'e'", "spending", "spent_2h"),
        ("update spending_latest set events = 0", "spending_latest", "events"),
        ("update spending_latest set user_id = 9 where user_id = 2", "spending_latest", "(rows)"),
        ("update spending_latest set __f__times = null", "spending_latest (hydrated)", "(error)"),
        ("delete from spending_latest", "spending_latest", "(rows)"),
        (
            "update spending_latest set __f__times = [t - 1 for t in __f__times]",
            "spending_latest (hydrated)",
            "spent_2h",
        ),
        (
            "update spending_latest set __f__ids = [i || '!' for i in __f__ids]",
            "spending_latest (hydrated)",
            "events",
        ),
        ("update tiers_latest set tier = 'tin'", "tiers_latest", "tier"),
        ("update tiers_latest set __f__in_0 = ['tin', 'gold']", "tiers_latest (hydrated)", "tier"),
    ],
)
def test_tampering_is_caught(shop, tampering, relation, feature):
    with duckdb.connect(shop.warehouse.path) as connection:
        connection.execute(tampering)
        result = verify(shop.path, connection=connection)
    assert not result
    assert (relation, feature) in {(each.relation, each.feature) for each in result.differences}
