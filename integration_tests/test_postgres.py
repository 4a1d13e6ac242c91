"""What is particular to PostgreSQL: its connections, credentials, catalog and SQL."""

import logging
import traceback
from contextlib import closing
from datetime import datetime
from uuid import UUID

import pytest
import test_expressions_warehouse as contract
from dbt_feature_store import FeatureEngine, ProjectError, explain, verify
from shop import KEYED, build_shop, history_of, latest_of, set_profile

pytestmark = pytest.mark.only("postgres")

ID = UUID(int=7)
NATIVE = f"""
    select cast('{ID}' as uuid) as user_id, timestamp '2024-01-01' as ts, cast(md5(word) as uuid) as id,
        cast(word as {{{{ this.schema }}}}.grade) as grade,
        cast(word as varchar(3)) collate "sv-x-icu" as word,
        cast(amount as numeric) as amount, cast(amount as {{{{ this.schema }}}}.reading) as reading
    from (values ('a', '1.25'), ('B', 'NaN'), ('A', '2')) as rows (word, amount)
"""
NATIVE_FEATURES = [
    {"name": "grades", "aggregation": "nunique", "column": "grade"},
    {"name": "top_grade", "aggregation": "max", "column": "cast(grade as text)"},
    {"name": "top_word", "aggregation": "max", "column": "word", "window": "1h"},
    {"name": "top_id", "aggregation": "max", "column": "user_id"},
    {"name": "total", "aggregation": "sum", "column": "amount", "window": "1h"},
    {"name": "readings", "aggregation": "sum", "column": "reading"},
]


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    project.query("create type grade as enum ('a', 'B', 'A'); create domain reading as double precision")
    project.model("native_events", NATIVE)
    meta = {**KEYED, "entity": "native", "features": NATIVE_FEATURES}
    project.model("native", history_of("ref('native_events')"), meta)
    project.model("native_latest", latest_of("ref('native')"), materialized="view")
    return build_shop(project)


def hydrate(project, **options):
    return FeatureEngine.from_dbt(project.path, offline_path=None, clock="event", **options)


def events_of_user_1(project, **options):
    return hydrate(project, **options).get_online_features("user", user_id=1)["events"]


def test_the_server_is_neither_in_utc_nor_sorts_by_code_point(built):
    [row] = built.query("select 'a' < 'B' as by_locale, current_setting('timezone') as zone")
    assert row == {"by_locale": True, "zone": "America/New_York"}


def test_uuids_enums_domains_numerics_and_a_columns_own_collation(built):
    expected = {
        "grades": 3,
        "top_grade": "a",
        "top_word": "a",
        "top_id": str(ID),
        "total": 3.25,
        "readings": 3.25,
    }
    found = hydrate(built).get_online_features("native", user_id=ID, as_of=datetime(2024, 1, 1))
    assert found == expected
    assert verify(built.path).differences == []
    assert explain("native", "grades", {"user_id": ID}, project_dir=built.path).value == 3


def test_no_connection_is_left_open(built):
    set_profile(built, application_name="hydrating")
    engine = hydrate(built)
    built.query("select pg_sleep(0.5)")  # a backend takes a moment to exit
    assert built.query("select pid from pg_stat_activity where application_name = 'hydrating'") == []
    assert engine.get_online_features("user", user_id=1)["events"] == 4


@pytest.mark.parametrize("autocommit", [False, True])
def test_a_borrowed_connection_is_left_idle_with_its_settings(built, autocommit):
    from psycopg2.extras import RealDictCursor

    with closing(built.warehouse.connect()) as connection:
        connection.autocommit, connection.cursor_factory = autocommit, RealDictCursor
        cursor = connection.cursor()
        cursor.execute("set extra_float_digits = -15")
        connection.commit()
        assert events_of_user_1(built, connection=connection) == 4
        assert (connection.get_transaction_status(), connection.autocommit) == (0, autocommit)
        cursor.execute("show extra_float_digits")
        assert cursor.fetchone() == {"extra_float_digits": "-15"}


def test_a_borrowed_transaction_goes_on_even_after_an_error(built):
    with closing(built.warehouse.connect()) as connection:
        cursor = connection.cursor()
        cursor.execute("delete from tiers")
        assert events_of_user_1(built, connection=connection) == 4
        cursor.execute("drop table tiers_latest")
        with pytest.raises(ProjectError, match="tiers_latest is not built; run `dbt build"):
            hydrate(built, connection=connection)
        cursor.execute("select count(*) from tiers")
        assert cursor.fetchone() == (0,)


def test_another_kind_of_connection_is_refused(built):
    with pytest.raises(ValueError, match="psycopg2 connection, not a str"):
        hydrate(built, connection="postgresql://me:hunter2@localhost")


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"password": "wrong-hunter2"},
        {"user": "nobody"},
        {"role": "nobody"},
        {"port": "hunter2"},
        {"sslmode": "hunter2"},
    ],
    ids=str,
)
def test_no_password_reaches_an_error_or_a_log(built, changes, monkeypatch, caplog, capfd):
    password = built.warehouse.server["password"]
    monkeypatch.setenv("WAREHOUSE_PASSWORD", password)
    set_profile(built, **{"password": "{{ env_var('WAREHOUSE_PASSWORD') }}", "retries": 0, **changes})
    try:
        with caplog.at_level(logging.DEBUG):
            if changes:
                with pytest.raises(ProjectError, match="dbt debug") as caught:
                    hydrate(built)
                assert caught.value.__context__ is None
                said = "".join(traceback.format_exception(caught.value))
            else:
                said = repr(vars(hydrate(built)))
    finally:
        set_profile(built)
    said += caplog.text + "".join(capfd.readouterr())
    assert password not in said
    assert "hunter2" not in said


def test_an_updated_history_table_keeps_its_grants_docs_and_indexes(built):
    built.query("create role analyst")
    config = {
        "materialized": "feature_history",
        "meta": {"feature_store": {**KEYED, "features": [{"name": "n", "aggregation": "count"}]}},
        "grants": {"select": ["analyst"]},
        "indexes": [{"columns": ["user_id"]}],
        "persist_docs": {"relation": True},
    }
    built.write("models/granted.sql", history_of("source('raw', 'events')"))
    built.write(
        "models/granted.yml", {"models": [{"name": "granted", "description": "Prose.", "config": config}]}
    )
    for _ in range(2):
        built.dbt("run", "--select", "granted")
        [row] = built.query("""
            select has_table_privilege('analyst', 'granted', 'select'),
                obj_description('granted'::regclass), count(*)
            from pg_index where indrelid = 'granted'::regclass
        """)
        assert list(row.values()) == [True, "Prose.", 1]


class TestExpressions(contract.WarehouseContract):
    dialect = "postgres"

    @pytest.fixture(scope="class")
    @classmethod
    def run_sql(cls, server):
        import psycopg2

        with closing(psycopg2.connect(**server, options="-c timezone=UTC")) as connection:
            connection.autocommit = True
            cursor = connection.cursor()

            def run(sql):
                cursor.execute(sql)
                return cursor.fetchall() if cursor.description else []

            yield run
