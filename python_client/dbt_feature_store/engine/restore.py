"""Brings back the state of tables declared in Python: from snapshots, and by replaying what those lack."""

from collections.abc import Mapping, Sequence
from itertools import islice

from ..definitions import HistoryTable
from ..errors import StoreError
from ..stores import Store
from ..stores.store import Run, events
from ..stores.stream import read_snapshot
from ..streaming import PARTIAL_ROW, WHOLE_ROW, LiveTable, Segment
from ..values import TEXT, UNKNOWN, ColumnType, from_micros, widen

_KEYS_TRIED = 100


def restore(table: LiveTable, store: Store, streams: Mapping[str, Sequence[Run]]) -> int:
    """Fill an empty table. Returns how many of its stream's records a snapshot already covers."""
    definition = table.definition
    assert isinstance(definition, HistoryTable)
    runs = streams.get(table.stream)
    if not runs:
        _refuse_other_keys(table, streams)
        return 0
    reached = covered = 0
    try:
        table.adopt(table.program.with_types(_stored_types(definition, runs)))
        # An engine that did not restore leaves a snapshot of only the keys that it wrote.
        for snapshot in store.stream(table.stream).snapshots(definition.state_hash):
            if snapshot.end > runs[-1].end:
                raise FileNotFoundError(snapshot.path)  # written after the records were listed: list again
            _replay(table, runs, reached, snapshot.start)
            for state in read_snapshot(snapshot):
                table.load(Segment(state))
            covered += snapshot.end - snapshot.start
            reached = snapshot.end
        _replay(table, runs, reached, runs[-1].end)
        if definition.needs_frame:
            _try_functions(table, runs)
    except KeyError as error:
        raise _cannot_recompute(table, f"its stored events have no column {error}") from None
    except ValueError as error:
        raise _cannot_recompute(table, str(error)) from error
    return covered


def _replay(table: LiveTable, runs: Sequence[Run], start: int, end: int) -> None:
    for layout, (is_first, time, row) in events(runs, start, end):
        row = row.pop(WHOLE_ROW, {PARTIAL_ROW: True}) | row
        row[layout.timestamp_column] = from_micros(time)
        table.replay(row, is_first)


def _try_functions(table: LiveTable, runs: Sequence[Run]) -> None:
    """Only calling a function tells which columns it reads. Rows that were stored in part may lack them."""
    states = list(islice(map(table.find, table.keys()), 1))
    if any(WHOLE_ROW not in run.layout.inputs for run in runs):
        every = map(table.find, table.keys())
        states += islice((s for s in every if any(PARTIAL_ROW in e[-1] for e in s.events)), _KEYS_TRIED)
    for state in states:
        table.read(state, state.moment)


def _stored_types(definition: HistoryTable, runs: Sequence[Run]) -> dict[str, ColumnType]:
    """An engine that did not restore may have given a column a type that has nothing to do with the last."""
    types = dict.fromkeys(definition.columns, UNKNOWN)
    for run in runs:
        for name in types.keys() & run.layout.inputs.keys():
            known, found = types[name], ColumnType(run.layout.inputs[name].kind)
            if name in definition.identifiers and UNKNOWN != known != found != UNKNOWN:
                types[name] = TEXT
            elif widen(known, found) == widen(found, known):
                types[name] = widen(known, found)
            else:
                raise ValueError(f"column {name!r} was stored as {known}, and later as {found}")
    return types


def _refuse_other_keys(table: LiveTable, streams: Mapping[str, Sequence[Run]]) -> None:
    for runs in streams.values():
        layout = runs[-1].layout
        if layout.entity == table.definition.entity and layout.keys != table.definition.keys:
            raise _cannot_recompute(table, f"it was stored with the key {list(layout.keys)}")


def _cannot_recompute(table: LiveTable, cause: str) -> StoreError:
    return StoreError(
        f"'{table.definition.entity}' cannot be restored with its present features: {cause}. "
        "Restore without the changed feature, then register it and run compute() on the past events; "
        "or use a new offline_path"
    )
