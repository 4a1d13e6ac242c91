"""Running summaries, which spare an aggregation reading a long span of events anew at each moment.

Items enter and leave in any order, and one that has left leaves no trace. A summary's `parts` are what a
latest model or a snapshot keeps of it, as in docs/latest-models.md.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import timedelta
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from heapq import heapify, heapify_max, heappop, heappop_max, heappush, heappush_max
from math import inf, isfinite, lcm, nan, sqrt
from typing import Any

from ..values import FLOAT, INTEGER, ColumnType, Kind

MICROSECOND = timedelta(microseconds=1)
TOO_LARGE_TO_SQUARE = 1e150  # warehouses fail on the variance of such values, so it is null everywhere
_EXACT = Context(prec=MAX_PREC)
_WHOLE_UNITS: dict[Kind, Any] = {Kind.INTEGER: 1, Kind.BOOLEAN: 1, Kind.DURATION: MICROSECOND}


class Summary(ABC):
    """It starts from the `parts` of older items, if there are any. `count` is 0 while it is empty."""

    __slots__ = ("count",)
    count: int

    @abstractmethod
    def __init__(self, item_type: ColumnType, parts: Sequence[Any] | None) -> None: ...

    @abstractmethod
    def add(self, item: Any, times: int) -> None:
        """`times` is 1 for an item that enters, and -1 for one that leaves."""

    def extend(self, items: Sequence[Any]) -> None:
        for item in items:
            self.add(item, 1)

    @abstractmethod
    def parts(self) -> Sequence[Any]: ...

    @staticmethod
    @abstractmethod
    def part_types(item_type: ColumnType) -> list[ColumnType]:
        """For a part that is a list, the type of its values."""


class Size(Summary):
    """How many items there are."""

    __slots__ = ()

    def __init__(self, item_type: ColumnType, parts: Sequence[Any] | None) -> None:
        self.count = parts[0] if parts else 0

    def add(self, item: Any, times: int) -> None:
        self.count += times

    def extend(self, items: Sequence[Any]) -> None:
        self.count += len(items)

    def parts(self) -> Sequence[Any]:
        return (self.count,)

    @staticmethod
    def part_types(item_type: ColumnType) -> list[ColumnType]:
        return [INTEGER]


class Total(Summary):
    """The exact sum, as a whole number of `1 / scale`. So subtracting an item undoes adding it.

    >>> total = Total(FLOAT, None)
    >>> total.extend([1e17, 0.1]); total.add(1e17, -1); total.value()
    0.1
    """

    __slots__ = ("_infinities", "_kind", "_unit", "scale", "units")

    def __init__(self, item_type: ColumnType, parts: Sequence[Any] | None) -> None:
        self._kind, self._unit = item_type.kind, _WHOLE_UNITS.get(item_type.kind)
        self.count, self.units, self.scale, self._infinities = 0, 0, 1, (0, 0)
        if parts:
            self.add(nan if parts[1] is None else parts[1], 1)
            self.count = parts[0]

    def add(self, item: Any, times: int) -> None:
        self.count += times
        try:
            numerator, denominator = item.as_integer_ratio()
        except AttributeError:
            numerator, denominator = item // MICROSECOND, 1
        except OverflowError, ValueError:  # NaN is an older sum of both infinities
            positive, negative = self._infinities
            self._infinities = (positive + times * (item != -inf), negative + times * (item != inf))
            return
        if self.scale % denominator:
            finer = lcm(self.scale, denominator)
            self.units, self.scale = self.units * (finer // self.scale), finer
        self.units += times * numerator * (self.scale // denominator)

    def value(self) -> Any:
        """Integers and durations stay exact, and any other sum is the nearest float."""
        if self._unit:
            return self.units // self.scale * self._unit
        positive, negative = self._infinities
        if positive or negative:
            return None if positive and negative else inf if positive else -inf
        try:
            return self.units / self.scale
        except OverflowError:
            return inf if self.units > 0 else -inf

    def parts(self) -> Sequence[Any]:
        if self._kind is not Kind.DECIMAL:
            return self.count, self.value()
        places = next(places for places in range(self.scale.bit_length()) if 10**places % self.scale == 0)
        return self.count, Decimal(self.units * 10**places // self.scale).scaleb(-places, _EXACT)

    @staticmethod
    def part_types(item_type: ColumnType) -> list[ColumnType]:
        return [INTEGER, INTEGER if item_type.kind is Kind.BOOLEAN else item_type]


class Spread(Summary):
    """The exact sum and sum of squares, in `1 / scale` and its square. Its parts are about a pivot."""

    __slots__ = ("_scale", "_squares", "_too_large", "_units")

    def __init__(self, item_type: ColumnType, parts: Sequence[Any] | None) -> None:
        self.count, self._units, self._squares, self._scale, self._too_large = 0, 0, 0, 1, 0
        if parts and all(part is not None and isfinite(part) for part in parts):
            count, pivot, distance, squares = map(Fraction, parts)
            self.count, self._scale = int(count), lcm(*(x.denominator for x in (pivot, distance, squares)))
            self._units = int((count * pivot + distance) * self._scale)
            self._squares = int((squares + pivot * (2 * distance + count * pivot)) * self._scale**2)
        elif parts:
            self.count, self._too_large = int(parts[0]), 1

    def add(self, item: Any, times: int) -> None:
        self.count += times
        if abs(item) > TOO_LARGE_TO_SQUARE:
            self._too_large += times
            return
        numerator, denominator = item.as_integer_ratio()
        if self._scale % denominator:
            factor = lcm(self._scale, denominator) // self._scale
            self._scale *= factor
            self._units *= factor
            self._squares *= factor * factor
        units = numerator * (self._scale // denominator)
        self._units += times * units
        self._squares += times * units * units

    def deviation(self) -> float | None:
        count = self.count
        if count < 2 or self._too_large:
            return None
        spread = max(count * self._squares - self._units * self._units, 0)  # older parts were rounded
        return sqrt(spread / (count * (count - 1) * self._scale * self._scale))

    def parts(self) -> Sequence[Any]:
        if self._too_large:
            return float(self.count), 0.0, 0.0, None
        total, squares = Fraction(self._units, self._scale), Fraction(self._squares, self._scale**2)
        pivot = Fraction(float(total / self.count))
        distance = total - self.count * pivot
        return float(self.count), float(pivot), float(distance), float(squares - pivot * (total + distance))

    @staticmethod
    def part_types(item_type: ColumnType) -> list[ColumnType]:
        return [FLOAT] * 4


class Least(Summary):
    """A heap. Items that have left wait in a second heap until they surface, or until they are many."""

    __slots__ = ("_heap", "_left")
    _heapify, _push, _pop = staticmethod(heapify), staticmethod(heappush), staticmethod(heappop)

    def __init__(self, item_type: ColumnType, parts: Sequence[Any] | None) -> None:
        self._heap, self._left = list(parts or ()), list[Any]()
        self.count = len(self._heap)

    def add(self, item: Any, times: int) -> None:
        self.count += times
        self._push(self._heap if times > 0 else self._left, item)
        if len(self._left) > self.count + 8:
            self._drop_those_left()

    def extend(self, items: Sequence[Any]) -> None:
        self.count += len(items)
        self._heap += items
        self._heapify(self._heap)

    def value(self) -> Any:
        heap, left = self._heap, self._left
        while left and heap[0] == left[0]:
            self._pop(heap)
            self._pop(left)
        return heap[0]

    def parts(self) -> Sequence[Any]:
        return (self.value(),)

    @staticmethod
    def part_types(item_type: ColumnType) -> list[ColumnType]:
        return [item_type]

    def _drop_those_left(self) -> None:
        left, kept = sorted(self._left), []
        for item in sorted(self._heap, reverse=True):
            if left and left[-1] == item:
                left.pop()
            else:
                kept.append(item)
        self._heapify(kept)
        self._heap, self._left = kept, []


class Greatest(Least):
    __slots__ = ()
    _heapify, _push, _pop = staticmethod(heapify_max), staticmethod(heappush_max), staticmethod(heappop_max)


class Bag(Summary):
    """How often each item occurs. That is all there is to know, so it serves any aggregation."""

    __slots__ = ("counts",)
    counts: dict[Any, int]

    def __init__(self, item_type: ColumnType, parts: Sequence[Any] | None) -> None:
        self.count, self.counts = 0, {}
        for item, times in zip(*parts or (), strict=True):  # items may have become equal as a type widened
            Bag.add(self, item, times)

    def add(self, item: Any, times: int) -> None:
        self.count += times
        if left := self.counts.get(item, 0) + times:
            self.counts[item] = left
        else:
            del self.counts[item]

    def parts(self) -> Sequence[Any]:
        return list(self.counts), list(self.counts.values())

    @staticmethod
    def part_types(item_type: ColumnType) -> list[ColumnType]:
        return [item_type, INTEGER]


class RankedBag(Bag):
    """With a heap of the counts. Outdated entries stay until they surface, or until they are many."""

    __slots__ = ("_heap",)

    def __init__(self, item_type: ColumnType, parts: Sequence[Any] | None) -> None:
        super().__init__(item_type, parts)
        self._rank()

    def add(self, item: Any, times: int) -> None:
        super().add(item, times)
        if len(self._heap) > 4 * len(self.counts) + 16:
            self._rank()
        elif item in self.counts:
            heappush(self._heap, (-self.counts[item], item))

    def most_frequent(self) -> Any:
        while self.counts.get(self._heap[0][1]) != -self._heap[0][0]:
            heappop(self._heap)
        return self._heap[0][1]

    def _rank(self) -> None:
        self._heap = sorted((-count, item) for item, count in self.counts.items())
