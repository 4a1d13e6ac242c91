"""Gives a table a frame's rows with compiled code, a whole column at a time."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from ..features import LATENESS, NEVER, Aggregate
from ..features.durations import FOREVER
from ..offline.history import Values
from ..online import Key, LiveTable, Savepoint, Segment, wall_time
from ..online.history import HistoryEvaluator
from ..online.ids import Digests, digests
from ..online.segments import IDS, NEWEST, OLDER_UNTIL, OLDEST, ROWS, TIMES, input_column
from ..values import FLOAT, INTEGER, Kind, cast_column, to_array, to_list
from .codes import is_present, spread
from .computed import Computed, OnlyByRow, Task
from .earlier import Earlier
from .events import Events, Grouping
from .folds import TALLIES
from .frame import Column, Positions, to_arrow
from .reading import read_events
from .sliding import Slid, Slider

_THREADS = min(os.cpu_count() or 1, 8)


def by_column(
    table: LiveTable, evaluator: HistoryEvaluator, columns: dict[str, pa.Array], task: Task
) -> Computed:
    definition = evaluator.table
    given = read_events(evaluator, columns, task.frame.times(definition.timestamp_column), task.rows)
    if given is None:
        raise OnlyByRow
    first_attempts, new_ids = _first_attempts(
        table, given, [columns[name] for name in definition.identifiers]
    )
    events = given
    if first_attempts is not None:
        events = replace(
            given, grouping=given.grouping.only(first_attempts == np.arange(len(first_attempts)))
        )
        if not len(events.grouping.rows):
            raise OnlyByRow
    taken = events.grouping
    keys = {name: columns[name].take(taken.rows[taken.bounds[:-1]]) for name in definition.keys}
    earlier = Earlier(table.timelines_of([] if table.is_empty else _keys(evaluator, keys)), len(taken.newest))
    is_late = taken.times[taken.bounds[:-1]] < earlier.by_key(NEWEST, NEVER) - LATENESS
    if task.wants_values and (table.gaps or is_late.any()):  # such an event is answered for another moment
        raise OnlyByRow

    features, timelines = _slide(
        evaluator, earlier.before(events, evaluator) if earlier else events, earlier, task
    )
    task.changes.append(Savepoint(table, new_ids))
    table.adopt(evaluator)
    table.load(Segment(pa.table(keys | timelines)))

    def history() -> pa.Table:
        with ThreadPoolExecutor(_THREADS) as pool:
            wanted = [*(columns[name] for name in definition.keys), *features.values()]
            return evaluator.layout.table(
                [pa.array(taken.times), *pool.map(partial(_gathered, taken.rows), wanted)]
            )

    def usable_events() -> tuple[list[Key], Positions, list[Values]]:
        rows, bounds, times = given.grouping
        own = _keys(evaluator, {name: columns[name].take(rows[bounds[:-1]]) for name in definition.keys})
        fields = [given.ids, *given.inputs.values()]
        return own, given.grouping.owners, [pa.array(times), *(field.take(rows) for field in fields)]

    every_row = partial(_for_every_row, features, given.grouping, first_attempts, len(given))
    return Computed(given.grouping.rows, taken.rows, every_row, history, usable_events)


def _keys(evaluator: HistoryEvaluator, columns: dict[str, pa.Array]) -> list[Key]:
    parts = [to_list(array, evaluator.types[name]) for name, array in columns.items()]
    return parts[0] if len(parts) == 1 else list(zip(*parts, strict=True))


def _first_attempts(
    table: LiveTable, events: Events, identifiers: list[pa.Array]
) -> tuple[Positions | None, Digests | None]:
    """The place of each event's first attempt, or -1 if the table has that; and the ids that are new."""
    rows = events.grouping.rows
    if events.ids.null_count == len(events):
        return None, None
    with_id = np.flatnonzero(is_present(events.ids)[rows])
    found = digests([column.take(rows[with_id]) for column in identifiers])
    distinct, first, of_event = np.unique(found, return_index=True, return_inverse=True)
    is_known = table.ids.contains(distinct)
    if len(distinct) == len(found) and not is_known.any():
        return None, distinct
    places = np.arange(len(rows))
    places[with_id] = np.where(is_known, -1, with_id[first])[of_event]
    return places, distinct


def _slide(
    evaluator: HistoryEvaluator, events: Events, earlier: Earlier, task: Task
) -> tuple[dict[str, Column], dict[str, pa.Array]]:
    """Each feature for the frame's rows, if those are wanted; and the columns of the keys' timelines."""
    definition, length = evaluator.table, len(task.frame)
    kept_from = definition.kept_from(np.minimum(events.grouping.newest, wall_time()))
    kept_from = np.maximum(kept_from, earlier.by_key(OLDER_UNTIL, NEVER) + 1)
    shared = Slider(events, evaluator, kept_from)

    def slide(feature: Aggregate) -> Slid:
        if earlier and feature.window.is_lifetime:
            return Slider(earlier.summary_before(events, evaluator, feature), evaluator, kept_from).slide(
                feature
            )
        return shared.slide(feature)

    wanted = (f for f in definition.aggregates if task.wants_values or f.window.is_lifetime)
    # Tallies take longest, so they start first.
    ordered = sorted(wanted, key=lambda feature: evaluator.aggregations[feature.name].name not in TALLIES)
    distinct, slid = {(feature.state_id, feature.window): feature for feature in ordered}, {}
    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(shared.window_starts, {window for _, window in distinct}))
        recent = pool.submit(_recent, evaluator, events, shared.cuts, earlier)
        for state, result in zip(distinct, pool.map(slide, distinct.values()), strict=True):
            slid[state] = result
            task.advance(length / len(distinct))
    timelines = recent.result()
    for feature, names in zip(evaluator.lifetimes.values(), evaluator.part_columns, strict=True):
        parts = slid[feature.state_id, feature.window].parts
        timelines |= {name: part for (name, _), part in zip(names, parts, strict=True)}
    if not task.wants_values:
        return {}, timelines

    features: dict[str, Column] = {}
    for feature in definition.aggregates:
        column = slid[feature.state_id, feature.window].column[:length]
        kind = evaluator.aggregations[feature.name].result_type
        is_decimal = kind.kind is Kind.DECIMAL and isinstance(column, pa.Array)
        features[feature.name] = cast_column(column, kind, FLOAT) if is_decimal else column
    features |= _derived(evaluator, features, length) if definition.derived else {}
    return {name: features[of] for name, of in definition.outputs.items()}, timelines


def _recent(
    evaluator: HistoryEvaluator, events: Events, cuts: Positions, earlier: Earlier
) -> dict[str, pa.Array]:
    """Each key's events from its row in `cuts` on, and what it must know of the others."""
    rows, bounds, times = events.grouping
    starts, lengths = bounds[:-1], bounds[1:] - cuts
    offsets = np.append(0, np.cumsum(lengths))
    kept = np.arange(offsets[-1]) + np.repeat(cuts - offsets[:-1], lengths)
    arrays = {input_column(id): array for id, array in events.inputs.items()}
    arrays |= {IDS: events.ids} if evaluator.table.event_id_column else {}
    kept_rows = pa.array(rows[kept])
    lists = {TIMES: pa.array(times[kept])} | {name: array.take(kept_rows) for name, array in arrays.items()}
    older_until = np.maximum(
        np.where(cuts > starts, times[cuts - 1], NEVER), earlier.by_key(OLDER_UNTIL, NEVER)
    )
    had_recent = np.bincount(earlier.owners(TIMES), minlength=len(cuts)) if earlier else 0
    return {
        NEWEST: pa.array(events.grouping.newest),
        ROWS: pa.array(np.diff(bounds) - had_recent + earlier.by_key(ROWS, 0)),
        OLDEST: pa.array(np.minimum(times[starts], earlier.by_key(OLDEST, FOREVER))),
        OLDER_UNTIL: pa.array(older_until, mask=older_until == NEVER),
    } | {name: pa.LargeListArray.from_arrays(pa.array(offsets), array) for name, array in lists.items()}


def _derived(evaluator: HistoryEvaluator, features: dict[str, Column], length: int) -> dict[str, Column]:
    types = evaluator.feature_types
    columns = {name: to_arrow(column) for name, column in features.items()}
    try:
        for derived in evaluator.table.derived:
            bound, read = evaluator.derived[derived.name], derived.expression.columns
            doubles = {n: cast_column(columns[n], INTEGER, FLOAT) for n in read if types[n] == INTEGER}
            array = bound.evaluate(columns | doubles, length)
            columns[derived.name] = (
                cast_column(array, bound.type, FLOAT) if bound.type.kind is Kind.DECIMAL else array
            )
    except ValueError:  # it is null only in the rows where it fails
        answers = pa.table({name: columns[name] for name in features}).to_pylist()
        for answer in answers:
            evaluator.derive(answer)
        columns |= {
            name: to_array([each[name] for each in answers], types[name]) for name in evaluator.derived
        }
    return {name: columns[name] for name in evaluator.derived}


def _for_every_row(
    features: dict[str, Column], usable: Grouping, first_attempts: Positions | None, length: int
) -> dict[str, Column]:
    """A row that is no event gets null, and a retry what `update()` would give it."""
    columns, used = {}, set[int]()
    for name, column in features.items():
        # pandas would let a change to one column show in its twin.
        memory = column.ctypes.data if isinstance(column, np.ndarray) else None
        columns[name] = column.copy() if memory in used else column
        used |= {memory} if memory else set()
    if first_attempts is None and len(usable.rows) == length:
        return columns
    places = np.arange(len(usable.rows))
    if first_attempts is not None:
        newest = np.maximum.accumulate(np.where(first_attempts == places, places, 0))
        is_recent = usable.times[first_attempts] >= usable.times[newest] - LATENESS
        places = np.where(is_recent, first_attempts, newest)
    sources = spread(usable.rows[places], usable.rows, length)
    retries = usable.rows[places != np.arange(len(places))]
    answering, is_null = sources.take(retries).to_numpy(), ~is_present(sources)
    for name, column in columns.items():  # in place, since history reads only the other rows
        if not isinstance(column, np.ndarray):
            columns[name] = to_arrow(column).take(sources)
            continue
        column[retries] = column[answering]
        if column.dtype == float:
            column[is_null] = np.nan
        elif sources.null_count:
            columns[name] = pa.array(column, mask=is_null)
    return columns


def _gathered(rows: Positions, column: Column) -> pa.Array:
    return to_arrow(column[rows]) if isinstance(column, np.ndarray) else to_arrow(column).take(rows)
