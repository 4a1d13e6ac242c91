"""The evaluator of a history table: each feature is an aggregation of the events in a window."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

from ..expressions import Bound, Expression
from ..features import LIFETIME, Aggregate, Aggregation, HistoryTable, Reads, Window
from ..features.summaries import Bag
from ..values import BOOLEAN, FLOAT, INTEGER, OTHER, UNKNOWN, ColumnType, Kind
from .evaluator import Answer, Evaluator, Parts, answered, finisher, unlimited
from .items import Items, check_type
from .parsing import Key, Reader, Row
from .segments import WHOLE_ROW
from .timeline import Event, Older, Timeline
from .views import SHORT, View

# pandas is slow to import.
lazy from .functions import Functions, whole_row
lazy from .row_frames import row_filter


class HistoryEvaluator(Evaluator):
    table: HistoryTable

    def __init__(self, table: HistoryTable, types: Mapping[str, ColumnType]) -> None:
        super().__init__(table, types)
        self.inputs: dict[str, Bound] = {}
        self.needs_pandas = table.needs_frame
        readers = {
            id: reader for feature in table.aggregates for id, reader in self._readers(feature).items()
        }
        self.use_inputs(readers.values())
        self.input_types = {id: unlimited(bound.type) for id, bound in self.inputs.items()}
        self.input_types |= {WHOLE_ROW: OTHER} if table.needs_frame else {}

        self.items = Items(table, self.input_types)
        self.aggregations: dict[str, Aggregation] = {}
        self.lifetimes: dict[str, Aggregate] = {}  # by state id, a feature that has that summary
        self._views: dict[Window, View] = {}
        for feature in table.aggregates:
            if feature.aggregation:
                self._add(feature, feature.aggregation)
        self.part_columns = [self.columns_of_parts(feature) for feature in self.lifetimes.values()]
        self.functions = Functions(self) if table.needs_frame else None

        self._empty: Answer = dict.fromkeys(feature.name for feature in table.aggregates)
        self._empty |= {name: aggregation.empty for name, aggregation in self.aggregations.items()}
        self.finishers = {name: step for name in self._empty if (step := self._finisher(name))}
        self.feature_types = {name: answered(each.result_type) for name, each in self.aggregations.items()}
        self.derived: dict[str, Bound] = {}
        for derived in table.derived:
            doubles = {name: FLOAT if kind == INTEGER else kind for name, kind in self.feature_types.items()}
            self.derived[derived.name] = self.bind(derived.expression, doubles)
            self.feature_types[derived.name] = answered(self.derived[derived.name].type)
        self.result_types = {name: self.feature_types.get(of, UNKNOWN) for name, of in table.outputs.items()}
        self._is_renamed = list(table.outputs.items()) != [(n, n) for n in (*self._empty, *self.derived)]

    def _readers(self, feature: Aggregate) -> dict[str, tuple[str, Reader]]:
        """pandas takes more types than a traced filter does, and gets the others row by row."""
        try:
            bound = {id: self.bind(expression, self.types) for id, expression in feature.inputs.items()}
            readers = {id: each.of_row for id, each in bound.items()}
        except ValueError:
            if not (feature.where and feature.where_function):
                raise
            self.needs_pandas = True
            is_match = row_filter(feature.where_function, {c: self.types[c] for c in feature.where.columns})
            stand_in = replace(
                feature, where=replace(Expression.column("__f__match"), text=feature.where.text)
            )
            types = self.types | {"__f__match": BOOLEAN}
            bound = {id: self.bind(expression, types) for id, expression in stand_in.inputs.items()}
            readers = {id: partial(_if_matching, is_match, each.of_row) for id, each in bound.items()}
        self.inputs |= bound
        return {id: (expression.text, readers[id]) for id, expression in feature.inputs.items()}

    def _add(self, feature: Aggregate, kind: type[Aggregation]) -> None:
        item_type = self.input_types[feature.value_id] if feature.value_id else INTEGER
        check_type(self.table, feature, kind, item_type)
        aggregation = self.aggregations[feature.name] = kind(item_type)
        field = self.items.field(feature, kind.reads)
        if not feature.needs_frame:
            # A build keeps a summary for each lifetime aggregation. The others share where they can.
            summary_id = feature.state_id if feature.window.is_lifetime else (kind.summary, field)
            self._views.setdefault(feature.window, View(feature.window)).add(
                feature.name, aggregation, field, summary_id
            )
            if feature.window.is_lifetime:
                self.lifetimes.setdefault(feature.state_id, feature)

    def columns_of_parts(self, feature: Aggregate) -> list[tuple[str, ColumnType]]:
        aggregation = self.aggregations[feature.name]
        types = aggregation.summary.part_types(aggregation.item_type)
        if aggregation.reads is Reads.ROW:
            types = [INTEGER, self.id_type, *types]
        return [(f"__f__state_{feature.state_id}_{part}", kind) for part, kind in enumerate(types)]

    def _finisher(self, name: str) -> Callable[[Any, int], Any] | None:
        aggregation = self.aggregations.get(name)
        if aggregation and aggregation.at:
            return aggregation.at
        finish = finisher(aggregation.result_type) if aggregation else deepcopy
        return (lambda value, moment: finish(value)) if finish else None

    def event(self, row: Row) -> tuple[Key, Event]:
        key, fields, columns = self.parser.parse(row)
        if key is None:
            return None, tuple(fields)
        if self.functions:
            fields.append(whole_row(row, columns))
        return key, self.items.complete(fields)

    def events(self, columns: Sequence[Iterable[Any]]) -> list[Event]:
        return self.items.complete_all(columns)

    def read(self, timeline: Timeline | None, moment: int, is_lookup: bool = False) -> Answer:
        answer = self.aggregate(timeline, moment, is_lookup)
        if self.functions:
            answer |= self.functions.at(timeline or Timeline.empty(), moment)
        return self.finish(answer, moment)

    def aggregate(self, timeline: Timeline | None, moment: int, is_lookup: bool = False) -> Answer:
        """What each built-in aggregation gives for its window."""
        answer = self._empty.copy()
        if timeline is None:
            return answer
        if is_lookup:
            spans = [timeline.span(window, moment) for window in self._views]
            if not timeline.last_lookup or timeline.last_lookup[0] != spans:
                timeline.last_lookup = (spans, self.aggregate(timeline, moment))
            return timeline.last_lookup[1].copy()
        try:
            for view in self._views.values():
                view.read(timeline, moment, answer)
        except BaseException:
            timeline.cursors = None  # one may be half moved
            raise
        if timeline.cursors is None and len(timeline.times) > SHORT:
            timeline.cursors = {}
        return answer

    def finish(self, answer: Answer, moment: int) -> Answer:
        for name, finish in self.finishers.items():
            if answer[name] is not None:
                answer[name] = finish(answer[name], moment)
        if self.derived:
            self.derive(answer)
        return {name: answer[of] for name, of in self.table.outputs.items()} if self._is_renamed else answer

    def derive(self, answer: Answer) -> None:
        """An expression that fails is null, as are those that read it: the warehouse gives no row at all."""
        failed = set[str]()
        for derived in self.table.derived:
            bound, read, value = self.derived[derived.name], derived.expression.columns, None
            try:
                if not failed.isdisjoint(read):
                    raise ValueError
                value = bound.of_row(
                    {n: float(answer[n]) if type(answer[n]) is int else answer[n] for n in read}
                )
            except ValueError:
                failed.add(derived.name)
            answer[derived.name] = (
                float(value) if value is not None and bound.type.kind is Kind.DECIMAL else value
            )

    def trim(self, timeline: Timeline, before: int) -> None:
        older, effort = timeline.older, 0
        if count := bisect_left(timeline.times, before):
            view = self._views.get(LIFETIME)
            parts = view.parts(timeline.events[:count], older.parts if older else ()) if view else []
            older = Older.of(timeline.times[:count], older, parts)
            effort = sum(len(own[0]) for own in parts if own and type(own[0]) is list)
        timeline.trim(count, older, effort)

    def has_lists(self, summary: int) -> bool:
        return issubclass(self.aggregations[list(self.lifetimes.values())[summary].name].summary, Bag)

    def parts_to_store(self, older: Older) -> Sequence[Parts | None]:
        return list(map(self.items.parts_to_store, self.lifetimes.values(), older.parts, strict=True))

    def parts_from_store(self, parts: list[Parts | None]) -> Sequence[Parts | None]:
        return list(map(self.items.parts_from_store, self.lifetimes.values(), parts, strict=True))


def _if_matching(is_match: Reader, read: Reader, columns: Row) -> Any:
    return read({**columns, "__f__match": is_match(columns)})
