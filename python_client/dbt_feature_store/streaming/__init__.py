"""Each key's state in memory, and the code that moves it on by one event."""

from .program import NEVER, WHOLE_ROW, Program
from .segments import Segment
from .table import Checked, LiveTable

__all__ = ["NEVER", "WHOLE_ROW", "Checked", "LiveTable", "Program", "Segment"]
