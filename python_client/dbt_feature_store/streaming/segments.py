"""Keys' states as Arrow columns, a row per key. A dbt build, a DataFrame and a snapshot all arrive so.

The columns are those of docs/latest-models.md. A key's state becomes Python objects on its first use.
"""

from collections.abc import Callable, Collection, Container, Iterable, Sequence
from functools import partial
from itertools import chain, repeat
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..stores.codec import decode, decoder, encode
from ..values import ColumnType, Kind
from .parsing import Key
from .program import NEVER, Cells, Program

NEWEST = "__f__newest"
MOMENT = "__f__moment"
TIMES = "__f__times"
IDS = "__f__ids"
CREATED = "__f__created"
KNOWN_IDS = "__f__known_ids"
KNOWN_AT = "__f__known_at"


def input_column(input_id: str) -> str:
    return f"__f__in_{input_id}"


def state_column(state_id: str, part: int) -> str:
    return f"__f__state_{state_id}_{part}"


def lists(values: Sequence[Collection[object]], column_type: ColumnType) -> pa.Array:
    flat = encode(list(chain.from_iterable(values)), column_type)
    return pa.LargeListArray.from_arrays(offsets(map(len, values)), flat)


def offsets(lengths: Iterable[int]) -> pa.Array:
    return pa.array(np.fromiter(chain([0], lengths), np.int64).cumsum())


class Segment:
    def __init__(self, table: pa.Table, from_warehouse: bool = False) -> None:
        self.table = table
        self.from_warehouse = from_warehouse
        self._rows: dict[Key, int] | None = None
        self._readers: dict[str, tuple[Kind, Callable[[int], Any]]] = {}

    @property
    def moment(self) -> int:
        column = self.table[MOMENT if MOMENT in self.table.column_names else NEWEST]
        return int(pc.max(column).as_py()) if len(column) else NEVER

    @property
    def size(self) -> int:
        """Keys and listed values: about how many events it would take to make this state again."""
        lengths = (pc.list_value_length(column) for column in self.table.columns if _is_list(column.type))
        return len(self.table) + max((pc.sum(length).as_py() or 0 for length in lengths), default=0)

    def rows(self, program: Program) -> dict[Key, int]:
        if self._rows is None:
            parts = [decode(self.table[name], program.types[name]) for name in program.table.keys]
            keys = parts[0] if len(parts) == 1 else zip(*parts, strict=True)
            self._rows = dict(zip(keys, range(len(self.table)), strict=True))
        return self._rows

    def rows_of(self, keys: Sequence[Key], program: Program) -> NDArray[np.int64]:
        """-1 for a key that is not here."""
        return np.fromiter(map(self.rows(program).get, keys, repeat(-1)), np.int64, len(keys))

    def without(self, keys: Container[Key], program: Program) -> Segment:
        rows = self.rows(program)
        kept = [row for key, row in rows.items() if key not in keys]
        if len(kept) == len(rows):
            return self
        return Segment(self.table.take(pa.array(kept, pa.int64())), self.from_warehouse)

    def cells(self, row: int) -> Cells:
        return partial(self._cell, row)

    def _cell(self, row: int, column: str, column_type: ColumnType) -> Any:
        known = self._readers.get(column)
        if known is None or known[0] is not column_type.kind:
            known = self._readers[column] = (column_type.kind, self._reader(column, column_type))
        return known[1](row)

    def _reader(self, name: str, column_type: ColumnType) -> Callable[[int], Any]:
        if name not in self.table.column_names:
            return lambda row: None
        column = self.table[name]
        is_list = _is_list(column.type)
        is_native = self.from_warehouse and column_type.kind is Kind.OTHER
        convert = (
            None if is_native else decoder(column.type.value_type if is_list else column.type, column_type)
        )

        def read(row: int) -> Any:
            value = column[row].as_py()
            if convert is None or value is None:
                return value
            return [None if item is None else convert(item) for item in value] if is_list else convert(value)

        return read


def _is_list(arrow_type: pa.DataType) -> bool:
    return bool(pa.types.is_list(arrow_type) or pa.types.is_large_list(arrow_type))
