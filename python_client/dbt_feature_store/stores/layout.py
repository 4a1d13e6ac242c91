"""The columns of a stream's records."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from ..values import BOOLEAN, INTEGER, TEXT, TIMESTAMP, UNKNOWN, ColumnType, Kind
from ..values.arrays import map_distinct
from .codec import common_type, decode, encode

# (whether it began its key's state, the time answered for, the event's time, *inputs, *features)
Record = tuple[Any, ...]
# (whether it began its key's state, its time, its columns)
StoredEvent = tuple[bool, int, dict[str, Any]]

FIRST_INPUT = 3
NUMBER = "__f__number"
_FIRST = "__f__first"
_EVENT_TIME = "__f__event_time"
_METADATA = b"dbt_feature_store"


@dataclass(frozen=True)
class Layout:
    entity: str
    keys: tuple[str, ...]
    timestamp_column: str
    inputs: Mapping[str, ColumnType]  # the event's own columns, keys first
    features: Mapping[str, ColumnType]  # UNKNOWN where only the values can tell

    def same_columns(self, other: Layout) -> bool:
        """Whether records of one are records of the other, but for types that have widened."""
        return self._names == other._names and self.entity == other.entity

    @property
    def width(self) -> int:
        return FIRST_INPUT + len(self.inputs) + len(self.features)

    def input_column(self, name: str) -> str:
        return name if name in self.keys else f"__f__in_{name}"

    def feature_column(self, name: str) -> str:
        taken = {column.lower() for column in (*self.keys, self.timestamp_column)}
        return f"{self.entity}:{name}" if name.lower() in taken else name

    @property
    def _names(self) -> list[str]:
        """In the order of a record's fields."""
        inputs, features = map(self.input_column, self.inputs), map(self.feature_column, self.features)
        return [_FIRST, self.timestamp_column, _EVENT_TIME, *inputs, *features]

    def encode(self, fields: list[Any], before: Layout | None = None) -> pa.Table:
        """Records, laid end to end, as a table. Unknown types stay as `before` where they can."""
        first, times, event_times, *columns = (fields[field :: self.width] for field in range(self.width))
        earlier = before.features if before else {}
        features = {
            name: common_type(values, earlier.get(name, UNKNOWN)) if known == UNKNOWN else known
            for (name, known), values in zip(self.features.items(), columns[len(self.inputs) :], strict=True)
        }
        arrays = list(map(encode, columns, [*self.inputs.values(), *features.values()], strict=False))
        leading = [encode(first, BOOLEAN), encode(times, INTEGER), encode(event_times, INTEGER)]
        return replace(self, features=features).table(leading + arrays)

    def table(self, fields: Sequence[pa.Array]) -> pa.Table:
        """Whole columns, in the order of a record, as a table that carries its layout."""
        first, times, event_times, *values = fields
        types = [*self.inputs.values(), *self.features.values()]
        arrays = [first, times.view(TIMESTAMP.arrow), event_times.view(TIMESTAMP.arrow)]
        columns = dict(
            zip(self._names, arrays + list(map(_stored, values, types, strict=False)), strict=True)
        )
        columns |= {key: self.stored_keys(key, columns[key]) for key in self.keys}
        public = [*self.keys, self.timestamp_column, *map(self.feature_column, self.features)]
        order = dict.fromkeys(public + self._names)
        return pa.table({name: columns[name] for name in order}, metadata={_METADATA: self.to_json()})

    def stored_keys(self, name: str, encoded: pa.Array) -> pa.Array:
        """Decimals are stored as text, in which 1.5 and 1.50 must still be one key."""
        is_decimal = self.inputs[name].kind is Kind.DECIMAL
        return map_distinct(encoded, _shortest_decimal, TEXT, TEXT) if is_decimal else encoded

    def events(self, table: pa.Table | pa.RecordBatch) -> Iterator[StoredEvent]:
        columns = [decode(table[self.input_column(name)], kind) for name, kind in self.inputs.items()]
        times = table[_EVENT_TIME].cast(pa.int64()).to_pylist()
        for first, time, *values in zip(table[_FIRST].to_pylist(), times, *columns, strict=True):
            yield first, time, dict(zip(self.inputs, values, strict=True))

    @property
    def event_columns(self) -> list[str]:
        return [NUMBER, _FIRST, _EVENT_TIME, *map(self.input_column, self.inputs)]

    def to_json(self) -> str:
        return json.dumps(vars(self), default=str)

    @staticmethod
    def from_json(text: str | bytes) -> Layout:
        fields = json.loads(text)
        for part in ("inputs", "features"):
            fields[part] = {name: ColumnType.parse(kind) for name, kind in fields[part].items()}
        return Layout(**fields | {"keys": tuple(fields["keys"])})

    @staticmethod
    def of(schema: pa.Schema) -> Layout:
        return Layout.from_json(schema.metadata[_METADATA])


def record_of(
    is_first: bool, moment: int, time: int, inputs: tuple[Any, ...], features: Mapping[str, Any]
) -> Record:
    return (is_first, moment, time, *inputs, *features.values())


def numbered(table: pa.Table, start: int) -> pa.Table:
    return table.append_column(NUMBER, pa.array(np.arange(start, start + len(table))))


def _shortest_decimal(text: str) -> str:
    whole, _, fraction = format(Decimal(text) or Decimal(0), "f").partition(".")
    return f"{whole}.{fraction.rstrip('0')}".removesuffix(".")


def _stored(array: pa.Array, column_type: ColumnType) -> pa.Array:
    is_text = column_type.kind is Kind.DECIMAL or pa.types.is_large_string(array.type)
    return array.cast(pa.string()) if is_text else array
