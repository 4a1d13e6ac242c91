"""The event ids that a table has taken, so that a retry counts once however late it comes.

A key and an id are kept as one 64-bit digest. For integers that is a multiplicative hash, under which keys
within 2**30 of each other, with ids within 2**32, cannot collide. Otherwise two of n events do with a chance
of n² / 2**65.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from math import isfinite

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

type Digests = NDArray[np.uint64]

_GOLDEN = 0x9E3779B97F4A7C15
_MASK = 2**64 - 1
_FEWEST_SORTED = 1 << 16


def digest(parts: Iterable[object]) -> int:
    """Of a key's canonical parts and then an id."""
    total = 0
    for part in parts:
        total = total * _GOLDEN + (part if type(part) is int and -(2**63) <= part < 2**63 else _number(part))
    return total & _MASK


def digests(columns: Sequence[pa.Array]) -> Digests:
    """The same for whole columns, without nulls."""
    total = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        if column.type == pa.int64():
            numbers = column.to_numpy().view(np.uint64)
        else:
            encoded = column.dictionary_encode()
            distinct = [digest([value]) for value in encoded.dictionary.to_pylist()]
            numbers = np.array(distinct, np.uint64)[encoded.indices.to_numpy()]
        total = total * np.uint64(_GOLDEN) + numbers
    return total


def _number(value: object) -> int:
    if isinstance(value, int | float | Decimal) and isfinite(value):
        value = Fraction(value)  # one spelling for equal numbers
        if value.is_integer() and -(2**63) <= value < 2**63:
            return int(value)
    return xxh3_64_intdigest(str(value).encode())


class SeenIds:
    """The newest are in a set, and the rest sorted, at eight bytes each."""

    def __init__(self) -> None:
        self.newest: set[int] = set()
        self._sorted: Digests = np.zeros(0, np.uint64)
        self._searched = self._sorted.data

    def __contains__(self, digest: int) -> bool:
        place = bisect_left(self._searched, digest)
        return digest in self.newest or (place < len(self._searched) and self._searched[place] == digest)

    def __len__(self) -> int:
        return len(self.newest) + len(self._sorted)

    def contains(self, digests: Digests) -> NDArray[np.bool_]:
        known = self.all()
        if not len(known):
            return np.zeros(len(digests), bool)
        return known.take(known.searchsorted(digests), mode="clip") == digests  # type: ignore[no-any-return]

    def update(self, digests: Digests) -> None:
        added = np.unique(np.append(digests, np.fromiter(self.newest, np.uint64)))
        self.newest = set()
        added = added[~self.contains(added)]
        self._sorted = np.insert(self._sorted, self._sorted.searchsorted(added), added)
        self._searched = self._sorted.data

    def tidy(self) -> None:
        if len(self.newest) > _FEWEST_SORTED + len(self._sorted) // 32:
            self.all()

    def all(self) -> Digests:
        if self.newest:
            self.update(self._sorted[:0])
        return self._sorted
