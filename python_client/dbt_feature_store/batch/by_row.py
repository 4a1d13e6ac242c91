"""Gives a table a frame's rows one at a time: for small frames, and for what only that can do."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
import pyarrow as pa

from ..features import LATENESS
from ..offline.codec import common_type
from ..offline.history import Values, by_key
from ..online import Answer, Evaluator, Key, LiveTable, Savepoint, Timeline, parts_of
from ..online.history import HistoryEvaluator
from ..online.parsing import WiderType
from ..online.segments import WHOLE_ROW
from ..online.timeline import Event
from ..values import OTHER, UNKNOWN, converter, to_array
from .computed import Computed, Task, timed_rows
from .frame import Column, Positions


@dataclass(slots=True)
class _Step:
    row: int
    key: Key
    event: Event
    is_new: bool = False
    moment: int = 0
    answer: Answer = field(default_factory=dict)


def by_row(table: LiveTable, evaluator: Evaluator, task: Task) -> Computed:
    evaluator, by_keys = _parse(evaluator, task)
    task.changes.append(Savepoint(table))
    table.adopt(evaluator)
    with_functions = evaluator if isinstance(evaluator, HistoryEvaluator) and evaluator.functions else None
    waiting: list[tuple[Timeline, int, _Step]] = []  # for users' functions, with how many events had come
    for key, own in by_keys.items():
        own.sort(key=lambda step: step.event[0])
        for step in own:
            arrival = table.insert(key, step.event, task.changes)
            step.is_new, timeline = arrival.is_new, arrival.timeline
            if task.wants_values and timeline:
                latest = task.clock.latest(timeline)
                step.moment = arrival.moment if arrival.moment >= latest - LATENESS else latest
                if with_functions and step.is_new and step.event[0] == latest and not table.gaps:
                    step.answer = with_functions.aggregate(timeline, step.moment)
                    waiting.append((timeline, len(timeline.times), step))
                else:
                    step.answer = table.read(key, arrival.timeline_at(step.moment), step.moment)
        task.advance(0 if with_functions else len(own))
    if with_functions and waiting:
        _call_functions(with_functions, waiting, task)

    steps = [*own for own in by_keys.values()]
    taken = [step for step in steps if step.is_new]

    def history() -> pa.Table:
        records = [(step.moment, *parts_of(step.key), *step.answer.values()) for step in taken]
        return by_key(evaluator.layout.table(list(map(list, zip(*records, strict=True)))))

    def events() -> tuple[list[Key], Positions, list[Values]]:
        owners = np.repeat(np.arange(len(by_keys)), np.fromiter(map(len, by_keys.values()), np.int64))
        fields = range(2 + len(evaluator.input_types))
        return list(by_keys), owners, [[step.event[field] for step in steps] for field in fields]

    usable, new = (np.array([step.row for step in some], np.int64) for some in (steps, taken))
    return Computed(usable, new, lambda: _columns(evaluator, steps, len(task.frame)), history, events)


def _parse(evaluator: Evaluator, task: Task) -> tuple[Evaluator, dict[Key, list[_Step]]]:
    table = evaluator.table
    places = timed_rows(task, table.timestamp_column)
    rows = task.frame.rows(places, None if table.needs_frame else [*table.columns, table.timestamp_column])
    while True:
        steps: dict[Key, list[_Step]] = {}
        try:
            for place, row in zip(places.tolist(), rows, strict=True):
                key, event = evaluator.event(row)
                if key is not None:
                    steps.setdefault(key, []).append(_Step(place, key, event))
            return evaluator, steps
        except WiderType:  # the rows so far were read with narrower types
            evaluator = evaluator.wide_enough_for(row)


def _call_functions(
    evaluator: HistoryEvaluator, waiting: list[tuple[Timeline, int, _Step]], task: Task
) -> None:
    """Add the features of users' functions. This is the slow part, so it is what checkpoints keep."""

    def remaining(done: int) -> Iterator[Answer]:
        assert evaluator.functions
        for timeline, own in groupby(waiting[done:], lambda each: each[0]):
            values_at = evaluator.functions.over(timeline)
            yield from (values_at(arrived, step.moment) for _, arrived, step in own)

    row = evaluator.items.places[WHOLE_ROW]
    timelines = dict.fromkeys(timeline for timeline, _, _ in waiting)
    data = [
        [step.row for _, _, step in waiting],
        *([event[row] for event in each.events] for each in timelines),
    ]
    for (_, _, step), values in zip(
        waiting, task.checkpoints.resume(evaluator.table, data, remaining), strict=True
    ):
        step.answer = evaluator.finish(step.answer | values, step.moment)
        task.advance(1)


def _columns(evaluator: Evaluator, steps: list[_Step], length: int) -> dict[str, Column]:
    answers: list[Answer] = [{}] * length
    for step in steps:
        answers[step.row] = step.answer
    columns: dict[str, Column] = {}
    for name, known in evaluator.result_types.items():
        values = [answer.get(name) for answer in answers]
        kind = common_type(values) if known == UNKNOWN else known
        values = values if kind == known else list(map(converter(kind), values))
        columns[name] = values if kind == OTHER else to_array(values, kind)
    return columns
