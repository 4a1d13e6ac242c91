"""What computing a table over a frame gives, by column or by row."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..streaming import LiveTable, Program
from ..streaming.parsing import Key
from .frame import Column, Positions

Flags = NDArray[np.bool_]


class Grouping(NamedTuple):
    """A frame's rows in order of key, time and row."""

    rows: Positions
    bounds: Positions  # where each key's rows start, and the end
    times: Positions

    def by_row(self, by_key: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(by_key, np.diff(self.bounds))


@dataclass
class Outcome(ABC):
    """`wanted` picks among the keys; None is all of them."""

    program: Program
    grouping: Grouping  # of the rows that have a key and a time
    retries: Positions

    @abstractmethod
    def columns(self) -> dict[str, Column]:
        """Each feature's value for every row of the frame."""

    @abstractmethod
    def keys(self) -> list[Key]: ...

    @abstractmethod
    def records(self, wanted: Flags | None) -> list[pa.Table]: ...

    @abstractmethod
    def install(self, table: LiveTable, wanted: Flags | None) -> None:
        """Give the table the keys' last states."""
