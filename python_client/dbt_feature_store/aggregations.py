"""What each aggregation is.

The whole-column code has Numba compile these functions, so they keep to the Python that Numba accepts. The
per-event code inlines a fold's, so each of those is a `def` in this file, indexes tuples by literals, and has
only assignments before its one `return`; a lift has none.
Neither passes a null, or finishes an empty state. A float result of NaN means null.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from heapq import heappop, heappush
from math import floor, log10, nan, sqrt
from typing import Any

from .values import FLOAT, INTEGER, ColumnType

Heap = list[tuple[int, Any]]
Moments = tuple[float, float, float, float]


class Reads(Enum):
    """What an aggregation takes from each matching event."""

    ONE = auto()
    TIME = auto()
    NUMBER = auto()  # skips nulls
    VALUE = auto()  # skips nulls
    ROW = auto()  # the value, even if null, and the event's rank in time


@dataclass(frozen=True)
class Fold:
    """A state that merges. Nothing is ever subtracted, so a value that leaves a window leaves no trace.

    `merge(a, b)` takes its states in any order of time, but in order of arrival among equal ranks.
    A missing `lift` or `finish` passes the value through.
    """

    merge: Callable[[Any, Any], Any]
    lift: Callable[[Any, Any], Any] | None = None  # (value, rank) -> state
    finish: Callable[[Any, int], Any] | None = None  # (state, now) -> result
    parts: int = 1


@dataclass(frozen=True)
class Tally:
    """A result read from how often each value occurs. The caller keeps the counts, and a heap for us."""

    finish: Callable[[Heap, Any, int], Any]  # (heap, counts, distinct) -> result
    changed: Callable[[Heap, Any, int, Any], None] | None = None  # (heap, counts, distinct, value)


@dataclass(frozen=True)
class Aggregation:
    name: str
    reads: Reads
    state: Fold | Tally
    result: ColumnType | None = None  # None: the type of the column
    empty: int | None = None

    @property
    def takes_column(self) -> bool:
        return self.reads not in (Reads.ONE, Reads.TIME)

    @property
    def picks(self) -> bool:
        """Whether the result is one of the values read."""
        return self.result is None and self.reads is not Reads.NUMBER


def decimal_sum(total: float, scale: int) -> float:
    """A sum of decimals, rid of the error of adding them as floats, so that 1.1 + 66.6 + 32.3 is 100.

    It is rounded to their scale. Where that is finer than floats can tell, 13 digits or 6 places are kept.
    """
    if not 0 < abs(total) < 2.0**52:
        return total
    unit = 10.0 ** float(min(scale, max(6, 12 - floor(log10(abs(total))))))
    return round(total * unit) / unit if abs(total * unit) < 2.0**52 else total


def add(a: Any, b: Any) -> Any:
    return a + b


def _least(a: Any, b: Any) -> Any:
    return b if b < a else a


def _greatest(a: Any, b: Any) -> Any:
    return b if b > a else a


def _seconds_since(time: int, now: int) -> float:
    return (now - time) / 1e6


def _ranked(value: Any, rank: Any) -> tuple[Any, Any]:
    return (rank, value)


def _earlier(a: tuple[Any, Any], b: tuple[Any, Any]) -> tuple[Any, Any]:
    return b if b[0] < a[0] else a


def _later(a: tuple[Any, Any], b: tuple[Any, Any]) -> tuple[Any, Any]:
    return a if b[0] < a[0] else b


def _ranked_value(state: tuple[Any, Any], now: int) -> Any:
    return state[1]


def _counted(value: float, rank: Any) -> tuple[float, float]:
    return (1.0, value + 0.0)


def _add_counted(a: tuple[float, float], b: tuple[float, float]) -> tuple[float, float]:
    return (a[0] + b[0], a[1] + b[1])


def _mean(state: tuple[float, float], now: int) -> float:
    return state[1] / state[0]


def _moments(value: float, rank: Any) -> Moments:
    """Count, pivot, sum and sum of squares. Sums are of distances from the pivot, so they stay small."""
    return (1.0, value + 0.0, 0.0, 0.0)


def _add_moments(a: Moments, b: Moments) -> Moments:
    shift = b[1] - a[1]
    shifted = b[2] + b[0] * shift
    return (a[0] + b[0], a[1], a[2] + shifted, a[3] + b[3] + shift * (b[2] + shifted))


def _deviation(state: Moments, now: int) -> float:
    spread = state[3] - state[2] * (state[2] / state[0])
    return nan if state[0] < 2.0 else 0.0 if spread < 0.0 else sqrt(spread / (state[0] - 1.0))


def _distinct(heap: Heap, counts: Any, distinct: int) -> int:
    return distinct


def _push_count(heap: Heap, counts: Any, distinct: int, value: Any) -> None:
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


def _most_frequent(heap: Heap, counts: Any, distinct: int) -> Any:
    while counts[heap[0][1]] != -heap[0][0]:
        heappop(heap)
    return heap[0][1]


AGGREGATIONS = {
    aggregation.name: aggregation
    for aggregation in (
        Aggregation("count", Reads.ONE, Fold(add), INTEGER, empty=0),
        Aggregation("sum", Reads.NUMBER, Fold(add), empty=0),
        Aggregation("mean", Reads.NUMBER, Fold(_add_counted, _counted, _mean, parts=2), FLOAT),
        Aggregation("std", Reads.NUMBER, Fold(_add_moments, _moments, _deviation, parts=4), FLOAT),
        Aggregation("min", Reads.VALUE, Fold(_least)),
        Aggregation("max", Reads.VALUE, Fold(_greatest)),
        Aggregation("first", Reads.ROW, Fold(_earlier, _ranked, _ranked_value)),
        Aggregation("last", Reads.ROW, Fold(_later, _ranked, _ranked_value)),
        Aggregation("nunique", Reads.VALUE, Tally(_distinct), INTEGER, empty=0),
        Aggregation("mode", Reads.VALUE, Tally(_most_frequent, _push_count)),
        Aggregation("time_since_last", Reads.TIME, Fold(_greatest, finish=_seconds_since), FLOAT),
    )
}
