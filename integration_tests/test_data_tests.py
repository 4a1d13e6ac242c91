"""Each generic test passes on a good table, and returns the offending rows of one that is broken."""

from datetime import datetime
from typing import NamedTuple

import pytest
import yaml
from brute_force import AGGREGATIONS
from case_files import moment, typed
from scenarios import argument, jinja

EVENTS = {"k": "text", "ts": "timestamp", "id": "int", "v": "float"}
LABELS = {"k": "text", "asked": "timestamp", "id": "int"}
TABLES = {
    "events": (EVENTS, [["a", 1, 1, 10], ["a", 2, 2, 30], ["a", 2, 3, 20], ["b", 5, 4, 7], ["b", 5.5, 4, 7]]),
    "bad_rows": (
        EVENTS,
        [
            *[[None, 1, 1, 0], ["timeless", None, 2, 0], ["future", datetime(2200, 1, 1), 3, 0]],
            *[["changed", 1, 4, 1], ["changed", 2, 4, 2], ["retried", 1, 5, 1], ["retried", 1, 5, 1]],
            *[["tied", 1, None, 1], ["tied", 1, None, 2]],
        ],
    ),
    "corrected": ({**EVENTS, "created": "timestamp"}, [["a", 1, 1, 10, 1], ["a", 1, 1, 99, 9]]),
    # Event 2 is stamped at hour 2, with event 3; event 4 at hour 5, alone.
    "ahead": (LABELS, [["a", 1.5, 2], ["b", 5, 4], ["b", 9, None], [None, 1, None]]),
    "behind": (LABELS, [["a", 3, 2], ["b", 5, 4]]),
    "tied": (LABELS, [["a", 2, 2], ["b", 5, 4]]),
    "alone": (LABELS, [["b", 5, 4]]),
    "strangers": (LABELS, [["a", 3, 77]]),
    "orders": ({"k": "text", "asked": "timestamp", "order_id": "int"}, [["a", 3, 2]]),
}

PLAIN = {"entity_column": "k", "timestamp_column": "ts"}
COUNT = {
    **PLAIN,
    "event_id_column": "id",
    "features": [{"name": "n", "aggregation": "count", "window": "1h"}],
}
NO_IDS = {**PLAIN, "features": COUNT["features"]}
EVERYTHING = {
    **COUNT,
    "features": [
        *[{"name": f"v_{name}", "aggregation": name} for name in ("count", "time_since_last")],
        *[
            {"name": f"v_{name}", "aggregation": name, "column": "v"}
            for name in AGGREGATIONS
            if name not in ("count", "time_since_last")
        ],
        {"name": "v_third", "expression": "v_sum / 3"},
    ],
}
NAMES = [feature["name"] for feature in EVERYTHING["features"]]


def raw(name):
    return f"source('raw', '{name}')"


def history(events=None):
    return jinja(f"feature_store.windowed_aggregate({events or raw('events')})")


def dataset(labels, table="ref('counts')", listed=("id",), **options):
    label = {"columns": list(listed), "entity_column": "k", "timestamp_column": "asked"}
    return jinja(f"feature_store.create_dataset({argument(labels, label)}, [{argument(table, options)}])")


def latest(table="ref('counts')", as_of=None, **options):
    return jinja(f"feature_store.latest_timestamp({argument(table, options)}, as_of={as_of!r})")


def changed(sql, columns, where="true"):
    return f"select {columns} from ({sql}) as built where {where}"


def rows_of(name):
    return f"select * from {jinja(raw(name))}"


class Case(NamedTuple):
    """`offenders` has part of the first column, and the key, of each row; or it is part of the error."""

    test: str
    sql: str
    offenders: list[tuple] | str
    meta: dict | None = None
    arguments: dict | None = None


SOUND, EQUALS, LEAK = "sound_feature_table", "equals_brute_force", "no_label_leak"
UNPLACED = [("key is null", "null"), ("timestamp is null", "timeless"), ("a day ahead", "future")]
REPEATED = [("different contents", "changed")] * 2
WEATHER = {**PLAIN, "columns": ["v"], "ttl": "2h"}
STAGED = {"ephemeral": ["ref('staged')"]}
# Event 4 is retried, so b has one row, whose deviation is null.
ALL_WRONG = ", ".join(f"case when k = 'b' then coalesce({n}, 0) + 0.001 else {n} end as {n}" for n in NAMES)

SUMS = {
    **COUNT,
    "features": [
        *COUNT["features"],
        {"name": "total", "aggregation": "sum", "column": "2 * v"},
        {"name": "large", "aggregation": "count", "where": "v > 100"},
        {"name": "half", "expression": "total / 2"},
    ],
}


def target_case(target, offenders, table="ref('sums')", **options):
    return Case(
        LEAK,
        dataset(raw("alone"), table, **{"inclusive": True} | options),
        offenders,
        None,
        {"target": target},
    )


CASES = {
    "sound_events": Case(SOUND, history(), [], EVERYTHING),
    "unsound_events": Case(SOUND, history(raw("bad_rows")), UNPLACED + REPEATED, EVERYTHING),
    "unsound_plain_rows": Case(
        SOUND,
        rows_of("bad_rows"),
        UNPLACED + REPEATED + [("tied rows disagree", "tied")] * 2,
        {**PLAIN, "event_id_column": "id"},
    ),
    "ties_that_an_id_orders": Case(
        SOUND, changed(rows_of("events"), "*", "k = 'a'"), [], {**PLAIN, "event_id_column": "id"}
    ),
    "ties_that_nothing_orders": Case(SOUND, rows_of("events"), [("disagree", "a")] * 2, PLAIN),
    "ties_in_other_columns": Case(SOUND, rows_of("events"), [], PLAIN, {"columns": ["k"]}),
    "a_correction": Case(SOUND, rows_of("corrected"), [], {**PLAIN, "created_column": "created"}),
    "a_correction_that_repeats_an_id": Case(
        SOUND,
        rows_of("corrected"),
        [("different contents", "a")] * 2,
        {**PLAIN, "created_column": "created", "event_id_column": "id"},
    ),
    "right_history": Case(EQUALS, history(), [], EVERYTHING),
    "wrong_history": Case(
        EQUALS, changed(history(), f"k, ts, {ALL_WRONG}"), [(name, "b") for name in NAMES], EVERYTHING
    ),
    "short_history": Case(EQUALS, changed(history(), "*", "id <> 3"), [("number of rows", "a")], COUNT),
    "filtered_history": Case(EQUALS, changed(history(), "*", "id <> 3"), [], COUNT, {"every_row": False}),
    "empty_history": Case(
        EQUALS, changed(history(), "*", "false"), [("number of rows", k) for k in "aab"], COUNT
    ),
    "right_dataset": Case(EQUALS, dataset(raw("ahead"), prefix="p_"), []),
    # The window as it stood at the key's last event, which has emptied by hour 9.
    "stale_windows": Case(
        EQUALS,
        changed(dataset(raw("ahead")), "k, asked, case when id is null and k = 'b' then 1 else n end as n"),
        [("n", "b")],
    ),
    "features_for_a_null_key": Case(
        EQUALS, changed(dataset(raw("ahead")), "k, asked, coalesce(n, 0) as n"), [("n", "null")]
    ),
    "repeated_labels": Case(
        EQUALS,
        f"select built.* from ({dataset(raw('alone'))}) as built cross join ({rows_of('tied')}) as twice",
        [("number of rows", "b")],
    ),
    "expired_plain_value": Case(
        EQUALS,
        changed(dataset(raw("ahead"), raw("events"), **WEATHER), "k, asked, coalesce(v, 7) as v", "k = 'b'"),
        [("v", "b")] * 2,
        arguments={"every_row": False},
    ),
    "labels_in_a_cte": Case(EQUALS, f"with mine as ({rows_of('ahead')}) {dataset(repr('mine'))}", []),
    "right_latest": Case(EQUALS, changed(latest(), "k, ts, n"), []),
    "wrong_latest": Case(EQUALS, changed(latest(), "k, ts, 1 as n"), [("n", "a")]),
    "latest_lacks_a_key": Case(EQUALS, changed(latest(), "*", "k = 'a'"), [("number of rows", "b")]),
    "wrong_latest_as_of": Case(
        EQUALS,
        changed(latest(raw("events"), str(moment(1.5)), **WEATHER), "k, ts, 30 as v"),
        [("v", "a")],
    ),
    "named_ephemeral": Case(EQUALS, history("ref('staged')"), [], COUNT, STAGED),
    "unnamed_ephemeral": Case(EQUALS, history("ref('staged')"), "ephemeral: [\"ref('staged')\"]", COUNT),
    "no_call": Case(EQUALS, rows_of("events"), "has to call feature_store.create_dataset or latest"),
    "features_in_a_cte": Case(
        EQUALS, f"with mine as ({rows_of('events')}) {latest(repr('mine'), **WEATHER)}", "cannot read a CTE"
    ),
    "no_leak": Case(LEAK, dataset(raw("ahead")), []),
    "leak": Case(LEAK, dataset(raw("behind")), [("sees its own event in counts", "a")]),
    "leak_without_the_id": Case(LEAK, dataset(raw("behind"), listed=[]), [("its own event", "a")]),
    "leak_filtered_out": Case(LEAK, changed(dataset(raw("behind")), "*", "k = 'b'"), []),
    "leak_by_another_name": Case(
        LEAK,
        dataset(raw("orders"), listed=[]),
        [("its own event", "a")],
        None,
        {"event_id_column": "order_id"},
    ),
    "leak_in_a_plain_table": Case(
        LEAK,
        dataset(raw("behind"), raw("events"), **WEATHER),
        [("its own event in events", "a")],
        arguments={"event_id_column": "id"},
    ),
    "inclusive_alone": Case(LEAK, dataset(raw("alone"), inclusive=True), []),
    "inclusive_tied": Case(LEAK, dataset(raw("tied"), inclusive=True), [("tied with another event", "a")]),
    "inclusive_tied_without_ids": Case(
        LEAK, dataset(raw("tied"), "ref('no_ids')", inclusive=True), [("tied with another event", "a")]
    ),
    "ties_have_a_remedy": Case(LEAK, dataset(raw("tied"), inclusive=True), [("drop `inclusive`", "a")]),
    "target_in_a_feature": target_case("v", [("gives its own v to total in sums", "b")]),
    "target_in_a_filter": target_case("V", [("to large in sums", "b")], columns=["large"]),
    "target_behind_an_expression": target_case(["id", "v"], [("to total in", "b")], columns=["half"]),
    "target_in_a_plain_table": target_case(
        "v", [("its own v to v in events", "b")], raw("events"), **WEATHER
    ),
    "target_not_read": target_case("v", [], columns=["n"]),
    "target_strictly_before": target_case("v", [], inclusive=False),
    "target_misspelled": target_case("fraud", "has no column 'fraud'"),
    "ids_that_match_nothing": Case(LEAK, dataset(raw("strangers")), [("nothing was checked", None)]),
    "no_id_at_all": Case(LEAK, dataset(raw("orders"), listed=[]), "add `arguments: {event_id_column"),
}


def declared(name, test, arguments=None):
    return [{f"feature_store.{test}": {"name": f"{name}_test", "arguments": arguments or {}}}]


@pytest.fixture(scope="module")
def tested(new_project):
    project = new_project()
    for name, (columns, rows) in TABLES.items():
        project.source(name, columns, [typed(columns, row) for row in rows])
    project.source("on_a_source", EVENTS, [(None, moment(1), 1, 1.0)], PLAIN, tests=declared("source", SOUND))
    project.model("counts", history(), COUNT)
    project.model("sums", history(), SUMS)
    project.model("no_ids", history(), NO_IDS)
    project.model("staged", rows_of("events"), materialized="ephemeral")
    for name, case in CASES.items():
        project.model(name, case.sql, case.meta, tests=declared(name, case.test, case.arguments))
    project.dbt("run")
    return project, project.dbt("test", "--store-failures", check=False).nodes


def offenders(project, name):
    rows = project.query(f"select * from {project.warehouse.schema}_dbt_test__audit.{name}_test")
    return [(next(iter(row.values())), row["entity_key"]) for row in rows]


@pytest.mark.parametrize("name", CASES)
def test_offending_rows(tested, name):
    project, results = tested
    result, expected = results[f"{name}_test"], CASES[name].offenders
    if isinstance(expected, str):
        assert result.status == "error"
        assert expected in result.message
        return
    assert result.status == ("fail" if expected else "pass"), result.message
    found = offenders(project, name)
    assert len(found) == len(expected), found
    for piece, key in expected:
        assert sum(piece in text and key == its for text, its in found) >= expected.count((piece, key)), found


def test_dbt_prints_the_remedy_for_ties(tested):
    assert "`inclusive`" in tested[1]["inclusive_tied_test"].message


def test_a_source_can_be_tested(tested):
    assert offenders(tested[0], "source") == [("key is null", "null")]


@pytest.mark.only("duckdb")
def test_the_tests_work_unbuilt_empty_versioned_and_deferred(project):
    for name in ("events", "ahead"):
        columns, rows = TABLES[name]
        project.source(name, columns, [typed(columns, row) for row in rows])
    versions = {"name": "staged", "latest_version": 1, "versions": [{"v": 1}, {"v": 2}]}
    project.write("models/staged.yml", {"models": [versions]})
    project.write("models/staged_v1.sql", rows_of("events"))
    project.write("models/staged_v2.sql", rows_of("ahead"))
    every = [f"feature_store.{test}" for test in (SOUND, EQUALS, LEAK)]
    project.model("counts", history("ref('staged')"), COUNT, tests=every[:2], alias="renamed")
    project.model("training", dataset("ref('staged', v=2)", listed=[]), tests=every[1:])

    project.dbt("compile")
    project.dbt("build", "--empty")
    project.dbt("build", "--target-path", "production")
    settings = yaml.safe_load((project.path / "dbt_project.yml").read_text())
    project.write("dbt_project.yml", {**settings, "models": {"+schema": "mine"}})
    assert len(project.dbt("build", "-s", "training", "--defer", "--state", "production").nodes) == 3
