"""Events as whole columns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from . import kernels
from .codes import codes_of, joined
from .frame import Positions
from .outcome import Flags, Grouping


@dataclass
class Events:
    """The arrays are in the frame's order, and `grouping` says which of their rows are events."""

    grouping: Grouping
    ids: pa.Array
    inputs: dict[str, pa.Array]
    # The last rows may each stand for many earlier events: for so many, or for those merged in a state.
    weights: Positions = field(default_factory=lambda: np.zeros(0, np.int64))
    states: NDArray[np.float64] = field(default_factory=lambda: np.zeros((0, 1)))

    def __len__(self) -> int:
        return len(self.ids)

    def after(
        self,
        owners: Positions,
        times: Positions,
        ids: pa.Array | None,
        inputs: dict[str, pa.Array],
        **extra: Any,
    ) -> Events:
        """With earlier events, given in order of time, before those of the keys numbered by `owners`."""
        rows, bounds, own_times = self.grouping
        keys = len(bounds) - 1
        order, bounds = kernels.group(np.concatenate([owners, self.grouping.by_row(np.arange(keys))]), keys)
        rows = np.concatenate([np.arange(len(self), len(self) + len(owners)), rows])[order]
        return Events(
            Grouping(rows, bounds, np.concatenate([times, own_times])[order]),
            joined(self.ids, pa.nulls(len(owners)) if ids is None else ids),
            {id: joined(self.inputs[id], earlier) for id, earlier in inputs.items()},
            **extra,
        )

    def only(self, kept: Flags) -> Events:
        return Events(self.grouping.only(kept), self.ids, self.inputs)

    def retries(self, memory: int) -> Flags:
        """For each event, whether it repeats an id that its key remembers."""
        rows, bounds, times = self.grouping
        codes, distinct = codes_of(self.ids)
        return kernels.find_retries(bounds, times, codes[rows], len(distinct), memory)  # type: ignore[no-any-return]

    def last(self, reach: int, times_name: str, columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
        """For each key, lists of the times and columns of its events within reach of its newest."""
        rows, bounds, times = self.grouping
        kept = np.flatnonzero(self.grouping.by_row(self.grouping.newest - reach) <= times)
        rows, offsets = rows[kept], pa.array(np.searchsorted(kept, bounds))
        values = {times_name: pa.array(times[kept])} | {name: a.take(rows) for name, a in columns.items()}
        return {name: pa.LargeListArray.from_arrays(offsets, array) for name, array in values.items()}
