"""A feature store that lives inside dbt. This is its Python client."""

from .definitions import Entity, Feature
from .engine import FeatureEngine
from .errors import FeatureStoreError, ProjectError, StoreError
from .stores import FeatureRecord

__all__ = [
    "Entity",
    "Feature",
    "FeatureEngine",
    "FeatureRecord",
    "FeatureStoreError",
    "ProjectError",
    "StoreError",
]
