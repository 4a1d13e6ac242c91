"""Events as whole columns, in order of key and time."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from . import kernels
from .codes import joined
from .frame import Flags, Positions


class Grouping(NamedTuple):
    """Rows in order of key, time and row."""

    rows: Positions
    bounds: Positions  # where each key's rows start, and the end
    times: Positions

    @staticmethod
    def of(codes: Positions, size: int, times: Positions) -> Grouping:
        """Keys are `codes` below `size`."""
        rows, bounds = kernels.group(codes, size)
        sorted_times = times.take(rows)
        backwards = sorted_times[1:] < sorted_times[:-1]
        backwards[bounds[1:-1] - 1] = False
        if backwards.any():
            by_time = _stable_order(times)
            rows = by_time[kernels.group(codes[by_time], size)[0]]
            sorted_times = times[rows]
        return Grouping(rows, bounds, sorted_times)

    def by_row(self, by_key: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(by_key, np.diff(self.bounds))

    @property
    def owners(self) -> Positions:
        return self.by_row(np.arange(len(self.bounds) - 1))

    @property
    def newest(self) -> Positions:
        return self.times[self.bounds[1:] - 1]

    def only(self, kept: Flags) -> Grouping:
        """Without the keys that are left with no row."""
        bounds = np.unique(np.append(0, np.cumsum(kept))[self.bounds])
        return Grouping(self.rows[kept], bounds, self.times[kept])


@dataclass
class Events:
    """The arrays are in the frame's order, and `grouping` says which of their rows are events."""

    grouping: Grouping
    ids: pa.Array
    inputs: dict[str, pa.Array]
    # The last rows may each stand for many older events: for so many, or for those merged in a state.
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
        """With events that the keys numbered by `owners` had before. Those come first among ties."""
        own = self.grouping
        order, bounds, times = Grouping.of(
            np.concatenate([owners, own.owners]), len(own.bounds) - 1, np.concatenate([times, own.times])
        )
        rows = np.concatenate([np.arange(len(self), len(self) + len(owners)), own.rows])[order]
        return Events(
            Grouping(rows, bounds, times),
            joined(self.ids, pa.nulls(len(owners)) if ids is None else ids),
            {id: joined(self.inputs[id], earlier) for id, earlier in inputs.items()},
            **extra,
        )


def _stable_order(times: Positions) -> Positions:
    """NumPy's quickest sort is not stable, so each time gets its row number in its low bits where it fits."""
    since = times - times.min()
    bits = len(times).bit_length()
    if int(since.max()).bit_length() + bits > 64:
        since //= np.gcd.reduce(since)
    if int(since.max()).bit_length() + bits > 64:
        return np.argsort(times, kind="stable")
    packed = since.view(np.uint64) << np.uint64(bits) | np.arange(len(times), dtype=np.uint64)
    packed.sort()
    rows: Positions = (packed & np.uint64((1 << bits) - 1)).view(np.int64)
    return rows
