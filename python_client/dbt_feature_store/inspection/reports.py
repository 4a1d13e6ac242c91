"""What `verify` finds."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class Difference:
    """`built` is in `relation`, or is served from it. The feature "(rows)" is how many rows there are."""

    relation: str
    key: dict[str, Any]
    at: datetime | None
    feature: str
    built: Any
    replayed: Any


@dataclass
class TableReport:
    """How many keys were sampled, events replayed, values compared and differences found."""

    table: str
    keys: int = 0
    events: int = 0
    values: int = 0
    differences: int = 0


@dataclass
class Verification:
    """`differences` has the first few of each table."""

    ok: bool = True
    tables: list[TableReport] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)

    def __bool__(self) -> bool:
        return self.ok
