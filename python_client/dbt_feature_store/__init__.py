"""A feature store that lives inside dbt. This is its Python client."""

from .errors import FeatureStoreError, ProjectError, StoreError
lazy from .engine import FeatureEngine

# Lazy, so that the command line starts quickly.
lazy from .features import Entity, Feature
lazy from .inspection import explain, list_features, verify
lazy from .offline import FeatureRecord

__all__ = [
    "Entity",
    "Feature",
    "FeatureEngine",
    "FeatureRecord",
    "FeatureStoreError",
    "ProjectError",
    "StoreError",
    "explain",
    "list_features",
    "verify",
]
