"""What a store holds that is not yet in its files."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..values import TIMESTAMP
from .codec import SCALARS, pack, unpack
from .events import BUILD, PRIVATE, RECEIVED, TIME, columns_of
from .history import Layout

# An event: its row, the name of its timestamp column and its time, and the answer that each table gave it:
# the moment answered for, the key's parts and the features.
type Entry = tuple[Mapping[Any, Any], str, int, dict[Layout, tuple[Any, ...]]]
# Its shape's number, its place among those pending, its time, when it was received, the row, the answers.
type Record = Sequence[Any]
_FIRST_VALUE = 4


class State(NamedTuple):
    """Something worked out from a stream's events before number `end`."""

    end: int
    tables: dict[str, pa.Table]


class Shape(NamedTuple):
    """What the fields of a record are. The log says that once, and not with each event."""

    stream: str
    build: int | None
    columns: tuple[Any, ...]
    timestamp_column: str
    layouts: tuple[Layout, ...]

    def described(self) -> dict[str, Any]:
        layouts = [layout.to_json() for layout in self.layouts]
        return self._asdict() | {"columns": list(map(str, self.columns)), "layouts": layouts}

    @staticmethod
    def from_description(fields: dict[str, Any]) -> Shape:
        shape = Shape(**fields)
        return shape._replace(layouts=tuple(map(Layout.from_json, fields["layouts"])))


class Pending:
    def __init__(self) -> None:
        self.tables: dict[str, list[pa.Table]] = {}  # by stream; they come before the records
        self.states: dict[str, State | None] = {}  # None deletes one
        self.shapes: list[Shape] = []
        self.count = 0
        self._fields: list[list[Any]] = []  # by shape, its records end to end: so a column is a slice
        self._numbers: dict[tuple[Any, ...], tuple[int, int]] = {}  # a shape's, and its timestamp's place

    def records(
        self, stream: str, build: int | None, received: int, entries: Sequence[Entry]
    ) -> tuple[list[Shape], list[Record]]:
        """The entries as records, and the shapes that they need and that have not been added."""
        shapes: list[Shape] = []
        records: list[Record] = []
        for row, timestamp_column, time, answers in entries:
            shape = (stream, build, tuple(row), timestamp_column, tuple(answers))
            if not (known := self._numbers.get(shape)):
                place = _FIRST_VALUE + shape[2].index(timestamp_column)
                known = self._numbers[shape] = (len(self.shapes) + len(shapes), place)
                shapes.append(Shape(*shape))
            record = [known[0], self.count + len(records), time, received, *row.values()]
            if type(stamp := record[known[1]]) is datetime and stamp.tzinfo is None:
                record[known[1]] = None  # its time says the same, and is far quicker to write
            for answer in answers.values():
                record += answer
            # The caller may change a list or a dict later.
            records.append(record if SCALARS.issuperset(map(type, record)) else unpack(pack(record)))
        return shapes, records

    def add(self, shapes: Sequence[Shape], records: Sequence[Record]) -> None:
        for shape in shapes:
            self.shapes.append(shape)
            self._fields.append([])
        for record in records:
            self._fields[record[0]] += record
        self.count += len(records)

    def take_back(self, count: int, shape_count: int) -> None:
        """Keep only so many records and shapes."""
        del self.shapes[shape_count:], self._fields[shape_count:]
        for number in range(len(self._fields)):
            width = self._width(number)
            del self._fields[number][sum(place < count for place in self._fields[number][1::width]) * width :]
        self.count, self._numbers = count, {}

    def length(self, stream: str) -> int:
        """How many events the stream has here."""
        own = (number for number, shape in enumerate(self.shapes) if shape.stream == stream)
        records = sum(len(self._fields[number]) // self._width(number) for number in own)
        return records + sum(map(len, self.tables.get(stream, ())))

    @property
    def layouts(self) -> dict[str, Layout]:
        """The newest of each history stream."""
        tables = {name: own[-1] for name, own in self.tables.items() if name.startswith("history/")}
        logged = {layout.stream: layout for shape in self.shapes for layout in shape.layouts}
        return {name: Layout.of(table.schema) for name, table in tables.items()} | logged

    def events(self, stream: str) -> list[pa.Table]:
        parts, places = [], []
        for number, shape in enumerate(self.shapes):
            if shape.stream == stream and self._fields[number]:
                _, place, times, received, *values = self._columns(
                    number, 0, _FIRST_VALUE + len(shape.columns)
                )
                named = zip(map(str, shape.columns), values, strict=True)
                part = {name: column for name, column in named if not name.startswith(PRIVATE)}
                part[shape.timestamp_column] = _stamps(part[shape.timestamp_column], times)
                parts.append(part | {TIME: times, RECEIVED: received, BUILD: [shape.build] * len(times)})
                places += place
        logged = [_in_order(pa.table(columns_of(parts)), places)] if parts else []
        return self.tables.get(stream, []) + logged

    def history(self, stream: str, before: Layout | None, key: object = None) -> list[pa.Table]:
        """With a `key`, rows whose first key column differs may be left out."""
        alike: dict[object, list[Any]] = {}
        for layout, columns in self._answers(stream):
            if key is not None:
                is_own = [part == key for part in columns[2]]
                columns = [list(compress(column, is_own)) for column in columns]
            # Types only widen while the columns stay the same, so the newest layout holds the earlier values.
            group = alike.setdefault((layout.entity, layout.keys, *layout.features), [layout, None])
            group[:] = (
                layout,
                [a + b for a, b in zip(group[1], columns, strict=True)] if group[1] else columns,
            )
        logged = [
            _in_order(layout.table(columns, before), places)
            for layout, (places, *columns) in alike.values()
            if places
        ]
        return self.tables.get(stream, []) + logged

    def _answers(self, stream: str) -> Iterator[tuple[Layout, list[list[Any]]]]:
        """For each shape that has them: the places of its records, and the columns of their answers."""
        for number, shape in enumerate(self.shapes):
            start = _FIRST_VALUE + len(shape.columns)
            for layout in shape.layouts:
                end = start + _answer_width(layout)
                if layout.stream == stream:
                    yield layout, self._columns(number, 1, 2) + self._columns(number, start, end)
                start = end

    def _columns(self, shape: int, start: int, end: int) -> list[list[Any]]:
        width = self._width(shape)
        return [self._fields[shape][field::width] for field in range(start, end)]

    def _width(self, number: int) -> int:
        shape = self.shapes[number]
        return _FIRST_VALUE + len(shape.columns) + sum(map(_answer_width, shape.layouts))


def _answer_width(layout: Layout) -> int:
    return 1 + len(layout.keys) + len(layout.features)


def _in_order(table: pa.Table, places: list[int]) -> pa.Table:
    return table if places == sorted(places) else table.take(np.argsort(places))


def _stamps(given: list[Any], times: list[int]) -> list[Any]:
    naive = pa.array(times, TIMESTAMP.arrow).to_numpy().tolist()
    return [stamp or time for stamp, time in zip(given, naive, strict=True)]
