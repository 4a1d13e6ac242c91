"""A small shop's features, for the tests of the project reader, the command line and the server."""

import shutil
from copy import copy
from datetime import UTC, datetime, timedelta

import pytest
import yaml
from projects import Project
from warehouses import DuckDB

HOUR = timedelta(hours=1)
START = datetime.now(UTC).replace(tzinfo=None, minute=0, second=0, microsecond=0) - 200 * HOUR

EVENT_COLUMNS = {"id": "text", "user_id": "int", "ts": "timestamp", "kind": "text", "price": "float"}
EVENTS = [
    ("a", 1, START, "buy", 10.0),
    ("b", 1, START + 100 * HOUR, "view", 20.0),
    ("c", 1, START + 101 * HOUR, "buy", 30.0),
    ("c", 1, START + 102 * HOUR, "buy", 999.0),  # a retry
    ("d", 1, START + 102 * HOUR, "buy", 40.0),
    ("e", 2, START + 50 * HOUR, "buy", 5.0),
]
TIER_COLUMNS = {"id": "int", "user_id": "int", "ts": "timestamp", "made": "timestamp", "tier": "text"}
TIERS = [
    (1, 1, START, START, "bronze"),
    (2, 1, START + 10 * HOUR, START + 10 * HOUR, "silver"),
    (3, 1, START + 20 * HOUR, START + 40 * HOUR, "gold"),
]
KEYED = {"entity": "user", "entity_column": "user_id", "timestamp_column": "ts", "event_id_column": "id"}
SPENT = {"name": "spent", "aggregation": "sum", "column": "PRICE", "where": "kind = 'buy'"}
FEATURES = [
    {"name": "events", "aggregation": "count", "description": "All events [so far]."},
    {**SPENT, "window": ["2h", "1d"]},
    {"name": "dearest", "aggregation": "max", "column": "price"},
    {"name": "per_event", "expression": "spent_1d / nullif(events, 0)"},
]


def history_of(relation):
    return f"{{{{ feature_store.windowed_aggregate({relation}) }}}}"


def latest_of(relation, **argument):
    rest = "".join(f", {key!r}: {value!r}" for key, value in argument.items())
    return f"{{{{ feature_store.latest_timestamp({{'table': {relation}{rest}}}) }}}}"


def build_shop(project):
    project.source("events", EVENT_COLUMNS, EVENTS)
    project.source("tiers", TIER_COLUMNS, TIERS, {**KEYED, "created_column": "made", "ttl": "30d"})
    project.model("spending", history_of("source('raw', 'events')"), {**KEYED, "features": FEATURES})
    described = yaml.safe_load((project.path / "models/spending.yml").read_text())
    described["models"][0]["columns"] = [{"name": "Dearest", "description": "The top price."}]
    project.write("models/spending.yml", described)
    project.model("spending_latest", latest_of("ref('spending')"))
    project.model("tiers_latest", latest_of("source('raw', 'tiers')", columns=["tier"]))
    project.dbt("run")
    return project


def copy_of(project, path):
    twin = copy(project)
    twin.path, twin.warehouse = path, type(project.warehouse)(path)
    shutil.copytree(project.path, path, symlinks=True, dirs_exist_ok=True)
    set_profile(twin)
    return twin


def set_profile(project, **changes):
    profiles = yaml.safe_load((project.path / "profiles.yml").read_text())
    profiles["integration_tests"]["outputs"]["test"] = project.warehouse.profile() | changes
    project.write("profiles.yml", profiles)


@pytest.fixture(scope="session")
def built_shop(tmp_path_factory):
    """The shop, built on DuckDB. Tests only read it."""
    return build_shop(Project(tmp_path_factory.mktemp("shop"), DuckDB))


@pytest.fixture
def shop(built_shop, tmp_path):
    """A copy with its build, for one test to change."""
    return copy_of(built_shop, tmp_path / "shop")
