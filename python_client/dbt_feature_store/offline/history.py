"""History: the answer that each event got, in Parquet that anyone can read."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from functools import reduce
from operator import and_
from pathlib import Path
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..values import INTEGER, TEXT, TIMESTAMP, UNKNOWN, ColumnType, Kind, map_distinct
from .codec import common_type, decode, encode

NUMBER = "__f__number"
_METADATA = b"dbt_feature_store"
_ROW_GROUP = 1 << 15

type Values = list[Any] | pa.Array


class FeatureRecord(NamedTuple):
    """The value that a feature had when the engine answered for `timestamp`, which is naive UTC.

    The `entity_key` of a composite key is a tuple.
    """

    timestamp: datetime
    value: Any
    feature_name: str
    entity_name: str
    entity_key: Any


@dataclass(frozen=True, eq=False)
class Layout:
    """What a table's history holds."""

    entity: str
    keys: tuple[str, ...]
    timestamp_column: str
    inputs: dict[str, ColumnType]  # the types of the columns that its features read, keys first
    features: dict[str, ColumnType]  # UNKNOWN where only the values can tell
    stream: str = ""
    definitions: dict[str, str] = field(default_factory=dict)  # a hash of each feature's, where known

    def has(self, name: str, definition: str) -> bool:
        return name in self.features and self.definitions.get(name, definition) == definition

    def feature_column(self, name: str) -> str:
        taken = {column.lower() for column in (*self.keys, self.timestamp_column)}
        return f"{self.entity}:{name}" if name.lower() in taken else name

    def table(self, columns: Sequence[Values], before: Layout | None = None) -> pa.Table:
        """The moments, each key and each feature, as a table. Unknown types stay as `before` if they can."""
        moments, keys, features = columns[0], columns[1 : 1 + len(self.keys)], columns[1 + len(self.keys) :]
        types, earlier = dict(self.features), before.features if before else {}
        arrays = {name: self._stored_keys(name, key) for name, key in zip(self.keys, keys, strict=True)}
        arrays[self.timestamp_column] = _stored(moments, INTEGER).view(TIMESTAMP.arrow)
        for name, values in zip(types, features, strict=True):
            if types[name] == UNKNOWN and isinstance(values, list):
                types[name] = common_type(values, earlier.get(name, UNKNOWN))
            arrays[self.feature_column(name)] = _stored(values, types[name])
        return pa.table(arrays, metadata={_METADATA: replace(self, features=types).to_json()})

    def records(
        self, source: pa.Table | list[Path], names: Sequence[str], key: Sequence[object]
    ) -> list[FeatureRecord]:
        """The named features of one key, in the order written."""
        parts = zip(self.keys, key, strict=True)
        is_own = reduce(and_, (pc.field(name) == self._stored_keys(name, [part])[0] for name, part in parts))
        if isinstance(source, list):
            read = [self.timestamp_column, *map(self.feature_column, names)]
            table = pq.read_table(source, columns=read, filters=is_own, partitioning=None)
        else:
            table = source.filter(is_own)
        columns = {name: decode(table[self.feature_column(name)], self.features[name]) for name in names}
        whose = (self.entity, tuple(key) if len(key) > 1 else key[0])
        return [
            FeatureRecord(time, columns[name][row], name, *whose)
            for row, time in enumerate(table[self.timestamp_column].to_pylist())
            for name in names
        ]

    def _stored_keys(self, name: str, values: Values) -> pa.Array:
        """Decimals are stored as text, in which 1.5 and 1.50 must still be one key."""
        stored = _stored(values, self.inputs[name])
        if self.inputs[name].kind is Kind.DECIMAL:
            return _stored(map_distinct(stored, _shortest_decimal, TEXT, TEXT), TEXT)
        return stored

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


def by_key(table: pa.Table) -> pa.Table:
    """Sorted, stably, so that a reader of one key skips most row groups."""
    return table.sort_by([(key, "ascending") for key in Layout.of(table.schema).keys])


def write_history(table: pa.Table, file: IO[bytes]) -> None:
    layout = Layout.of(table.schema)
    pq.write_table(
        table,
        file,
        row_group_size=_ROW_GROUP,
        use_dictionary=[each.name for each in table.schema if each.type == pa.large_string()],
        write_statistics=[*layout.keys, layout.timestamp_column, NUMBER],
    )


def _stored(values: Values, column_type: ColumnType) -> pa.Array:
    if isinstance(values, list):
        return encode(values, column_type)
    is_text = column_type.kind is Kind.DECIMAL or values.type == pa.string()
    return values.cast(pa.large_string()) if is_text else values


def _shortest_decimal(text: str) -> str:
    whole, _, fraction = format(Decimal(text) or Decimal(0), "f").partition(".")
    return f"{whole}.{fraction.rstrip('0')}".removesuffix(".")
