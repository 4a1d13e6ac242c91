"""Stored events: users' rows, whole and as they were given, beside a few private columns."""

import json
from collections import Counter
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
LACKS = "__f__lacks"  # the columns that a row did not have, where others in its table did

_MOST_JOINED = 1 << 22  # rows


def columns_of(parts: Sequence[Mapping[str, list[Any]]]) -> dict[str, pa.Array]:
    """Several sets of rows, end to end. Names that differ only in case are one, unless a row has both."""
    counts = (Counter(map(str.lower, part)) for part in parts)
    exact = {name for own in counts for name, count in own.items() if count > 1}
    spellings = {name.lower(): name for part in reversed(parts) for name in part if name.lower() not in exact}
    parts = [{spellings.get(name.lower(), name): values for name, values in part.items()} for part in parts]
    names = dict.fromkeys([*part for part in parts])
    columns = {name: [*(part.get(name) or [None] * len(part[TIME])) for part in parts] for name in names}
    if any(len(part) < len(names) for part in parts):
        lacking = [json.dumps([name for name in names if name not in part]) for part in parts]
        columns[LACKS] = [*[own] * len(part[TIME]) for own, part in zip(lacking, parts, strict=True)]
    return {name: encode_as_given(values) for name, values in columns.items()}


def by_shape(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The same events, in tables that have only the columns that their rows had."""
    for table in tables:
        if LACKS not in table.column_names:
            yield table
            continue
        for lacking in pc.unique(table[LACKS]).to_pylist():
            yield table.filter(pc.field(LACKS) == lacking).drop_columns(json.loads(lacking))


def table_of(rows: Sequence[Mapping[str, Any]]) -> pa.Table:
    alike = ((names, list(group)) for names, group in groupby(rows, tuple))
    return pa.table(
        columns_of([{name: [row[name] for row in own] for name in names} for names, own in alike])
    )


def numbered(table: pa.Table, start: int) -> pa.Table:
    return table.append_column(NUMBER, pa.array(np.arange(start, start + len(table))))


def in_order_of_arrival(tables: Sequence[pa.Table]) -> Iterator[pa.Table]:
    """Numbered events, without their numbers. Each run of one table's events is a table."""
    owners = np.repeat(np.arange(len(tables)), list(map(len, tables)))
    order = np.argsort(np.concatenate([table[NUMBER].to_numpy() for table in tables]))
    for run in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
        owner = owners[run[0]]
        yield tables[owner].take(run - owners.searchsorted(owner)).drop_columns(NUMBER)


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
    return coalesced(filter(len, (table.filter(is_wanted) for table in tables)))


def coalesced(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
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
