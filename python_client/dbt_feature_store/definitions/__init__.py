"""What is to be computed: as users declare it in Python, and as the engine runs it."""

from .declared import Entity, Feature
from .durations import DAY, format_duration, parse_duration
from .tables import Aggregate, Derived, HistoryTable, PlainTable, Table

__all__ = [
    "DAY",
    "Aggregate",
    "Derived",
    "Entity",
    "Feature",
    "HistoryTable",
    "PlainTable",
    "Table",
    "format_duration",
    "parse_duration",
]
