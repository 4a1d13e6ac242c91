"""The same windows and aggregations over whole columns. Importing this imports pandas."""

from .checkpoints import Checkpoints
from .computed import Computed, Task
from .frame import Frame, StoredFrame
from .taking import take_frame

__all__ = ["Checkpoints", "Computed", "Frame", "StoredFrame", "Task", "take_frame"]
