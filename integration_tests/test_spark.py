"""What is particular to Spark: its plans, its lack of transactions, the ways to reach it, and its SQL."""

import logging
import re
import traceback
from collections import Counter

import pytest
import test_expressions_warehouse as contract
import test_incremental as incremental
from brute_force import AGGREGATIONS
from dbt.adapters.sql import SQLConnectionManager
from dbt_feature_store import FeatureEngine, ProjectError, verify
from dbt_feature_store.expressions import Expression
from scenarios import argument, jinja
from shop import EVENT_COLUMNS, EVENTS, KEYED, build_shop, history_of, latest_of, set_profile
from warehouse_servers import LOOPBACK, thrift_server

pytestmark = pytest.mark.only("spark")

RAW = "source('raw', 'events')"


def features(aggregations, columns):
    return [
        {"name": f"{aggregation}_{n}_{window}", "aggregation": aggregation, "window": window}
        | (
            {"where": f"price > {n}"}
            if aggregation in ("count", "time_since_last")
            else {"column": f"price + {n}"}
        )
        for aggregation in aggregations
        for n in range(columns)
        for window in (None, "1d")
    ]


def dataset(table, **options):
    label = argument(RAW, {"entity_column": "user_id", "timestamp_column": "ts"})
    return jinja(f"feature_store.create_dataset({label}, [{argument(table, options)}])")


@pytest.fixture(scope="module")
def plans(new_project, server):
    """The physical plan of each kind of model."""
    project = new_project()
    project.source("events", EVENT_COLUMNS, EVENTS, KEYED)
    folds = ["count", "sum", "mean", "std", "min", "max"]
    tables = {"every": features(AGGREGATIONS, 1), "narrow": features(["sum"], 1), "wide": features(folds, 3)}
    for name, declared in tables.items():
        project.model(name, history_of(RAW), {**KEYED, "features": declared}, materialized="feature_history")
        project.model(f"{name}_training", dataset(f"ref('{name}')"))
    project.model("narrow_plain", dataset(RAW, columns=["price"], prefix="p_"))
    project.model("wide_plain", dataset(RAW, columns=["price", "kind", "id"], prefix="p_"))
    project.model("every_latest", latest_of("ref('every')"))
    project.model("plain_latest", latest_of(RAW, columns=["price"]))
    project.dbt("run", "--empty", "--select", *tables)
    queries = {name: each.node.compiled_code for name, each in project.dbt("compile").nodes.items()}
    project.dbt("run", "--select", "narrow")
    update = next((project.path / "target" / "run").rglob("narrow.sql")).read_text()
    queries["update"] = update.partition(" by name ")[2]
    # In one partition, as the other tests run, most shuffles would vanish.
    cluster = server.newSession()
    cluster.conf.set("spark.sql.shuffle.partitions", "200")
    return {name: cluster.sql(f"explain {sql}").first()[0] for name, sql in queries.items()}


def test_nothing_is_sorted_in_one_partition_or_collected(plans):
    assert len(plans) == 11
    for name, plan in plans.items():
        assert "Exchange hashpartitioning" in plan, plan
        assert not re.search("CollectLimit|TakeOrdered|rangepartitioning|Broadcast", plan), name
        # A latest model finds its one moment and its number of keys so: each partition sends one value.
        for below in re.findall("Exchange SinglePartition.*\n(.*)", plan):
            assert name.endswith("latest")
            assert re.search(r"HashAggregate\(keys=\[\], functions=\[partial_(max|count)\(", below), name


@pytest.mark.parametrize("model", ["", "_training", "_plain"])
def test_more_columns_add_no_shuffle_and_no_sort(plans, model):
    narrow, wide = (
        Counter(re.findall(r"- (Exchange|Sort) ", plans[size + model])) for size in ("narrow", "wide")
    )
    assert narrow["Exchange"] > 0
    assert wide <= narrow


def test_the_next_run_repairs_one_that_died_after_any_write(project, monkeypatch):
    """Spark undoes nothing, so a statement that raises leaves what a kill would."""
    names, writes, add_query = (
        [f"dies_at_{n}" for n in range(1, 7)],
        Counter(),
        SQLConnectionManager.add_query,
    )

    def add_query_or_die(self, sql, *args, **kwargs):
        result = add_query(self, sql, *args, **kwargs)
        if written := re.search(r"(?:create table|insert overwrite) \w+\.(dies_at_(\d))(\w*)", sql):
            writes[written[1]] += 1
            if writes[written[1]] == int(written[2]):
                raise RuntimeError("died")
        return result

    project.source("events", incremental.COLUMNS, incremental.BEFORE)
    for name in names:
        project.model(name, history_of(RAW), incremental.SMALL, materialized="feature_history")
    project.dbt("run")
    project.load("events", incremental.COLUMNS, incremental.AFTER)
    with monkeypatch.context() as patch:
        patch.setattr(SQLConnectionManager, "add_query", add_query_or_die)
        run = project.dbt("run", check=False)
    assert [run.nodes[name].status for name in names] == ["error"] * 5 + ["success"]
    project.dbt("run", "--exclude", names[-1])
    for name in names:
        incremental.assert_right(project, name, incremental.SMALL, incremental.AFTER)
    assert sorted(project.warehouse.tables()) == [*names, "events"]


def test_new_events_are_appended_without_rewriting_a_file(project):
    def files():
        return set(project.warehouse.server.table(f"{project.warehouse.schema}.history").inputFiles())

    events = [*incremental.BEFORE, incremental.event("unchanged", 121, 900)]
    project.source("events", incremental.COLUMNS, events[:-1])
    project.model(
        "history", history_of(RAW), incremental.SMALL, materialized="feature_history", partition_by="k"
    )
    project.dbt("run")
    before = files()
    project.load("events", incremental.COLUMNS, events)
    project.dbt("run")
    assert before < files()
    incremental.assert_right(project, "history", incremental.SMALL, events)


def test_a_collation_is_refused(project):
    project.model(
        "events", "select 'a' collate utf8_lcase as k, timestamp '2024-01-01' as ts, 1 as id, 1 as v"
    )
    project.model("history", history_of("ref('events')"), incremental.SMALL)
    assert "'k' has a collation" in project.dbt("run", check=False).output


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    columns = {"id": "int", "user_id": "text", "ts": "timestamptz"}
    columns |= {kind: kind for kind in ("bool", "date", "decimal", "float", "timestamp", "timestamptz")}
    moment = EVENTS[0][2].replace(microsecond=1)
    project.source(
        "odd",
        columns,
        [(1, 'é"\\,', moment, True, moment.date(), 7, -1e400, moment, moment), (2, "", moment, *[None] * 6)],
    )
    meta = {**KEYED, "entity": "odd"}
    project.model(
        "odd_latest", latest_of("source('raw', 'odd')", columns=[f"`{c}`" for c in list(columns)[3:]], **meta)
    )
    return build_shop(project)


def answers(project, **options):
    """Every feature of every key."""
    engine = FeatureEngine.from_dbt(project.path, offline_path=None, clock="event", **options)
    keys = [("user", 1), ("user", 2), ("odd", 'é"\\,'), ("odd", "")]
    return [engine.get_online_features(entity, user_id=key) for entity, key in keys]


def test_a_borrowed_session_reads_what_the_profile_does(built, server):
    assert answers(built, connection=server) == answers(built)
    assert server.sql("select 1").first()[0] == 1


def test_a_thrift_server_gives_what_a_session_does_and_no_password_gets_out(built, server, caplog, capfd):
    from pyhive import hive

    expected, thrift = answers(built), {"method": "thrift", "host": LOOPBACK, "user": "me"}
    try:
        with thrift_server(server) as port, caplog.at_level(logging.DEBUG):
            set_profile(built, **thrift, port=port, auth="LDAP", password="hunter2")
            assert answers(built) == expected
            assert verify(built.path, keys=1).differences == []
            with hive.connect(LOOPBACK, port) as connection:
                assert answers(built, connection=connection) == expected
            set_profile(built, **thrift, port=port, auth="hunter2", password="hunter2")
            with pytest.raises(ProjectError, match="cannot connect to Spark") as caught:
                FeatureEngine.from_dbt(built.path, offline_path=None)
    finally:
        set_profile(built)
    assert "hunter2" not in "".join(
        [*traceback.format_exception(caught.value), caplog.text, *capfd.readouterr()]
    )


def test_an_unbuilt_model_is_named(built):
    built.query("drop table tiers_latest")
    with pytest.raises(ProjectError, match="tiers_latest is not built; run `dbt build"):
        answers(built)


class TestExpressions(contract.WarehouseContract):
    dialect = "spark"
    random_count = 100

    @pytest.fixture(scope="class")
    @classmethod
    def run_sql(cls, server):
        session = server.newSession()
        session.conf.set("spark.sql.session.timeZone", "UTC")
        return lambda sql: [tuple(row) for row in session.sql(sql).collect()]

    @pytest.mark.parametrize("sql", ["i / 0", "x / (y - y)", "m % (n - n)", "i div (j - j)"])
    def test_dividing_by_zero_gives_null(self, warehouse, sql):
        ours = contract.by_rows(
            Expression.parse(sql, "spark").bind(warehouse.types), warehouse.columns, contract.ROWS
        )
        assert ours == warehouse.values(sql) == [None] * contract.ROWS
