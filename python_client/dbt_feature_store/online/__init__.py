"""Each key's timeline, and reading it at a moment."""

from .changes import Arrival, Changes, Savepoint
from .clock import Clock, wall_time
from .evaluator import Answer, Evaluator
from .gaps import Gap
from .parsing import Key, parts_of
from .segments import Segment
from .table import LiveTable
from .timeline import Timeline

__all__ = [
    "Answer",
    "Arrival",
    "Changes",
    "Clock",
    "Evaluator",
    "Gap",
    "Key",
    "LiveTable",
    "Savepoint",
    "Segment",
    "Timeline",
    "parts_of",
    "wall_time",
]
