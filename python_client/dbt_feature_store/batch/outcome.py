"""What computing a table over a frame gives, by column or by row."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..streaming import LiveTable, Program
from ..streaming.parsing import Key
from .frame import Column, Positions

Flags = NDArray[np.bool_]
Advance = Callable[[float], object]  # reports rows done


class Grouping(NamedTuple):
    """A frame's rows in order of key, time and row."""

    rows: Positions
    bounds: Positions  # where each key's rows start, and the end
    times: Positions

    def by_row(self, by_key: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(by_key, np.diff(self.bounds))

    @property
    def newest(self) -> Positions:
        return self.times[self.bounds[1:] - 1]

    def only(self, kept: Flags) -> Grouping:
        """Without the keys that are left with no row."""
        bounds = np.unique(np.append(0, np.cumsum(kept))[self.bounds])
        return Grouping(self.rows[kept], bounds, self.times[kept])


@dataclass
class Outcome(ABC):
    """`wanted` picks among the keys; None is all of them."""

    program: Program
    grouping: Grouping  # of the rows that have a key and a time
    is_retry: Flags  # in the grouping's order

    @abstractmethod
    def columns(self) -> dict[str, Column]:
        """Each feature's value for every row of the frame."""

    @abstractmethod
    def keys(self) -> list[Key]: ...

    def continued(self, live: LiveTable, newer: Flags, advance: Advance) -> Outcome | None:
        """The `newer` rows, going on from the live table's states. None if that takes the per-event code."""
        return None

    @abstractmethod
    def records(self, wanted: Flags | None) -> list[pa.Table]: ...

    @abstractmethod
    def install(self, table: LiveTable, wanted: Flags | None) -> None:
        """Give the table the keys' last states."""
