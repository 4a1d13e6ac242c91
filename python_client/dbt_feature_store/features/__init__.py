"""What a feature is: an aggregation over a window, as users declare it and as the engine runs it."""

from .aggregations import AGGREGATIONS, Aggregation, Reads
from .declared import Entity, Feature
from .durations import DAY, LATENESS, NEVER, format_duration, parse_duration
from .tables import Aggregate, Derived, HistoryTable, PlainTable, Table, respelled
from .windows import LIFETIME, Window, parse_window

__all__ = [
    "AGGREGATIONS",
    "DAY",
    "LATENESS",
    "LIFETIME",
    "NEVER",
    "Aggregate",
    "Aggregation",
    "Derived",
    "Entity",
    "Feature",
    "HistoryTable",
    "PlainTable",
    "Reads",
    "Table",
    "Window",
    "format_duration",
    "parse_duration",
    "parse_window",
    "respelled",
]
