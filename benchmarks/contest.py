"""What a job declares: who runs, on what data, and what would be good enough."""

from collections.abc import Callable
from dataclasses import dataclass, field

from .workload import Workload

# A figure that any contest with peers can set a limit on.
MEMORY = "memory over the peer's"


@dataclass(frozen=True)
class Entry:
    """A contestant: `function(data, watch, *arguments)` times itself, and returns its answer as Arrow.

    It has a process to itself, and imports its own libraries so that it carries the memory of no others.
    A timed section that takes over `timeout` seconds is stopped, and reported as a lower bound.
    """

    name: str
    function: Callable
    data: Workload
    arguments: tuple = ()
    timeout: float = 0
    environment: str | None = None


@dataclass(frozen=True)
class Contest:
    """A row of the table. `target` is the least speed-up over the fastest peer; `limits` caps other figures.

    Our answer is compared with that of each peer on the same data, and of `reference`, which does not race.
    """

    case: str
    ours: Entry
    peers: tuple[Entry, ...] = ()
    target: float | None = None
    limits: dict[str, float] = field(default_factory=dict)
    reference: Entry | None = None
