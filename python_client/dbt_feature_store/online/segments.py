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
from ..offline.codec import decode, decoder, encode
from ..values import INTEGER, ColumnType, Kind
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
        self._readers: dict[tuple[str, Kind], Callable[[int], Any]] = {}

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
        def cell(name: str, column_type: ColumnType = INTEGER) -> Any:
            return (self._readers.get((name, column_type.kind)) or self._reader(name, column_type))(row)

        older, columns = None, [cell(*column) or repeat(None) for column in event_columns(evaluator)]
        if (until := cell(OLDER_UNTIL)) is not None:
            summaries = [[cell(*column) for column in columns] for columns in evaluator.part_columns]
            parts = evaluator.parts_from_store(
                [own if own[0] not in (None, []) else None for own in summaries]
            )
            older = Older(cell(ROWS) - len(columns[0]), cell(OLDEST), until, parts)  # type: ignore[arg-type]
        return Timeline(columns[0], evaluator.events(columns), older, cell(NEWEST))  # type: ignore[arg-type]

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
        column = self.table[name] if name in self.table.column_names else pa.nulls(len(self.table))
        is_list = _is_list(column.type)
        read = decoder(column.type.value_type if is_list else column.type, column_type)

        def read_list(row: int) -> Any:
            values = column[row].values
            return None if values is None else read(values)

        reader = read_list if is_list else lambda row: read(column.slice(row, 1))[0]
        self._readers[name, column_type.kind] = reader
        return reader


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
