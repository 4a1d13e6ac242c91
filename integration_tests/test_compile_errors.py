"""Each mistake is a compile error that names the model, the feature and the mend."""

from datetime import datetime

import pytest

KEYS = {"entity_column": "user_id", "timestamp_column": "ts"}
COUNT = {"name": "n", "aggregation": "count"}
SUM = {"name": "spent", "aggregation": "sum", "column": "price"}
EVENTS = "source('raw', 'events')"
HISTORY = f"{{{{ feature_store.windowed_aggregate({EVENTS}) }}}}"
LABEL = f"{{'table': {EVENTS}}}"
CASES = {}


def case(name, sql, *words, meta=None, **config):
    CASES[name] = sql, meta, config, words


def features(name, declared, *words):
    case(name, HISTORY, *words, meta={**KEYS, "features": declared})


def dataset(name, tables, *words, label=LABEL):
    case(name, f"{{{{ feature_store.create_dataset({label}, {tables}) }}}}", *words)


def plain(**options):
    return f"dict(table={EVENTS}, **{ {'columns': ['price'], **options} })"


features("unknown_key", [{**SUM, "windows": "1h"}], "unknown_key.spent", "'windows'", "window, where")
features("bad_window", [{**SUM, "window": "7x"}], "bad_window.spent", "'7x'", "as in '7d'")
features("number_window", [{**SUM, "window": 7}], ".spent", "'7'", "as in '7d'")
features("zero_window", [{**SUM, "window": ["1h", "0h"]}], ".spent", "'0h'", "above 0")
features("no_windows", [{**SUM, "window": []}], ".spent", "leave it out")
features("long_window", [{**SUM, "window": "36501d"}], ".spent", "36500d")
features("no_column", [{"name": "spent", "aggregation": "sum"}], ".spent", "needs a `column`")
features("column_on_count", [{**COUNT, "column": "price"}], ".n", 'where: "price is not null"')
features("absent_column", [{**SUM, "column": "prize"}], ".spent", "no column 'prize'", "price")
features("absent_in_where", [{**COUNT, "where": "knd = 'prize'"}], ".n", "no column 'knd'", "kind")
features("where_not_text", [{**COUNT, "where": True}], ".n", "in quotes")
features("long_snippet", [{**SUM, "column": "price" + " + 1" * 2500}], ".spent", "limit of 10000")
features("bad_aggregation", [{**SUM, "aggregation": "avg"}], ".spent", "'avg'", "mean")
features("no_aggregation", [{"name": "spent"}], ".spent", "`expression`", "sum")
features("no_name", [COUNT, {"aggregation": "count"}], ".features[1]", "`name`")
features("spaced_name", [{**COUNT, "name": "two words"}], ".two words", "quotes")
features("same_name", [{**COUNT, "window": ["1h"]}, {**SUM, "name": "N_1h"}], ".N_1h", "rename")
features("key_as_name", [{**COUNT, "name": "ts"}], ".ts", "rename")
features("not_a_list", {"n": COUNT}, "a list of features")
features("not_a_feature", ["n"], ".features[0]", "mapping")
features("too_many", [{**COUNT, "window": [f"{n}s" for n in range(1, 1002)]}], "limit of 1000")
features("expression_window", [COUNT, {"name": "e", "expression": "n", "window": "1h"}], ".e", "`window`")
features("expression_typo", [COUNT, {"name": "e", "expression": "m + 1"}], ".e", "'m'", "one of n")
features("expression_loop", [{"name": "e", "expression": "e + 1"}], ".e", "not declared before")
features(
    "expression_order",
    [COUNT, {"name": "a", "expression": "b"}, {"name": "b", "expression": "n"}],
    ".a",
    "move that one up",
)

META = {**KEYS, "features": [COUNT]}
case("no_meta", HISTORY, "`entity_column`", "config.meta.feature_store")
case("no_features", HISTORY, "`features` is missing", meta=KEYS)
case("unknown_meta", HISTORY, "'timestamp'", "timestamp_column", meta={**META, "timestamp": "ts"})
case("ttl_on_history", HISTORY, "`ttl`", "`window`", meta={**META, "ttl": "1h"})
case("absent_key", HISTORY, "no column 'uid'", "user_id", meta={**META, "entity_column": "uid"})
case("entity_list", HISTORY, "`entity_column`", meta={**META, "entity": ["user_id"]})
case("cte_events", "{{ feature_store.windowed_aggregate('events') }}", "a ref or a source", meta=META)
case("dbt_incremental", HISTORY, "materialized: feature_history", meta=META, materialized="incremental")
case(
    "wrapped",
    f"select * from ({HISTORY}) as h where n > 1",
    "no other SQL",
    meta=META,
    materialized="feature_history",
)

dataset("not_listed", plain(), "a list of dicts")
dataset("bare_ref", f"[{EVENTS}]", "features[0]", "expected a dict")
dataset("no_table", "[{'columns': ['price']}]", "features[0]", "`table`")
dataset("no_columns", f"[{LABEL}]", "events", "`columns`")
dataset("unknown_option", f"[{plain(suffix='x')}]", "features[0]", "'suffix'", "prefix")
dataset("absent_listed", f"[{plain(columns=['prize'])}]", "events has no column 'prize'")
dataset("absent_feature", "[{'table': ref('good'), 'columns': ['m']}]", "good", "'m'", "some of n")
case("text_time", HISTORY, "'kind' is text in events", "cast it", meta={**META, "timestamp_column": "kind"})
dataset("text_creation", f"[{plain(created_column='kind')}]", "'kind' is text in events", "cast it")
dataset("text_label_time", "[]", "'kind' is text in events", label=plain(timestamp_column="kind"))
case("reserved_key", HISTORY, "'group', a reserved word", "quotes", meta={**META, "entity_column": "group"})
case("joined_keys", HISTORY, "in a list", meta={**META, "entity_column": "k, kind"})
dataset("name_without_ref", "[{'table': 'good'}]", "a CTE", "ref('good')")
dataset("bad_ttl", f"[{plain(ttl='2 hours')}]", "events", "'2 hours'", "as in '7d'")
dataset("bad_prefix", f"[{plain(prefix='a b')}]", "events", "`prefix`")
dataset("text_inclusive", f"[{plain(inclusive='false')}]", "events", "without quotes")
dataset("label_arity", f"[{plain(label_column=['user_id', 'kind'])}]", "events", "one column")
dataset("other_key", f"[{plain(entity_column='kind')}]", "kind", "user_id", "`label_column`")
dataset("undescribed", "[{'table': 'cte', 'columns': ['v']}]", "cte", "`entity_column`", "to the call")
dataset("absent_label", "[]", "no column 'won'", label=f"{{'table': {EVENTS}, 'columns': ['won']}}")
dataset(
    "same_output",
    f"[{{'table': ref('good')}}, dict(table='cte', columns=['N'], **{KEYS})]",
    "both good and cte",
    "`prefix`",
)
dataset(
    "label_output",
    f"[{plain()}]",
    "both events and the label events",
    label=f"{{'table': {EVENTS}, 'columns': ['price']}}",
)
case("bad_as_of", f"{{{{ feature_store.latest_timestamp({plain()}, as_of=7) }}}}", "`as_of`")
case("key_arity", "{{ feature_store.label_feature_join(['a', 'b'], 't', 'a', 't', 'u') }}", "as many")


@pytest.fixture(scope="module")
def run(new_project):
    project = new_project()
    columns = {"user_id": "int", "ts": "timestamp", "price": "float", "kind": "text"}
    project.source("events", columns, [(1, datetime(2024, 1, 1), 2.0, "sale")], KEYS)
    project.model("good", HISTORY, META)
    for name, (sql, meta, config, _) in CASES.items():
        project.model(name, sql, meta, **config)
    batches = {"event_time": "ts", "batch_size": "year", "begin": "2024-01-01"}
    project.model(
        "microbatch", HISTORY, META, materialized="incremental", incremental_strategy="microbatch", **batches
    )
    return project.dbt("run", check=False)


def test_a_sound_model_is_built_beside_the_others(run):
    assert run.nodes["good"].status == "success"


@pytest.mark.parametrize("name", CASES)
def test_mistake(run, name):
    heading, message = run.nodes[name].message.splitlines()[:2]
    assert heading.startswith("Compilation Error")
    assert message.strip().startswith(name)
    for words in CASES[name][-1]:
        assert words in message


def test_on_for_column(project, monkeypatch):
    # dbt cannot log this model's meta. It carries on, unless it sees that it runs under pytest.
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    project.source("events", {"user_id": "int", "ts": "timestamp", "price": "int"}, [])
    project.model(
        "typo", HISTORY, {**KEYS, "features": [{"name": "spent", "aggregation": "sum", True: "price"}]}
    )
    run = project.dbt("run", check=False)
    assert not run.success
    assert (
        "typo.spent: 'on' is not a key (YAML reads `on:` as true); use `column:`" in run.output.splitlines()
    )


def test_microbatch(run):
    assert run.nodes["microbatch"].status == "error"
    assert "microbatch: dbt's incremental and microbatch runs" in run.output
