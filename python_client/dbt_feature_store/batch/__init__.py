"""Computes features for every row of a DataFrame. Importing this imports pandas."""

from .checkpoints import Checkpoints
from .frame import Frame
from .intake import Intake, compute_table

__all__ = ["Checkpoints", "Frame", "Intake", "compute_table"]
