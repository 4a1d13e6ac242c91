"""What the client needs from a warehouse."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, ClassVar, Self

import pyarrow as pa

from ...errors import ProjectError
from ...expressions.names import quote

# The name under which a query sees its bound values.
BOUND = "__f__bound"

_CREDENTIAL = re.compile(r"(?<=://)[^/\s]*(?=@)|(?:password|secret|token|key|sig)\w*=[^\s&]+", re.IGNORECASE)


class QueryError(ProjectError):
    """The warehouse refused a query. `missing` is whether a relation does not exist."""

    def __init__(self, cause: Exception, *, missing: bool = False) -> None:
        super().__init__(_CREDENTIAL.sub("***", str(cause).strip().partition("\n")[0]))
        self.missing = missing


class Warehouse(ABC):
    """One read-only transaction."""

    dialect: ClassVar[str]
    # What dbt's connections are set to, where that can change the value of a feature's SQL.
    settings: Mapping[str, Any] = frozendict()

    @classmethod
    @abstractmethod
    def connect(cls, credentials: Any, directory: Path) -> AbstractContextManager[Self]:
        """Connect as dbt would from the project's folder. Errors must not quote the credentials."""

    @classmethod
    @abstractmethod
    def borrow(cls, connection: Any, directory: Path) -> AbstractContextManager[Self]:
        """Use a user's connection, and leave it open with its settings and transaction as they were."""

    @abstractmethod
    def query(self, sql: str, bound: pa.Table | None = None) -> pa.Table:
        """Run a query that starts with `select`, and that reads `bound` as the table `BOUND`."""

    @abstractmethod
    def columns(self, relation: str) -> dict[str, str]:
        """Each column's name and SQL type, for anything that can follow `from`."""

    @abstractmethod
    def micros(self, sql: str, type_name: str) -> str:
        """SQL for microseconds since 1970 UTC, whatever the connection's time zone."""

    def quote(self, name: str) -> str:
        return quote(name)
