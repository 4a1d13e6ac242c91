"""Short ways to make engines and rows in tests."""

from datetime import UTC, datetime, timedelta

import pandas as pd
from dbt_feature_store import Entity, Feature, FeatureEngine

USER = Entity("user", key="k")
COUNT = Feature("n", USER, "count")
TOTAL = Feature("total", USER, "sum", on="x")


def hour(number):
    return datetime(2024, 1, 1) + timedelta(hours=number)


def row(at, x=1, k="a", **more):
    return {"k": k, "ts": hour(at), "x": x, **more}


def engine(*features, path=None, **options):
    made = FeatureEngine(offline_path=path, **options)
    for feature in features:
        made.register(feature)
    return made


def restored(*features, path, **options):
    made = engine(*features, path=path, **options)
    made.restore_online_from_offline()
    return made


def history(made, feature, k="a", **options):
    return [record.value for record in made.get_offline_features("user", feature, k=k, **options)]


def values_of(column):
    """A pandas, Polars or Arrow column as Python values, with None for any kind of null."""
    values = column.to_pylist() if hasattr(column, "to_pylist") else column.to_list()
    return [None if value is pd.NA or value != value else _plain(value) for value in values]


def _plain(value):
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None)
    return value
