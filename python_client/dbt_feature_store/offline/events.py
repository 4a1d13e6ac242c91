"""Stored events: users' rows, whole and as they were given, beside a few private columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .codec import encode_as_given
from .history import NUMBER

PRIVATE = "__f__"
TIME = "__f__time"
RECEIVED = "__f__received"  # by the wall clock
BUILD = "__f__build"  # the fingerprint of the dbt build that the engine had loaded
KNOWN_TO = "__f__known_to_"  # and a table's name: whether its build had the event already
PARTIAL = "__f__partial"  # is in a row of which only some columns were stored

_MOST_JOINED = 1 << 22  # rows


def columns_of(parts: Sequence[Mapping[str, list[Any]]]) -> dict[str, pa.Array]:
    """The columns of several sets of rows, end to end. Names that differ only in case are one column."""
    columns: dict[str, list[Any]] = {}
    spellings: dict[str, str] = {}
    length = 0
    for part in parts:
        for given, values in part.items():
            name = spellings.setdefault(given.lower(), given)
            column = columns.setdefault(given if name in part else name, [])
            column += [None] * (length - len(column)) + values
        length += len(part[TIME])
    return {
        name: encode_as_given(values + [None] * (length - len(values))) for name, values in columns.items()
    }


def table_of(rows: Sequence[Mapping[str, Any]]) -> pa.Table:
    alike = ((names, list(group)) for names, group in groupby(rows, tuple))
    return pa.table(
        columns_of([{name: [row[name] for row in own] for name in names} for names, own in alike])
    )


def numbered(table: pa.Table, start: int) -> pa.Table:
    return table.append_column(NUMBER, pa.array(np.arange(start, start + len(table))))


def selected(
    tables: Iterable[pa.Table],
    start: int,
    times: tuple[int, int] | None,
    without: pa.ChunkedArray | None = None,
) -> Iterator[pa.Table]:
    is_wanted = pc.field(NUMBER) >= start
    if times:
        is_wanted &= (pc.field(TIME) >= times[0]) & (pc.field(TIME) <= times[1])
    if without is not None:
        is_wanted &= ~pc.field(NUMBER).isin(without)
    return joined(filter(len, (table.filter(is_wanted) for table in tables)))


def joined(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Neighbours of one schema become one table, of a size that fits in memory."""
    alike: list[pa.Table] = []
    length = 0
    for table in tables:
        if alike and (not table.schema.equals(alike[0].schema, check_metadata=True) or length > _MOST_JOINED):
            yield pa.concat_tables(alike).combine_chunks()
            alike, length = [], 0
        alike.append(table)
        length += len(table)
    if alike:
        yield pa.concat_tables(alike).combine_chunks()
