"""The user's SQL, and row-wise pandas filters, evaluated in Python.

`parsing` and `tracing` make a `tree`. Given its columns' types, `binding` turns it into typed `terms`,
by `functions` or else `by_duckdb`. `rows` evaluates those for one row, and `columns` over Arrow arrays.
"""

from .expression import Bound, Expression
from .names import identifier, resolve_name
from .tracing import trace

__all__ = ["Bound", "Expression", "identifier", "resolve_name", "trace"]
