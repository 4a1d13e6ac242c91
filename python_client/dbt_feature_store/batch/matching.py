"""Tells which of a frame's rows an engine has already. A row is known if an event equals it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..features import NEVER, PlainTable, respelled
from ..features.durations import FOREVER
from ..offline.codec import pack
from ..offline.events import PRIVATE, TIME
from ..online import LiveTable
from ..online.segments import (
    IDS,
    NEWEST,
    OLDER_UNTIL,
    OLDEST,
    ROWS,
    TIMES,
    WHOLE_ROW,
    event_columns,
    input_column,
)
from ..values import TEXT, ColumnType, Kind, cast_column, from_micros, plain, read_column, widen
from .codes import codes_of, is_present, joined
from .computed import Computed
from .earlier import Earlier
from .frame import Flags, Frame, Positions, unpacked, values_at


def pair_off(
    frame: Frame, rows: Positions, timestamp_column: str, stored: pa.Table
) -> tuple[Positions, Positions]:
    """The places of the rows that equal a stored event in all shared columns, and of those events."""
    names = [name for name in stored.column_names if not name.startswith(PRIVATE)]
    own = {str(name): name for name in frame.names}
    shared = {name: name for name in names if name in own} | respelled(names, own)
    pairs = [(frame.times(timestamp_column).take(rows), stored[TIME])]
    for name, given in shared.items():
        if given.lower() != timestamp_column.lower():
            pairs.append((frame.column_at(own[given], rows), unpacked(stored[name])))
    return _pair_off(pairs)


def in_timelines(table: LiveTable, known: LiveTable, computed: Computed, is_new: Flags) -> Flags:
    """Which rows are events that `known` has: those of a build, or of an engine without a store.

    Its older events can only be counted. If that does not tell, this raises ValueError.
    """
    keys, owners, fields = computed.events()
    found, rows = np.zeros(len(is_new), bool), computed.usable
    if not (earlier := Earlier(known.timelines_of(keys), len(keys))):
        return found
    times, is_open = np.asarray(fields[0], np.int64), is_new[rows]
    places = np.flatnonzero(is_open & (times <= earlier.by_key(NEWEST, NEVER)[owners]))
    is_changed = np.zeros(len(keys), bool)  # a key's row has the time of an event, but other values
    if len(places):
        pairs: list[tuple[Any, Any]] = [(pa.array(owners[places]), pa.array(earlier.owners(TIMES)))]
        for (name, kind), field in zip(event_columns(table.evaluator), fields, strict=True):
            if name != input_column(WHOLE_ROW) and (name != IDS or table.definition.event_id_column):
                had = earlier.stored_items(name) if kind.kind is Kind.OTHER else earlier.items(name, kind)
                pairs.append(
                    (values_at(field, places) if isinstance(field, list) else field.take(places), had)
                )
        equal, simultaneous = places[_pair_off(pairs)[0]], places[_pair_off(pairs[:2])[0]]
        is_open[equal] = False
        is_changed = np.bincount(owners[simultaneous], minlength=len(keys)) > np.bincount(
            owners[equal], minlength=len(keys)
        )

    oldest, until = earlier.by_key(OLDEST, FOREVER), earlier.by_key(OLDER_UNTIL, NEVER)
    is_old = (oldest[owners] <= times) & (times <= until[owners])
    older = earlier.by_key(ROWS, 0) - np.bincount(earlier.owners(TIMES), minlength=len(keys))
    is_event = np.isin(rows, computed.taken)
    given, unmatched = (
        np.bincount(owners[is_old & is_event & also], minlength=len(keys)) for also in (True, is_open)
    )
    has_oldest = np.bincount(owners[times == oldest[owners]], minlength=len(keys)) > 0
    is_whole = has_oldest & ~is_changed & (unmatched <= older) & (older <= given)
    is_open &= ~(is_old & is_whole[owners])
    # An engine remembers the ids that it was given, and to take a plain row again changes nothing.
    has_id = is_present(pa.array(fields[1])) & (not table.definition.in_dbt)
    if (is_doubtful := is_old & is_open & is_event & ~has_id).any() and not isinstance(
        table.definition, PlainTable
    ):
        key = owners[is_doubtful][0]
        raise ValueError(
            f"'{table.definition.name}' has only a summary of the {older[key]} events of the key "
            f"{keys[key]!r} up to {from_micros(until[key])}, so it cannot tell whether the frame's "
            f"{given[key]} are among them. Give it all of those events or none; or, for the columns alone, "
            "use a new engine"
        )
    found[rows[~is_open]] = True
    return found


def _pair_off(pairs: Sequence[tuple[Any, Any]]) -> tuple[Positions, Positions]:
    """Each pair is a column of two sets of rows. Gives the places of equal rows, each paired at most once."""
    length = len(pairs[0][0])
    codes = np.zeros(length + len(pairs[0][1]), np.int64)
    for left, right in pairs:
        own, values = codes_of(_comparable(left, right))
        codes = pd.factorize(codes * (len(values) + 1) + own + 1)[0].astype(np.int64)

    def distinct(some: Positions) -> Any:
        repeats = pd.Series(some).groupby(some, sort=False).cumcount().to_numpy()
        return pd.Index(some * len(codes) + repeats)

    partners = distinct(codes[length:]).get_indexer(distinct(codes[:length]))
    return np.flatnonzero(partners >= 0), partners[partners >= 0]


def _comparable(left: Any, right: Any) -> pa.Array:
    """Two columns end to end, in a type in which each value has one spelling."""
    with suppress(ValueError, pa.ArrowException):
        columns = [read_column(column) for column in (left, right)]
        kinds = [ColumnType(found.kind) for _, found in columns]
        for kind in (widen(*sorted(kinds, key=TEXT.__eq__)), TEXT):
            with suppress(ValueError):
                return joined(*(cast_column(array, found, kind) for array, found in columns))
    values = [*values_at(column, np.arange(len(column))) for column in (left, right)]
    return pa.array([pack(plain(value)) for value in values], pa.large_binary())
