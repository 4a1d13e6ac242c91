"""Each key's state in memory, and the code that moves it on by one event."""

from .program import NEVER, PARTIAL_ROW, WHOLE_ROW, Program
from .segments import Segment
from .table import Checked, LiveTable, Rehearsal

__all__ = ["NEVER", "PARTIAL_ROW", "WHOLE_ROW", "Checked", "LiveTable", "Program", "Rehearsal", "Segment"]
