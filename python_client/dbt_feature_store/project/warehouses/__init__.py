"""One module per warehouse, named as dbt names its adapter. Each has a `Session`."""

from importlib import import_module
from importlib.util import find_spec

from ...errors import ProjectError
from .base import BOUND, QueryError, Warehouse

__all__ = ["BOUND", "QueryError", "Warehouse", "warehouse_class"]


def warehouse_class(adapter: str) -> type[Warehouse]:
    if not find_spec(f"{__name__}.{adapter}"):
        raise ProjectError(f"the client cannot read from {adapter}; build on a supported warehouse")
    try:
        session: type[Warehouse] = import_module(f"{__name__}.{adapter}").Session
    except ImportError as error:
        raise ProjectError(f"{error.name} is missing; install dbt-feature-store[{adapter}]") from None
    return session
