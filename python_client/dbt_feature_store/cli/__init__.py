"""The `dbt-feature-store` command."""

from .commands import main

__all__ = ["main"]
