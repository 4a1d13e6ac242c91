"""Checks that serving equals training.

A key's events are replayed from nothing. On the way, the engine must give each row of the history table and
of the latest model. At the end it must agree with an engine hydrated from the build, while their windows
empty and while both take further events.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from os import PathLike
from typing import Any

import pyarrow as pa

from ..features import HistoryTable
from ..project import Project, TableModels
from ..values import from_micros
from .agreement import Values, disagreements, with_extremes
from .replay import Replay
from .reports import Difference, TableReport, Verification
from .rows import Key, Row
from .sampling import EVALUATED_AT, Sample, public_columns, read_samples

_SHOWN = 10
_TICK = timedelta(microseconds=1)


def verify(
    project_dir: str | PathLike[str] = ".", *, keys: int | None = 100, seed: int = 0, **project: Any
) -> Verification:
    """Compare Python with dbt for `keys` keys of each table, or with None for all.

    Takes `target`, `profiles_dir` and `connection`. The result is false if anything differs.
    """
    if keys is not None and keys < 1:
        raise ValueError(f"keys={keys!r} would check nothing; give a positive number, or None for all")
    with Project(project_dir, **project).open() as build:
        tables = zip(build.models, build.tables, strict=True)
        read = [(models, built.state, read_samples(models, keys, seed)) for models, built in tables]
    result = Verification()
    for models, state, samples in read:
        check = _Check(models, state, result)
        for sample in samples:
            check.key(sample)
    return result


class _Check:
    def __init__(self, models: TableModels, state: pa.Table, result: Verification) -> None:
        self._table = table = models.definition
        self._history_name, self._latest_name = models.table.node.name, models.latest.node.name
        self._public = public_columns(models)
        self._replay = Replay(with_extremes(table))
        self._hydrated = Replay(table, state)
        windows = (
            {f.window.reach for f in table.aggregates} if isinstance(table, HistoryTable) else {table.ttl}
        )
        self._windows = sorted(window * _TICK for window in windows if window)
        self._result, self._report = result, TableReport(table.name)
        result.tables.append(self._report)

    def key(self, sample: Sample) -> None:
        self._report.keys += 1
        self._report.events += len(sample.events)
        self._from_nothing(sample)
        built, expected = len(sample.latest), min(len(sample.events), 1)
        self._compare(self._latest_name, sample.key, None, {"(rows)": built}, {"(rows)": expected})
        if built == expected == 1:
            self._from_hydrated(sample)

    def _from_nothing(self, sample: Sample) -> None:
        time = self._table.timestamp_column
        events, history, latest = (
            _by_time(sample.events, time),
            _by_time(sample.history, time),
            defaultdict(list),
        )
        for row in sample.latest:
            latest[from_micros(row[EVALUATED_AT] or 0)].append(
                {of: row[name] for name, of in self._public.items()}
            )
        for moment in sorted({*events, *history, *latest}):
            for event in events[moment]:
                self._replay.add(event)
            replayed = self._replay.at(sample.key, moment)
            if isinstance(self._table, HistoryTable):
                counts = {"(rows)": len(history[moment])}, {"(rows)": len(events[moment])}
                self._compare(self._history_name, sample.key, moment, *counts)
            for row in history[moment]:
                features = {name: value for name, value in row.items() if name != time}
                self._compare(self._history_name, sample.key, moment, features, replayed)
            for row in latest[moment]:
                self._compare(self._latest_name, sample.key, moment, row, replayed)

    def _from_hydrated(self, sample: Sample) -> None:
        name, time = f"{self._latest_name} (hydrated)", self._table.timestamp_column
        newest = sample.events[-1][time]
        for event in (None, *self._further_events(sample.events)):
            try:
                if event:
                    self._replay.add(event)
                    self._hydrated.add(event)
                    newest = max(newest, event[time])
                ends = [
                    newest + part for window in self._windows for part in (window / 2, window, window + _TICK)
                ]
                for moment in (newest, *ends):
                    answers = self._hydrated.at(sample.key, moment), self._replay.at(sample.key, moment)
                    if not self._compare(name, sample.key, moment, *answers):
                        return  # all that follows would differ for the same reason
            except (ValueError, TypeError, LookupError) as error:  # a state that is not even well formed
                self._compare(name, sample.key, newest, {"(error)": str(error)}, {"(error)": None})
                return

    def _further_events(self, events: list[Row]) -> Iterator[Row]:
        """A retry, a late event and a newer one, made from the key's own."""
        time, id = self._table.timestamp_column, self._table.event_id_column
        first, last = events[0], events[-1]
        fresh = {id: None} if id else {}
        yield last
        yield first | fresh | {time: last[time] - max(self._windows, default=_TICK) / 2}
        yield events[len(events) // 2] | fresh | {time: last[time] + timedelta(seconds=1)}

    def _compare(self, relation: str, key: Key, at: datetime | None, built: Values, replayed: Values) -> bool:
        self._report.values += len(built)
        differing = list(disagreements(self._table, built, replayed))
        for name in differing:
            self._result.ok = False
            self._report.differences += 1
            if self._report.differences <= _SHOWN:
                named = dict(zip(self._table.keys, key, strict=True))
                self._result.differences.append(
                    Difference(relation, named, at, name, built[name], replayed[name])
                )
        return not differing


def _by_time(rows: list[Row], column: str) -> defaultdict[datetime, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row[column]].append(row)
    return grouped
