"""`compute()`: a frame's features, and its new rows into the stores, all or nothing."""

from collections.abc import Sequence
from contextlib import suppress
from time import perf_counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..batch import Checkpoints, Frame, Intake, compute_table
from ..batch.frame import Column
from ..streaming import NEVER
from .core import Core
from .inbox import LAYOUT


def compute(
    core: Core, data: Any, source: str | None, checkpoints: Checkpoints
) -> tuple[Frame, dict[str, Column], dict[str, Any]]:
    """Gives the frame, its feature columns and the report."""
    started = perf_counter()
    roster = core.current()
    frame = Frame(
        data, {f"{name}:{f}" for name, subject in roster.subjects.items() for f in subject.features}
    )
    feed = roster.feed(source)
    if not feed.tables and core.registry.timestamp_column not in frame.spellings:
        raise ValueError(f"the frame has no timestamp column {core.registry.timestamp_column!r}")
    tables, spellings = feed.match(frame.spellings, "frame")
    frame.spellings |= spellings
    for table in tables:
        column = table.definition.timestamp_column
        core.clock.refuse_future(pc.max(frame.times(column)).as_py() or NEVER, column)

    intakes = [compute_table(table, frame, checkpoints) for table in tables]
    columns = {
        f"{intake.table.definition.entity}:{name}": frame.holdable(name, column)
        for intake in intakes
        for name, column in intake.columns.items()
    }
    if any(intake.taken.any() for intake in intakes):
        core.writer()
        if core.roster is not roster:  # another engine had written meanwhile
            return compute(core, data, source, checkpoints)
        _take_in(core, frame, intakes, feed.source)
    checkpoints.delete()

    records = sum(int(intake.taken.sum()) * len(intake.columns) for intake in intakes)
    report = {
        "rows_processed": len(frame),
        "rows_already_seen": int(np.count_nonzero(np.any([i.already_seen for i in intakes], axis=0))),
        "features_computed": len(columns),
        "records_written": records if core.store else 0,
        "elapsed_seconds": perf_counter() - started,
        "feature_columns": sorted(columns),
    }
    return frame, columns, report


def _take_in(core: Core, frame: Frame, intakes: Sequence[Intake], source: str | None) -> None:
    received = _received(core, frame, intakes, source) if source in core.marks and source else []
    if (writer := core.writer()) and core.journal:
        records: dict[str, list[pa.Table]] = {}
        for intake in intakes:
            core.journal.begin(writer, intake.table)
            records[intake.table.stream] = intake.records()
        if source and received:
            records[core.inbox.stream(source)] = [
                LAYOUT.encode([field for one in received for field in core.inbox.record(*one)])
            ]
        writer.append_tables(records)
    elif source:
        for packed, _ in received:
            core.inbox.remember(source, packed)
    for intake in intakes:
        intake.install()
        core.roster.moment = max(core.roster.moment, intake.table.moment)
    if writer and core.journal:
        with suppress(OSError):  # the rows are stored; the next write tries this again
            for stream in records:
                writer.compact(stream)
            core.journal.save(writer, core.roster.tables)


def _received(core: Core, frame: Frame, intakes: Sequence[Intake], source: str) -> list[tuple[bytes, int]]:
    """The rows that any of the project's tables takes, in order of time, for the inbox."""
    built = [intake for intake in intakes if intake.table.definition.in_dbt]
    if not built:
        return []
    rows = np.flatnonzero(np.logical_or.reduce([intake.taken for intake in built]))
    times = frame.times(built[0].table.definition.timestamp_column).fill_null(0).to_numpy()
    rows = rows[np.argsort(times[rows], kind="stable")]
    received = []
    for place, row in zip(rows.tolist(), frame.rows(rows), strict=True):
        held_by = [intake.table.definition.name for intake in built if intake.already_seen[place]]
        received.append((core.inbox.pack(row, core.marks[source], held_by), int(times[place])))
    return received
