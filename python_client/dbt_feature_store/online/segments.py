"""Timelines at rest: Arrow columns with a row per key. Builds, frames and snapshots all give these.

The columns are those of docs/latest-models.md, except that each list has its nulls in place. A key's timeline
becomes Python objects on its first use, so loading costs little.
"""

from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from itertools import chain, repeat
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..features import NEVER
from ..offline.codec import decode, decoder, encode, is_canonical
from ..values import INTEGER, ColumnType
from .evaluator import Evaluator
from .parsing import Key
from .timeline import Older, Timeline

NEWEST = "__f__newest"
ROWS = "__f__rows"
OLDEST = "__f__oldest"
OLDER_UNTIL = "__f__older_until"
TIMES = "__f__times"
IDS = "__f__ids"
WHOLE_ROW = "row"  # the id of the input that holds all of a row, for users' functions


def input_column(id: str) -> str:
    return f"__f__in_{id}"


def event_columns(evaluator: Evaluator) -> list[tuple[str, ColumnType]]:
    """The lists that hold an event's time, id and inputs. Without ids, that list is absent."""
    inputs = [(input_column(id), kind) for id, kind in evaluator.input_types.items()]
    return [(TIMES, INTEGER), (IDS, evaluator.id_type), *inputs]


class Segment:
    def __init__(self, table: pa.Table) -> None:
        self.table = table
        self._rows: dict[Key, int] | None = None
        self._read_by: Evaluator | None = None

    @staticmethod
    def of(timelines: Mapping[Key, Timeline], evaluator: Evaluator) -> Segment:
        names, own = evaluator.table.keys, list(timelines.values())
        keys = zip(*timelines, strict=True) if len(names) > 1 else [list(timelines)]
        columns = {name: encode(key, evaluator.types[name]) for name, key in zip(names, keys, strict=True)}
        numbers: dict[str, list[Any]] = {
            NEWEST: [each.newest for each in own],
            ROWS: [len(each.times) + (each.older.rows if each.older else 0) for each in own],
            OLDEST: [min(each.older.oldest, each.times[0]) if each.older else each.times[0] for each in own],
            OLDER_UNTIL: [each.older and each.older.newest for each in own],
        }
        columns |= {name: encode(values, INTEGER) for name, values in numbers.items()}
        events, bounds = [*each.events for each in own], _offsets(len(each.events) for each in own)
        for field, (name, kind) in enumerate(event_columns(evaluator)):
            if name != IDS or evaluator.table.event_id_column:
                values = encode(list(map(itemgetter(field), events)), kind)
                columns[name] = pa.LargeListArray.from_arrays(bounds, values)
        stored = [each.older and evaluator.parts_to_store(each.older) for each in own]
        for summary, part_columns in enumerate(evaluator.part_columns):
            for place, (name, kind) in enumerate(part_columns):
                parts = [part[place] if older and (part := older[summary]) else None for older in stored]
                columns[name] = _lists(parts, kind) if evaluator.has_lists(summary) else encode(parts, kind)
        return Segment(pa.table(columns))

    def timeline(self, row: int, evaluator: Evaluator) -> Timeline:
        if self._read_by is not evaluator:
            self._lists = [self._reader(*column) for column in event_columns(evaluator)]
            self._parts = [[self._reader(*column) for column in own] for own in evaluator.part_columns]
            self._numbers = [self._reader(name, INTEGER) for name in (NEWEST, ROWS, OLDEST, OLDER_UNTIL)]
            self._read_by = evaluator
        older, columns = None, [read(row) or repeat(None) for read in self._lists]
        newest, rows, oldest, until = (read(row) for read in self._numbers)
        if until is not None:
            summaries = [[read(row) for read in own] for own in self._parts]
            parts = [own if own[0] not in (None, []) else None for own in summaries]
            older = Older(rows - len(columns[0]), oldest, until, evaluator.parts_from_store(parts))  # type: ignore[arg-type]
        return Timeline(columns[0], evaluator.events(columns), older, newest)  # type: ignore[arg-type]

    @property
    def newest(self) -> int:
        return int(pc.max(self.table[NEWEST]).as_py()) if len(self.table) else NEVER

    @property
    def size(self) -> int:
        """Keys and listed values: about how many events it would take to make it again."""
        lengths = (pc.list_value_length(column) for column in self.table.columns if _is_list(column.type))
        return len(self.table) + max((pc.sum(length).as_py() or 0 for length in lengths), default=0)

    def rows(self, evaluator: Evaluator) -> dict[Key, int]:
        if self._rows is None:
            parts = [decode(self.table[name], evaluator.types[name]) for name in evaluator.table.keys]
            keys = parts[0] if len(parts) == 1 else zip(*parts, strict=True)
            self._rows = dict(zip(keys, range(len(self.table)), strict=True))
        return self._rows

    def without(self, keys: Container[Key], evaluator: Evaluator) -> Segment:
        rows = self.rows(evaluator)
        kept = [row for key, row in rows.items() if key not in keys]
        return self if len(kept) == len(rows) else Segment(self.table.take(pa.array(kept, pa.int64())))

    def _reader(self, name: str, column_type: ColumnType) -> Callable[[int], Any]:
        if name not in self.table.column_names:
            return lambda row: None
        column = self.table[name]
        column = column.chunk(0) if column.num_chunks == 1 else column
        if not _is_list(column.type):
            if is_canonical(column.type, column_type):
                return lambda row: column[row].as_py()
            return lambda row: decode(column.slice(row, 1), column_type)[0]
        read = decoder(column.type.value_type, column_type)
        return lambda row: None if (values := column[row].values) is None else read(values)


def merged(segments: Iterable[Segment]) -> list[Segment]:
    """Segments with no key in common, as one for each schema."""
    alike: dict[object, list[Segment]] = {}
    for segment in segments:
        alike.setdefault(tuple(segment.table.schema), []).append(segment)
    return [
        Segment(pa.concat_tables([s.table for s in own])) if own[1:] else own[0] for own in alike.values()
    ]


def _lists(values: Sequence[Collection[object] | None], column_type: ColumnType) -> pa.Array:
    lists = [own or () for own in values]
    return pa.LargeListArray.from_arrays(
        _offsets(map(len, lists)), encode([*own for own in lists], column_type)
    )


def _offsets(lengths: Iterable[int]) -> pa.Array:
    return pa.array(np.fromiter(chain([0], lengths), np.int64).cumsum())


def _is_list(arrow_type: pa.DataType) -> bool:
    return bool(pa.types.is_list(arrow_type) or pa.types.is_large_list(arrow_type))
