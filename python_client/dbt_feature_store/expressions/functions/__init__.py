"""Every operator and function: the type that it has in each warehouse, and the value that it gives."""

from . import arithmetic, casts, conditions, dates, frames, maths, text  # noqa: F401 (they register functions)
from .conditions import nan_as_null
from .registry import FUNCTIONS

__all__ = ["FUNCTIONS", "nan_as_null"]
