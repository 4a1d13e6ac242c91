"""Which of a key's events a feature covers at a moment. Defining a subclass of `Window` adds a kind."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

from .durations import NEVER, format_duration, parse_duration


class Window(ABC):
    """Times are microseconds. A moment may also be a NumPy array of them."""

    @classmethod
    @abstractmethod
    def parse(cls, text: object) -> Self | None:
        """The window that a feature's `window` stands for; None if it is of another kind."""

    @abstractmethod
    def edges(self, moment: Any) -> tuple[Any, Any]:
        """The earliest and the latest time covered."""

    @property
    @abstractmethod
    def reach(self) -> int:
        """How far before a moment an edge can lie, and so how long events must be kept one by one."""

    @property
    def is_lifetime(self) -> bool:
        """Whether it also covers the events that a timeline has only a summary of."""
        return False


@dataclass(frozen=True)
class Lifetime(Window):
    """Every event so far.

    >>> Lifetime().edges(100) == (NEVER, 100)
    True
    """

    reach = 0
    is_lifetime = True

    @classmethod
    def parse(cls, text: object) -> Self | None:
        return cls() if text is None else None

    def edges(self, moment: Any) -> tuple[Any, Any]:
        return NEVER, moment

    def __str__(self) -> str:
        return ""


@dataclass(frozen=True)
class Sliding(Window):
    """A fixed length of time, with both ends.

    >>> Sliding.parse("2s").edges(5_000_000)
    (3000000, 5000000)
    """

    length: int

    @classmethod
    def parse(cls, text: object) -> Self | None:
        return cls(parse_duration(text))

    def edges(self, moment: Any) -> tuple[Any, Any]:
        return moment - self.length, moment

    @property
    def reach(self) -> int:
        return self.length

    def __str__(self) -> str:
        return format_duration(self.length)


LIFETIME = Lifetime()


def parse_window(text: object) -> Window:
    """`Sliding` is asked last, since it says what is wrong with text that no kind takes."""
    kinds: list[Any] = sorted(Window.__subclasses__(), key=lambda kind: kind is Sliding)
    return next(window for kind in kinds if (window := kind.parse(text)))  # type: ignore[no-any-return]
