"""What turns a window's events into a value. Defining a subclass of `Aggregation` with a `name` adds one."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from enum import Enum, auto
from math import dist, fsum, hypot, sqrt
from typing import Any, ClassVar

from ..values import FLOAT, INTEGER, ColumnType, Kind
from .summaries import TOO_LARGE_TO_SQUARE, Bag, Greatest, Least, RankedBag, Size, Spread, Summary, Total

AGGREGATIONS: dict[str, type[Aggregation]] = {}


class Reads(Enum):
    """The item that an aggregation takes from each matching event."""

    MATCH = auto()  # anything: only how many there are matters
    TIME = auto()
    NUMBER = auto()  # skips nulls
    VALUE = auto()  # skips nulls
    ROW = auto()  # a tuple that sorts in order of time and ends with the value, even if that is null

    @property
    def takes_column(self) -> bool:
        return self not in (Reads.MATCH, Reads.TIME)

    @property
    def skips_nulls(self) -> bool:
        return self in (Reads.NUMBER, Reads.VALUE)


class Aggregation(ABC):
    """`of` defines it, and with that alone it works on every path.

    For speed, it may name a leaner `summary` and read that in `of_summary`, and have a kernel in
    batch/folds.py. An instance is for a column of one type.
    """

    name: ClassVar[str]
    reads: ClassVar[Reads]
    summary: ClassVar[type[Summary]] = Bag
    gives: ClassVar[ColumnType | None] = None  # None: one of the values read
    empty: Any = None  # the value of no rows
    # For a value that changes while its window's events do not: a method of what `of` gave, and the moment.
    at: ClassVar[Callable[..., Any] | None] = None

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            AGGREGATIONS[cls.name] = cls

    def __init__(self, item_type: ColumnType) -> None:
        self.item_type = item_type
        self.result_type = self.gives or item_type

    @abstractmethod
    def of(self, items: Sequence[Any]) -> Any:
        """The value of these items, of which there is at least one."""

    def of_summary(self, summary: Any) -> Any:
        return self.of(list(Counter(summary.counts).elements()))

    def summarise(self, items: Sequence[Any], older: Sequence[Any] | None = None) -> Any:
        summary = self.summary(self.item_type, older)
        summary.extend(items)
        return summary


class Count(Aggregation):
    """>>> Count(INTEGER).of([1, 1, 1])
    3
    """

    name, reads, summary, gives, empty = "count", Reads.MATCH, Size, INTEGER, 0

    def of(self, items: Sequence[Any]) -> int:
        return len(items)

    def of_summary(self, summary: Size) -> int:
        return summary.count


class Sum(Aggregation):
    """>>> Sum(FLOAT).of([1e17, 1.0, -1e17])
    1.0
    """

    name, reads, summary = "sum", Reads.NUMBER, Total

    def __init__(self, item_type: ColumnType) -> None:
        super().__init__(INTEGER if item_type.kind in (Kind.UNKNOWN, Kind.BOOLEAN) else item_type)
        self.empty = self.summarise([]).value()
        self._add = {Kind.FLOAT: fsum, Kind.INTEGER: sum}.get(self.item_type.kind, self._add_exactly)

    def of(self, items: Sequence[Any]) -> Any:
        try:
            return self._add(items)  # type: ignore[operator]
        except ValueError, OverflowError:  # `fsum` of both infinities, or beyond the largest float
            return self._add_exactly(items)

    def of_summary(self, summary: Total) -> Any:
        return summary.value()

    def _add_exactly(self, items: Sequence[Any]) -> Any:
        return self.summarise(items).value()


class Mean(Sum):
    """>>> Mean(INTEGER).of([1, 2, 6])
    3.0
    """

    name = "mean"

    def __init__(self, item_type: ColumnType) -> None:
        super().__init__(item_type)
        self.empty, self.result_type = None, item_type if item_type.kind is Kind.DURATION else FLOAT

    def of(self, items: Sequence[Any]) -> Any:
        total = Sum.of(self, items)
        return None if total is None else total / len(items)

    def of_summary(self, summary: Total) -> Any:
        total = summary.value()
        return None if total is None else total / summary.count


class Std(Aggregation):
    """>>> Std(FLOAT).of([1e9 + 1, 1e9 + 2, 1e9 + 3])
    1.0
    """

    name, reads, summary, gives = "std", Reads.NUMBER, Spread, FLOAT

    def of(self, items: Sequence[Any]) -> float | None:
        count, pivot = len(items), items[0]
        if count < 2 or hypot(*items) > TOO_LARGE_TO_SQUARE:
            return None if count < 2 else self.of_summary(self.summarise(items))
        distances = [item - pivot for item in items]  # small, so that rounding the mean loses little
        return dist(distances, [fsum(distances) / count] * count) / sqrt(count - 1)

    def of_summary(self, summary: Spread) -> float | None:
        return summary.deviation()


class Min(Aggregation):
    """>>> Min(INTEGER).of([2, 1, 3])
    1
    """

    name, reads, summary = "min", Reads.VALUE, Least

    def of(self, items: Sequence[Any]) -> Any:
        return min(items)

    def of_summary(self, summary: Least) -> Any:
        return summary.value()


class Max(Aggregation):
    """>>> Max(INTEGER).of([2, 3, 1])
    3
    """

    name, reads, summary = "max", Reads.VALUE, Greatest

    def of(self, items: Sequence[Any]) -> Any:
        return max(items)

    def of_summary(self, summary: Greatest) -> Any:
        return summary.value()


class First(Aggregation):
    """>>> First(INTEGER).of([(2, 20), (1, 10)])
    10
    """

    name, reads, summary = "first", Reads.ROW, Least

    def of(self, items: Sequence[Any]) -> Any:
        return min(items)[-1]

    def of_summary(self, summary: Least) -> Any:
        return summary.value()[-1]


class Last(Aggregation):
    """>>> Last(INTEGER).of([(2, 20), (1, 10)])
    20
    """

    name, reads, summary = "last", Reads.ROW, Greatest

    def of(self, items: Sequence[Any]) -> Any:
        return max(items)[-1]

    def of_summary(self, summary: Greatest) -> Any:
        return summary.value()[-1]


class Nunique(Aggregation):
    """>>> Nunique(INTEGER).of([7, 8, 7])
    2
    """

    name, reads, gives, empty = "nunique", Reads.VALUE, INTEGER, 0

    def of(self, items: Sequence[Any]) -> int:
        return len(set(items))

    def of_summary(self, summary: Bag) -> int:
        return len(summary.counts)


class Mode(Aggregation):
    """>>> Mode(INTEGER).of([9, 8, 9, 8, 7])
    8
    """

    name, reads, summary = "mode", Reads.VALUE, RankedBag

    def of(self, items: Sequence[Any]) -> Any:
        return min((-count, item) for item, count in Counter(items).items())[1]

    def of_summary(self, summary: RankedBag) -> Any:
        return summary.most_frequent()


class TimeSinceLast(Max):
    """>>> since = TimeSinceLast(INTEGER)
    >>> since.at(since.of([1_000_000, 2_000_000]), 5_000_000)
    3.0
    """

    name, reads, gives = "time_since_last", Reads.TIME, FLOAT

    def at(self, newest: int, moment: int) -> float:
        return (moment - newest) / 1e6
