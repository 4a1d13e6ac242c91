"""The evaluator of a plain table: a key's value is its newest visible row."""

from bisect import bisect_right
from collections.abc import Mapping
from functools import partial
from time import time_ns
from typing import Any

from ..features import NEVER, PlainTable
from ..values import INTEGER, ColumnType, to_micros
from .evaluator import FIRST_INPUT, Answer, Evaluator, answered, finisher, sortable, unlimited
from .parsing import Key, Reader, Row
from .timeline import Event, Older, Timeline

_TIMES = ("created", "valid_to")  # inputs that are kept as microseconds


class PlainEvaluator(Evaluator):
    table: PlainTable

    def __init__(self, table: PlainTable, types: Mapping[str, ColumnType]) -> None:
        super().__init__(table, types)
        bound = {id: self.bind(expression, self.types) for id, expression in table.inputs.items()}
        self.use_inputs(
            (table.inputs[id].text, partial(_micros, each.of_row) if id in _TIMES else each.of_row)
            for id, each in bound.items()
        )
        self.input_types = {
            id: INTEGER if id in _TIMES else unlimited(each.type) for id, each in bound.items()
        }
        places = {id: place for place, id in enumerate(bound, FIRST_INPUT)}
        self._created, self._valid_to = map(places.get, _TIMES)
        values = range(FIRST_INPUT, FIRST_INPUT + len(table.values))
        self._ranked_by = [place for place in (self._created, 1, self._valid_to, *values) if place]
        ids = {name: str(table.values.index(column)) for name, column in table.outputs.items()}
        self._outputs = [(name, places[id], finisher(self.input_types[id])) for name, id in ids.items()]
        self.result_types = {name: answered(self.input_types[id]) for name, id in ids.items()}

    def event(self, row: Row) -> tuple[Key, Event]:
        key, fields, _ = self.parser.parse(row)
        return key, tuple(fields)

    def moment_of(self, event: Event) -> int:
        created = self._creation(event)
        return created if event[0] < created <= time_ns() // 1000 else event[0]

    def read(self, timeline: Timeline | None, moment: int, is_lookup: bool = False) -> Answer:
        row, ttl = timeline and self._newest_visible(timeline, moment), self.table.ttl
        valid_to = row[self._valid_to] if row and self._valid_to else None
        if not row or (ttl and moment - row[0] > ttl) or (valid_to is not None and valid_to <= moment):
            return dict.fromkeys(self.table.outputs)
        return {
            name: finish(row[place]) if finish and row[place] is not None else row[place]
            for name, place, finish in self._outputs
        }

    def trim(self, timeline: Timeline, before: int) -> None:
        """Rows that the one visible by then outranks can never be the answer again."""
        older = timeline.older
        if best := self._newest_visible(timeline, before - 1):
            beaten = [row for row in timeline.events if row[0] <= best[0] and row is not best]
            if beaten := [row for row in beaten if row[0] < best[0] or self._rank(row) <= self._rank(best)]:
                older, gone = Older.of([row[0] for row in beaten], older), set(map(id, beaten))
                timeline.keep(lambda row: id(row) not in gone)
        timeline.trim(0, older, 0)

    def _newest_visible(self, timeline: Timeline, moment: int) -> Event | None:
        best = None
        for place in reversed(range(bisect_right(timeline.times, moment))):
            row = timeline.events[place]
            if best and row[0] < best[0]:
                break
            if self._creation(row) <= moment and (not best or self._rank(row) > self._rank(best)):
                best = row
        return best

    def _creation(self, row: Event) -> int:
        created: int | None = row[self._created] if self._created else None
        return NEVER if created is None else created

    def _rank(self, row: Event) -> list[tuple[Any, ...]]:
        """Among rows with one timestamp."""
        return [sortable(row[place]) for place in self._ranked_by]


def _micros(read: Reader, columns: Row) -> int | None:
    return None if (time := read(columns)) is None else to_micros(time)
