"""DuckDB's SQL outside the subset, which DuckDB itself reads and evaluates: slower, and exact."""

from .connection import affects, meaningful, require_duckdb
from .evaluating import by_duckdb
from .reading import columns_read

__all__ = ["affects", "by_duckdb", "columns_read", "meaningful", "require_duckdb"]
