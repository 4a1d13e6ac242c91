"""The `dbt-feature-store` command. Each command does its own imports, so that it starts quickly."""

from .commands import main

__all__ = ["main"]
