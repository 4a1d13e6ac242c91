"""The offline store: what is on disk, and how it gets there safely. docs/offline-store.md has the format."""

from .layout import Layout, Record
from .store import FeatureRecord, Store
from .writer import Writer

__all__ = ["FeatureRecord", "Layout", "Record", "Store", "Writer"]
