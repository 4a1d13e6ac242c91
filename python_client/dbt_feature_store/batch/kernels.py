"""The loops that Numba compiles. Rows are in order of key and time; `bounds[k]` is key k's first row.

Importing this imports Numba, so only a large `compute()` does.
"""

from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import NDArray

from .. import aggregations
from ..aggregations import AGGREGATIONS, Fold, Tally

Integers = NDArray[np.int64]
Rows = NDArray[np.uint32]  # narrow, since the loops wait on memory
Flags = NDArray[np.bool_]

_index = np.uint32  # Numba checks a signed index for wrapping around, which costs a fifth of a loop's time
_STRIDE = 4  # events that are tested at once for expiry; a branch on each would be mispredicted

# Numba's cache only notices changes to this file.
_AGGREGATIONS_VERSION = sha256(Path(aggregations.__file__).read_bytes()).hexdigest()[:8]


def _compiled(function: Callable[..., Any], *variant: str) -> Callable[..., Any]:
    """Each variant has its own name, and so its own cache files, which processes can then share safely."""
    function.__qualname__ = "_".join([function.__name__, *variant, _AGGREGATIONS_VERSION])
    return njit(cache=True, nogil=True, error_model="numpy")(function)  # type: ignore[no-any-return]


@cache
def _jitable(function: Callable[..., Any]) -> Callable[..., Any]:
    return register_jitable(function) if isinstance(function, FunctionType) else function


def _first_argument(value: Any, other: Any) -> Any:
    return value


def _unchanged(heap: Any, counts: Any, distinct: int, value: int) -> None:
    pass


@_compiled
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


@_compiled
def window_starts(bounds: Integers, times: Integers, length: int) -> Rows:
    """For each row, the first row of its window."""
    starts = np.empty(len(times), np.uint32)
    for key in range(len(bounds) - 1):
        start = bounds[key]
        for row in range(start, bounds[key + 1]):
            edge, expired = times[row] - length, _STRIDE
            while expired == _STRIDE:
                expired = 0
                for ahead in range(_STRIDE):
                    expired += times[_index(min(start + ahead, row))] < edge
                start += expired
            starts[row] = start
    return starts


@_compiled
def window_sizes(starts: Rows, rows: Rows, out: Integers) -> None:
    for row in range(len(rows)):
        out[rows[row]] = row + 1 - starts[row]


@_compiled
def find_retries(bounds: Integers, times: Integers, ids: Integers, size: int, memory: int) -> Flags:
    """Rows whose id (-1 for null) their key still remembers."""
    retries = np.zeros(len(times), np.bool_)
    seen_in = np.full(size, -1, np.int64)
    for key in range(len(bounds) - 1):
        newest = times[bounds[key]]
        for row in range(bounds[key], bounds[key + 1]):
            if ids[row] >= 0:
                before = seen_in[ids[row]]
                if before >= bounds[key] and times[before] >= newest - memory:
                    retries[row] = True
                    continue
                seen_in[ids[row]] = row
            newest = times[row]
    return retries


_decimal_sum = _jitable(aggregations.decimal_sum)


@_compiled
def round_decimal_sums(totals: NDArray[np.float64], scale: int) -> None:
    for row in range(len(totals)):
        totals[row] = _decimal_sum(totals[row], scale)


@cache
def fold_kernel(name: str, dtype: str) -> Callable[..., Any]:
    fold = AGGREGATIONS[name].state
    assert isinstance(fold, Fold)
    merge, lift, finish = map(
        _jitable, (fold.merge, fold.lift or _first_argument, fold.finish or _first_argument)
    )
    parts, has_parts = fold.parts, fold.parts > 1

    def slide(
        bounds: Integers,
        starts: Rows,
        times: Integers,
        values: NDArray[Any],
        ranks: Integers,
        present: Flags,
        states: NDArray[np.float64],
        rows: Rows,
        out: NDArray[Any],
        empty: Any,
        longest: int,
    ) -> NDArray[Any]:
        """The two stacks of streaming/history.py.jinja. Returns each key's last back."""
        back = behind = lift(values[0], ranks[0])
        front, totals = [back] * longest, [back] * (len(bounds) - 1)
        first_state = len(out) - len(states)
        for key in range(len(bounds) - 1):
            split = bounds[key]  # the back's first row
            front_end = split  # past the front's last present row
            has_back = False
            for number in range(split, bounds[key + 1]):
                row = _index(number)
                start = np.int64(starts[row])
                if start > split:
                    split, front_end, has_back = row + 1, start, False
                    for depth in range(split - start):
                        earlier = _index(row - depth)
                        if present[earlier]:
                            lifted = lift(values[earlier], ranks[earlier])
                            if front_end > start:
                                behind = merge(lifted, behind)
                            else:
                                behind, front_end = lifted, earlier + 1
                        front[_index(depth)] = behind
                elif present[row]:
                    lifted = lift(values[row], ranks[row])
                    if has_parts and rows[row] >= first_state:  # it stands for earlier events
                        lifted = to_fixed_tuple(states[rows[row] - first_state], parts)
                    back = merge(back, lifted) if has_back else lifted
                    has_back = True
                if start < front_end:
                    state = front[_index(split - 1 - start)]
                    out[rows[row]] = finish(merge(state, back) if has_back else state, times[row])
                else:
                    out[rows[row]] = finish(back, times[row]) if has_back else empty
            totals[key] = back
        return np.array(totals)

    return _compiled(slide, name, dtype)


@cache
def tally_kernel(name: str) -> Callable[..., Any]:
    tally = AGGREGATIONS[name].state
    assert isinstance(tally, Tally)
    finish, changed = map(_jitable, (tally.finish, tally.changed or _unchanged))

    def count(
        bounds: Integers,
        starts: Rows,
        codes: Integers,
        weights: Integers,
        counts: Integers,
        rows: Rows,
        out: Integers,
        empty: int,
        totals: Integers,
    ) -> None:
        """Codes are -1 for null. `totals` gets each count that a key ends with, at one row with that code."""
        heap = [(0, 0)]
        for key in range(len(bounds) - 1):
            heap.clear()
            start, distinct = bounds[key], 0
            for row in range(start, bounds[key + 1]):
                for expired in range(start, starts[row]):
                    if codes[expired] >= 0:
                        counts[codes[expired]] -= 1
                        distinct -= counts[codes[expired]] == 0
                        changed(heap, counts, distinct, codes[expired])
                start = starts[row]
                if codes[row] >= 0:
                    distinct += counts[codes[row]] == 0
                    counts[codes[row]] += weights[row]
                    changed(heap, counts, distinct, codes[row])
                out[rows[row]] = finish(heap, counts, distinct) if distinct else empty
            for row in range(start, bounds[key + 1]):
                if codes[row] >= 0:
                    totals[row] = counts[codes[row]]
                    counts[codes[row]] = 0

    return _compiled(count, name)
