"""`compute()`: gives a frame's features, and takes in the rows that the engine lacks: all, or none."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tqdm import tqdm

from ..batch import Checkpoints, Computed, Frame, Task, take_frame
from ..batch.frame import Column, Flags
from ..batch.matching import in_timelines
from ..features import NEVER
from ..offline import Layout
from ..offline.events import BUILD, KNOWN_TO, RECEIVED, TIME
from ..online import Changes, LiveTable, wall_time
from .core import Core
from .recovery import missing_history
from .sources import Source, lacking, logger
from .stored_rows import StoredRows


def compute(
    core: Core, data: Any, source_name: str | None, checkpoints: Checkpoints, log_every: int | None
) -> tuple[Frame, dict[str, Column], dict[str, Any]]:
    """Gives the frame, its feature columns and the report."""
    started, catalog = perf_counter(), core.catalog()
    frame = Frame(
        data, {f"{entity.name}:{name}" for entity in catalog.entities.values() for name in entity.features}
    )
    source, timestamp_column = catalog.source(source_name), core.declared.registry.timestamp_column
    if not source.tables and timestamp_column not in frame.spellings:
        raise lacking("frame", f"timestamp column {timestamp_column!r}", frame.spellings)
    entities, spellings = source.route(list(frame.spellings), "frame")
    frame.spellings |= spellings
    tables = [*own for _, own in entities]
    for table in tables:
        timestamp_column = table.definition.timestamp_column
        core.clock.refuse_future(pc.max(frame.times(timestamp_column)).as_py() or NEVER, timestamp_column)

    stored = StoredRows(core.store, source.stream, frame, [table.definition for table in tables])
    task, columns = Task(frame, core.clock, Changes(), None, True, checkpoints), dict[str, Column]()
    results: list[tuple[LiveTable, Computed, Computed | None]] = []
    try:
        for table in tables:
            with _progress(table.definition.name, len(frame), log_every) as advance:
                alone, taken = _take(core, table, replace(task, advance=advance), stored)
            results.append((table, alone, taken))
            columns |= {
                f"{table.definition.entity}:{n}": frame.holdable(n, c) for n, c in alone.columns().items()
            }
        if stored.fuller:
            _fill_in(core, source, task, stored)
        if stored.fuller or (records := _store(core, source, task, results, stored)) is None:
            return compute(core, data, source_name, checkpoints, log_every)
    except BaseException:
        task.changes.undo()
        raise
    task.changes.confirm(wall_time())
    if any(gap.witness is None for table in tables for gap in table.gaps):
        core.declared.find_gaps(core.dbt_tables)
    checkpoints.delete()
    with suppress(OSError):  # the rows are stored; the next write tries this again
        core.flush(with_snapshots=True)

    already_seen = np.zeros(len(frame), bool)
    for _, alone, taken in results:
        if len(alone.usable) > (0 if taken is None else len(taken.taken)):
            already_seen |= _flags(alone.usable, frame) & ~_flags(taken.taken if taken else [], frame)
    report = {
        "rows_processed": len(frame),
        "rows_already_seen": int(already_seen.sum()),
        "features_computed": len(columns),
        "records_written": records,
        "elapsed_seconds": perf_counter() - started,
        "feature_columns": sorted(columns),
    }
    return frame, columns, report


def _take(core: Core, table: LiveTable, task: Task, stored: StoredRows) -> tuple[Computed, Computed | None]:
    """The features of the frame alone; and what came of giving the table the rows that it lacks, if any."""
    stands_on_store = bool(core.store if table.definition.in_dbt else core.disk)
    is_new = ~stored.is_known if stands_on_store else np.ones(len(task.frame), bool)
    if table.is_empty and not table.gaps and not len(table.ids) and is_new.all():
        both = take_frame(table, task)
        return both, both if len(both.taken) else None
    alone = take_frame(LiveTable(table.evaluator), replace(task, changes=Changes()))
    if table.built or not stands_on_store:
        known = table
        if table.built:
            known = LiveTable(table.evaluator)
            known.load(table.built)
        is_new &= ~in_timelines(table, known, alone, is_new)
    rows = np.flatnonzero(is_new & _flags(alone.taken, task.frame))
    if not len(rows):
        return alone, None
    rest = replace(task, rows=None if len(rows) == len(is_new) else rows, wants_values=bool(core.disk))
    taken = take_frame(table, rest)
    return alone, taken if len(taken.taken) else None


def _store(
    core: Core,
    source: Source,
    task: Task,
    results: Sequence[tuple[LiveTable, Computed, Computed | None]],
    stored: StoredRows,
) -> int | None:
    """Counts the history's new records. None if the frame has to be computed again, as `Core.lock` says."""
    if not results:
        return 0
    frame = task.frame
    times = frame.times(results[-1][0].definition.timestamp_column)
    is_taken = {table: _flags(taken.taken if taken else [], frame) for table, _, taken in results}
    has_key = np.logical_or.reduce([_flags(alone.usable, frame) for _, alone, _ in results])
    # A row whose keys are null may have one of a later entity.
    is_kept = np.logical_or.reduce([*is_taken.values(), ~has_key & ~stored.is_known])
    is_kept &= times.is_valid().to_numpy(zero_copy_only=False)
    tables: dict[str, list[pa.Table]] = {}
    for table in is_taken:  # features that were registered since these rows were stored
        if core.disk and stored.is_known.any() and not table.definition.in_dbt:
            tables |= core.disk.read(partial(missing_history, table, source.stream, core.clock))
    if (tables or is_kept.any()) and not core.lock(task.changes):
        return None
    if core.store and is_kept.any():
        private = {TIME: times}
        if source.name:
            private[RECEIVED] = pa.repeat(wall_time(), len(frame))
            private[BUILD] = pa.repeat(core.fingerprints[source.name], len(frame))
            private |= {KNOWN_TO + t.definition.name: ~is_taken[t] for t in is_taken if t.definition.in_dbt}
        kept = frame.to_store(is_kept, private)
        # Of rows with one id the earliest was taken, and a replay takes the first.
        tables[source.stream] = [kept.sort_by(TIME) if core.declared.registry.event_id_column else kept]
    if core.disk:
        tables |= {table.evaluator.layout.stream: [taken.history()] for table, _, taken in results if taken}
    if core.store and tables:
        core.store.add(tables, {})
    histories = [*own for name, own in tables.items() if name != source.stream]
    return sum(len(table) * len(Layout.of(table.schema).features) for table in histories)


def _fill_in(core: Core, source: Source, task: Task, stored: StoredRows) -> None:
    """Gives stored events the columns that they lacked. The frame then has to be computed again."""
    assert core.disk
    if core.lock(task.changes):
        task.changes.undo()
        core.disk.add({source.stream: stored.fuller}, stored.replaced)
        core.reload()


def _flags(rows: Any, frame: Frame) -> Flags:
    flags = np.full(len(frame), len(rows) == len(frame))
    if 0 < len(rows) < len(frame):
        flags[rows] = True
    return flags


@contextmanager
def _progress(name: str, total: int, log_every: int | None) -> Iterator[Callable[[float], None]]:
    """A bar on a terminal; and with `log_every`, a message each time that so many more rows are done."""
    done = 0.0

    def advance(rows: float) -> None:
        nonlocal done
        before, done = done, min(done + rows, total)
        bar.update(done - before)
        if log_every and done // log_every > before // log_every:
            logger.info("%s: %d of %d rows", name, done, total)

    with tqdm(total=total, desc=name, unit="row", unit_scale=True, delay=1, leave=False, disable=None) as bar:
        yield advance
    if log_every:
        logger.info("%s: all %d rows are done", name, total)
