"""All durability: the log of events, history files and snapshots. docs/offline-store.md has the format."""

from .contents import Contents
from .history import FeatureRecord, Layout
from .index import events_stream, history_stream, kept_state, partial_stream, replaced_state
from .memory import MemoryStore
from .pending import Entry, State
from .store import Store

__all__ = [
    "Contents",
    "Entry",
    "FeatureRecord",
    "Layout",
    "MemoryStore",
    "State",
    "Store",
    "events_stream",
    "history_stream",
    "kept_state",
    "partial_stream",
    "replaced_state",
]
