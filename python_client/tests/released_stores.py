"""The features and events behind the stores in released_stores/, which release 0.1.1 wrote.

Never change them, and never make those files anew: they stand for what users have on their disks. Each
archive has the store, and in expected.json what that release answered.
"""

import json
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from shutil import unpack_archive

import pytest
from dbt_feature_store import Entity, Feature

USER, PAIR = Entity("user", key="k"), Entity("Shop/Pair", key=["k", "shop"])
NAMES = ["count", "sum", "mean", "std", "min", "max", "first", "last", "nunique", "mode", "time_since_last"]

EVERY_AGGREGATION = [
    Feature(f"{name}_{window or 'ever'}", USER, name, "x", window)
    for name in NAMES
    for window in (None, "2h", "9h")
]
FILTERED = [
    Feature("sold", USER, "sum", "x", "9h", where="kind = 'sale'"),
    Feature("large", USER, "count", where=lambda g: g["x"] > 5),
    Feature("visits", PAIR, "count"),
    Feature("last_kind", PAIR, "last", "kind", "1d"),
]
PAID = [Feature("n", USER, "count"), Feature("paid", USER, "sum", "price", "2d")]
MEDIAN = Feature("median", USER, lambda g: g["x"].median(), window="3h")
REGISTERED_LATER = Feature("top", USER, "max", "x")

# Store -> its features, and the engine's options.
STORES = {
    "without_ids": (EVERY_AGGREGATION + FILTERED, {}),
    "with_ids": ([*PAID, MEDIAN], {"event_id_col": "id"}),
    "registered_later": ([*PAID, REGISTERED_LATER], {}),
    "run_twice": (PAID, {}),
}


def event(number):
    """Every ninth is three hours late."""
    return {
        "id": f"e{number}",
        "k": number % 3,
        "shop": "ab"[number % 2],
        "ts": datetime(2024, 1, 1) + timedelta(minutes=10 * number - 180 * (number % 9 == 4) + number % 2),
        "x": None if number % 7 == 3 else float(number * number % 11),
        "kind": "view" if number % 4 else "sale",
        "price": Decimal(number % 50) / 10,
    }


# For the store `received`: a dbt project with two history tables over one source, one of them with event ids.
DBT_COLUMNS = {"id": "text", "k": "int", "ts": "timestamp", "x": "float"}
DBT_FEATURES = [
    {"name": "n", "aggregation": "count"},
    {"name": "total", "aggregation": "sum", "column": "x"},
    {"name": "recent", "aggregation": "sum", "column": "x", "window": "2h"},
]
FIRST_BUILD, SECOND_BUILD = range(10), [*range(20), 22]


def build(project, numbers):
    project.source("events", DBT_COLUMNS, [event(number) for number in numbers])
    for name, ids in (("by_id", {"event_id_column": "id"}), ("by_time", {})):
        meta = {"entity_column": "k", "timestamp_column": "ts", "features": DBT_FEATURES, **ids}
        project.model(name, "{{ feature_store.windowed_aggregate(source('raw', 'events')) }}", meta)
        project.model(
            f"{name}_latest", f"{{{{ feature_store.latest_timestamp({{'table': ref('{name}')}}) }}}}"
        )
    project.dbt("run")


def unpacked(name, folder):
    unpack_archive(Path(__file__).with_name("released_stores") / f"{name}.zip", folder)
    return folder


def expected_in(folder):
    return json.loads((folder / "expected.json").read_text())


def assert_answers(engine, lookups):
    for lookup in lookups:
        assert engine.get_online_features(lookup["entity"], **lookup["key"]) == pytest.approx(
            lookup["values"]
        )


def records_gained(engine, history):
    """How many records the key has beyond those that were stored, which must all be there."""
    records = engine.get_offline_features(history["entity"], history["feature"], **history["key"])
    found = [[record.timestamp.isoformat(), record.value] for record in records]
    assert all(record in found for record in history["records"])
    return len(found) - len(history["records"])
