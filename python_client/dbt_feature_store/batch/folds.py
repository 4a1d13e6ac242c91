"""Aggregations over whole columns. One that has no entry in `FOLDS` or `TALLIES` is computed row by row.

Numba compiles these functions, and its cache notices only changes to this file.
"""

from collections.abc import Callable
from functools import cache
from heapq import heappop, heappush
from math import nan, sqrt
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import NDArray

from .kernels import Integers, Rows, compiled, index

type Heap = list[tuple[int, int]]
type Moments = tuple[float, float, float, float]


def _first_argument(value: Any, other: Any) -> Any:
    return value


class Fold(NamedTuple):
    """A state that merges. Nothing is subtracted, so a value that leaves a window leaves no trace."""

    merge: Callable[[Any, Any], Any]  # (earlier, later) -> state
    lift: Callable[[Any, Any], Any] = _first_argument  # (value, rank) -> state
    finish: Callable[[Any, int], Any] = _first_argument  # (state, moment) -> result; NaN is null
    parts: int = 1  # if there are several, they are those of the aggregation's summary


class Tally(NamedTuple):
    """A result read from how often each value occurs. The kernel keeps the counts, and a heap for these."""

    finish: Callable[[Heap, Integers, int], int]  # (heap, counts, distinct) -> result
    changed: Callable[[Heap, Integers, int, int], None]  # (heap, counts, distinct, value)


def _add_moments(a: Moments, b: Moments) -> Moments:
    """Count, pivot, sum and sum of squares. Sums are of distances from the pivot, so they stay small."""
    shift = b[1] - a[1]
    shifted = b[2] + b[0] * shift
    return (a[0] + b[0], a[1], a[2] + shifted, a[3] + b[3] + shift * (b[2] + shifted))


def _moments(value: float, rank: int) -> Moments:
    return (1.0, value, 0.0, 0.0 if abs(value) <= 1e150 else nan)


def _deviation(state: Moments, moment: int) -> float:
    spread = state[3] - state[2] * (state[2] / state[0])
    return nan if state[0] < 2.0 else 0.0 if spread < 0.0 else sqrt(spread / (state[0] - 1.0))


def _push_count(heap: Heap, counts: Integers, distinct: int, value: int) -> None:
    """Outdated entries stay in the heap until they surface, or until they outnumber the rest."""
    if counts[value]:
        heappush(heap, (-counts[value], value))
    if len(heap) > 4 * distinct + 16:
        current = heap[:0]
        while len(heap):
            entry = heappop(heap)
            if counts[entry[1]] == -entry[0] and (len(current) == 0 or current[-1] != entry):
                current.append(entry)
        heap.extend(current)


def _most_frequent(heap: Heap, counts: Integers, distinct: int) -> int:
    while counts[heap[0][1]] != -heap[0][0]:
        heappop(heap)
    return heap[0][1]


_SUM = Fold(lambda a, b: a + b)
_GREATEST = Fold(lambda a, b: b if b > a else a)
_LAST = Fold(
    lambda a, b: a if b[0] < a[0] else b, lambda value, rank: (rank, value), lambda state, _: state[1]
)

FOLDS = {
    "count": _SUM,
    "sum": _SUM,
    "mean": Fold(
        lambda a, b: (a[0] + b[0], a[1] + b[1]),
        lambda value, _: (1.0, value),
        lambda state, _: state[1] / state[0],
        parts=2,
    ),
    "std": Fold(_add_moments, _moments, _deviation, parts=4),
    "min": Fold(lambda a, b: b if b < a else a),
    "max": _GREATEST,
    "first": _LAST._replace(merge=lambda a, b: b if b[0] < a[0] else a),
    "last": _LAST,
    "time_since_last": _GREATEST._replace(finish=lambda newest, moment: (moment - newest) / 1e6),
}
TALLIES = {
    "nunique": Tally(lambda heap, counts, distinct: distinct, lambda heap, counts, distinct, value: None),
    "mode": Tally(_most_frequent, _push_count),
}

_jitable = cache(register_jitable)


@cache
def fold_kernel(name: str, dtype: str) -> Callable[..., Any]:
    merge, lift, finish = map(_jitable, FOLDS[name][:3])
    parts, has_parts = FOLDS[name].parts, FOLDS[name].parts > 1

    def slide(
        bounds: Integers,
        starts: Rows,
        cuts: Integers,
        times: Integers,
        values: NDArray[Any],
        ranks: Integers,
        present: NDArray[np.bool_],
        states: NDArray[np.float64],
        rows: Rows,
        out: NDArray[Any],
        empty: Any,
        longest: int,
    ) -> NDArray[Any]:
        """A window is two stacks. Its events from `split` on are merged into one state, the `back`, and
        `front[i]` is the state of the i + 1 events before those. They are made anew
        once it starts in the back.

        Returns each key's back as it was before row `cuts[key]`.
        """
        back = behind = lift(values[0], ranks[0])
        front, totals = [back] * longest, [back] * (len(bounds) - 1)
        first_state = len(out) - len(states)
        for key in range(len(bounds) - 1):
            split, cut = bounds[key], cuts[key]
            front_end = split  # past the front's last present row
            has_back = False
            for number in range(split, bounds[key + 1]):
                if number == cut:
                    totals[key] = back
                row = index(number)
                start = np.int64(starts[row])
                if start > split:
                    split, front_end, has_back = row + 1, start, False
                    for depth in range(split - start):
                        earlier = index(row - depth)
                        if present[earlier]:
                            lifted = lift(values[earlier], ranks[earlier])
                            if front_end > start:
                                behind = merge(lifted, behind)
                            else:
                                behind, front_end = lifted, earlier + 1
                        front[index(depth)] = behind
                elif present[row]:
                    lifted = lift(values[row], ranks[row])
                    if has_parts and rows[row] >= first_state:  # it stands for older events
                        lifted = to_fixed_tuple(states[rows[row] - first_state], parts)
                    back = merge(back, lifted) if has_back else lifted
                    has_back = True
                if start < front_end:
                    state = front[index(split - 1 - start)]
                    out[rows[row]] = finish(merge(state, back) if has_back else state, times[row])
                else:
                    out[rows[row]] = finish(back, times[row]) if has_back else empty
        return np.array(totals)

    return compiled(slide, name, dtype)


@cache
def tally_kernel(name: str) -> Callable[..., Any]:
    finish, changed = map(_jitable, TALLIES[name])

    def count(
        bounds: Integers,
        starts: Rows,
        codes: Integers,
        weights: Integers,
        counts: Integers,
        rows: Rows,
        out: Integers,
        empty: int,
    ) -> None:
        """Codes are -1 for null."""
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
                    counts[codes[row]] = 0

    return compiled(count, name)
