"""The loops that Numba compiles. Rows are in order of key and time; `bounds[k]` is key k's first row.

Importing this imports Numba, so only a large `compute()` does.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

type Integers = NDArray[np.int64]
type Rows = NDArray[np.uint32]  # narrow, since the loops wait on memory

index = np.uint32  # Numba checks a signed index for wrapping around, which costs a fifth of a loop's time
_STRIDE = 4  # events that are tested at once for expiry; a branch on each would be mispredicted


def compiled(function: Callable[..., Any], *variant: str) -> Callable[..., Any]:
    """Each variant has its own name, and so its own cache files, which processes can then share safely."""
    function.__qualname__ = "_".join([function.__name__, *variant])
    has_source = __file__.endswith(".py")  # Numba keeps no cache without it
    return njit(cache=has_source, nogil=True, error_model="numpy")(function)  # type: ignore[no-any-return]


@compiled
def group(codes: Integers, size: int) -> tuple[Integers, Integers]:
    """A counting sort: the rows in order of code, and the bounds of the codes that occur."""
    ends = np.zeros(size + 1, np.int64)
    for code in codes:
        ends[code + 1] += 1
    bounds = np.zeros(min(size, len(codes)) + 1, np.int64)
    found = 0
    for code in range(size):
        count = ends[code + 1]
        ends[code + 1] = ends[code] + count
        if count:
            found += 1
            bounds[found] = ends[code + 1]
    rows = np.empty(len(codes), np.int64)
    for row in range(len(codes)):
        rows[ends[codes[row]]] = row
        ends[codes[row]] += 1
    return rows, bounds[: found + 1]


@compiled
def window_starts(bounds: Integers, times: Integers, since: Integers) -> Rows:
    """For each row, the first row from its time `since` on."""
    starts = np.empty(len(times), np.uint32)
    for key in range(len(bounds) - 1):
        start = bounds[key]
        for row in range(start, bounds[key + 1]):
            edge, expired = since[row], _STRIDE
            while expired == _STRIDE:
                expired = 0
                for ahead in range(_STRIDE):
                    expired += times[index(min(start + ahead, row))] < edge
                start += expired
            starts[row] = start
    return starts


@compiled
def window_sizes(starts: Rows, rows: Rows, out: Integers) -> None:
    for row in range(len(rows)):
        out[rows[row]] = row + 1 - starts[row]


@compiled
def first_from(bounds: Integers, times: Integers, edges: Integers) -> Integers:
    """For each key, its first row from its edge on."""
    firsts = np.empty(len(edges), np.int64)
    for key in range(len(edges)):
        firsts[key] = bounds[key] + np.searchsorted(times[bounds[key] : bounds[key + 1]], edges[key])
    return firsts
