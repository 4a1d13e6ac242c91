import math

import pytest
from dbt_feature_store.batch import intake


@pytest.fixture(params=["by column", "by row"])
def either_way(request, monkeypatch):
    """Runs a test through each of the two ways that `compute()` has."""
    for limit in ("SMALL", "SMALL_ONCE_LOADED"):
        monkeypatch.setattr(intake, limit, 0 if request.param == "by column" else math.inf)
