"""The client's two thresholds, lowered so that small tests reach what only large inputs would."""

import math

import pytest
from dbt_feature_store.batch import taking
from dbt_feature_store.offline import store


@pytest.fixture(params=["by column", "by row"])
def either_way(request, monkeypatch):
    """Runs a test through each of the two ways that `compute()` has."""
    for limit in ("SMALL", "SMALL_ONCE_LOADED"):
        monkeypatch.setattr(taking, limit, 0 if request.param == "by column" else math.inf)


@pytest.fixture
def small_files(monkeypatch):
    """Files are written, and snapshots taken, every few events."""
    monkeypatch.setattr(store, "EVENTS_PER_FILE", 5)
