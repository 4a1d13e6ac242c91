"""Tells by their ids which received events a build holds.

The feature table may have moved on since its latest model was built, so a row there proves nothing alone.
"""

from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import ProjectError
from ..features import DAY, HistoryTable, PlainTable
from ..values import read_key_column, to_array
from .models import TableModels
from .warehouses import BOUND

Event = tuple[tuple[Any, ...], Any]

_LOWEST = -(2**63)


def ids_among(models: TableModels, state: pa.Table, events: list[Event]) -> set[Event]:
    table = models.definition
    if not (table.event_id_column and events and state.num_rows):
        return set()
    asked = _with_state_rows(models, state, events)
    rows = pc.unique(asked["row"])
    kept = _kept_rows(models, state, rows)
    rest = asked.join(kept.select(["row", "id"]), ["row", "id"], join_type="left anti")
    if isinstance(table, PlainTable):
        rest = rest.join(_ids(models, state["__f__known_ids"], rows), ["row", "id"], join_type="left anti")
    is_found = np.zeros(len(events), bool)
    is_found[asked["n"].to_numpy()] = True
    is_found[rest["n"].to_numpy()] = False
    if rest.num_rows:
        pairs = [(*events[n][0], events[n][1]) for n in rest["n"].to_pylist()]
        bound = models.table.bindable(table.identifiers, pairs)
        bound = bound.append_column("n", rest["n"]).append_column("state_row", rest["row"])
        if isinstance(table, HistoryTable):
            is_found[_folded_in(models, table, state, bound).to_numpy()] = True
        else:
            is_found[_outranked(models, table, kept, rest, bound).to_numpy()] = True
    return {events[n] for n in np.flatnonzero(is_found).tolist()}


def _with_state_rows(models: TableModels, state: pa.Table, events: list[Event]) -> pa.Table:
    """The events whose key the state has: `n`, their place in the list; `id`; and `row`, the key's."""
    table = models.definition
    assert table.event_id_column
    asked = {
        "n": np.arange(len(events)),
        "id": _joinable(to_array([id for _, id in events], table.types[table.event_id_column])),
    }
    known = {"row": np.arange(state.num_rows)}
    for part, name in enumerate(table.keys):
        asked[f"k{part}"] = _joinable(to_array([key[part] for key, _ in events], table.types[name]))
        known[f"k{part}"] = _joinable(read_key_column(state[name], table.types[name])[0])
    keys = [f"k{part}" for part in range(len(table.keys))]
    return pa.table(asked).join(pa.table(known), keys, join_type="inner").select(["n", "id", "row"])


def _joinable(array: pa.Array) -> pa.Array:
    """One Arrow type for each kind of value, wherever the array came from."""
    if pa.types.is_decimal(array.type):
        return array.cast(pa.decimal256(76, 38))
    return array.cast(pa.string()) if pa.types.is_large_string(array.type) else array


def _ids(models: TableModels, arrays: pa.ChunkedArray, rows: pa.Array) -> pa.Table:
    """Each `id` in these rows of a column of the state, with its `row`."""
    table = models.definition
    assert table.event_id_column
    ids = arrays.take(rows).combine_chunks()
    flat = read_key_column(ids.flatten(), table.types[table.event_id_column])[0]
    return pa.table({"row": rows.take(pc.list_parent_indices(ids)), "id": _joinable(flat)})


def _kept_rows(models: TableModels, state: pa.Table, rows: pa.Array) -> pa.Table:
    """The arrays of these rows of the state, flattened."""
    table, ids = models.definition, _ids(models, state["__f__ids"], rows)
    kept = {name: ids[name] for name in ids.column_names}
    if isinstance(table, PlainTable):
        kept["newest"] = state["__f__newest"].take(ids["row"])
        kept["time"] = pc.list_flatten(state["__f__times"].take(rows))
        kept["created"] = pc.list_flatten(
            state["__f__in_created" if table.created_column else "__f__times"].take(rows)
        )
    return pa.table(kept)


def _folded_in(models: TableModels, table: HistoryTable, state: pa.Table, bound: pa.Table) -> pa.ChunkedArray:
    """The events that are older than the arrays reach, and so live on only in lifetime states."""
    history, query = models.table, models.table.warehouse.query
    rows = bound["state_row"]
    older = pc.subtract(state["__f__rows"].cast(pa.int64()), pc.list_value_length(state["__f__ids"]))
    cutoffs = state["__f__older_until"].take(rows)
    bound = bound.append_column("cutoff", cutoffs).append_column("older", older.take(rows))
    # A key with no older events holds none, whatever the history table has gained.
    bound = bound.filter(pc.field("older") > 0)
    if not bound.num_rows:
        return bound["n"]
    is_older = f"{history.micros(table.timestamp_column)} <= b.cutoff"
    parts = [f"c{part}" for part in range(len(table.keys))]
    keys = bound.group_by([*parts, "state_row", "cutoff", "older"]).aggregate([])
    unchanged = query(
        f"select b.state_row from {history.sql} as t join {BOUND} as b "
        f"on {history.matches(table.keys)} and {is_older} "
        "group by b.state_row, b.older having count(*) = b.older",
        keys,
    )
    if unchanged.num_rows < keys.num_rows:
        latest = models.latest.node.name
        raise ProjectError(
            f"{history.node.name} has changed since {latest} was built; run `dbt build --select +{latest}`"
        )
    join = f"{history.matches(table.identifiers)} and {is_older}"
    return query(f"select b.n from {history.sql} as t join {BOUND} as b on {join}", bound)["n"]


def _outranked(
    models: TableModels, table: PlainTable, kept: pa.Table, rest: pa.Table, bound: pa.Table
) -> pa.ChunkedArray:
    """The events that a build leaves no trace of: too old for its ids, and always hidden by a kept row."""
    plain = models.table
    time = plain.micros(table.timestamp_column)
    created = plain.micros(table.created_column or table.timestamp_column)
    found = plain.warehouse.query(
        f"select b.n, {time} as own_time, {created} as own_created from {plain.sql} as t "
        f"join {BOUND} as b on {plain.matches(table.identifiers)} where {time} is not null",
        bound,
    )
    own = found.join(rest.rename_columns({"id": "own_id"}), "n", join_type="inner")
    pairs = own.join(kept, "row", join_type="inner")
    field = pc.field
    made, own_made = (pc.coalesce(field(name), pc.scalar(_LOWEST)) for name in ("created", "own_created"))
    ranks = [(field("id"), field("own_id")), (made, own_made), (field("time"), field("own_time"))]
    is_above = reduce(
        lambda tie, rank: (rank[0] > rank[1]) | ((rank[0] == rank[1]) & tie), ranks, pc.scalar(False)
    )
    is_no_later = (made <= own_made) | (made <= field("newest"))
    is_forgotten = field("own_time") < field("newest") - max(table.widest, DAY)
    return pairs.filter(is_above & is_no_later & is_forgotten)["n"]
