"""A feature store that lives inside dbt. This is its Python client."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import FeatureStoreError, ProjectError, StoreError

if TYPE_CHECKING:
    from .definitions import Entity, Feature
    from .engine import FeatureEngine
    from .inspection import explain, list_features, verify
    from .stores import FeatureRecord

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

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "Entity": "definitions",
    "Feature": "definitions",
    "FeatureEngine": "engine",
    "FeatureRecord": "stores",
    "explain": "inspection",
    "list_features": "inspection",
    "verify": "inspection",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f".{_HOMES[name]}", __name__), name)
        return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
