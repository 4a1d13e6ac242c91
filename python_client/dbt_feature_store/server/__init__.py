"""The HTTP server: one engine, shared by many application processes. Needs the `serve` extra."""

from .app import create_app
from .running import TOKEN_VARIABLE, run, token_for

__all__ = ["TOKEN_VARIABLE", "create_app", "run", "token_for"]
