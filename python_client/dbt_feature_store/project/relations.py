"""A relation in the warehouse, and SQL for its columns."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import pyarrow as pa

from ..errors import ProjectError
from ..values import INTEGER, ColumnType, Kind, to_array
from .manifest import Manifest, Node
from .warehouses import QueryError, Warehouse


class Relation:
    """Its methods give SQL for a query that reads it as `from {relation.sql} as t`."""

    def __init__(self, node: Node, manifest: Manifest, warehouse: Warehouse) -> None:
        self.node = node
        self.sql = manifest.sql(node)
        self.warehouse = warehouse
        try:
            self._type_names = warehouse.columns(self.sql)
        except QueryError as error:
            if error.missing and not node.is_source:
                raise ProjectError(
                    f"{node.name} is not built; run `dbt build --select +{node.name}`"
                ) from None
            raise ProjectError(f"{node.name} cannot be read; mend it and run `dbt build` ({error})") from None
        self.types = {
            name: ColumnType.from_sql(type_name, warehouse.dialect)
            for name, type_name in self._type_names.items()
        }

    def spelling(self, name: str) -> str | None:
        """Its own spelling of a column that another relation, or the macros, call `name`."""
        if name in self.types:
            return name
        return next((column for column in self.types if column.lower() == name.lower()), None)

    def column(self, name: str) -> str:
        return f"t.{self.warehouse.quote(self._own(name))}"

    def micros(self, name: str) -> str:
        return self.warehouse.micros(self.column(name), self._type_names[self._own(name)])

    def constant_micros(self, sql: str, name: str) -> int | None:
        """The time that a constant would be in this column."""
        type_name = self._type_names[self._own(name)]
        micros = self.warehouse.micros(f"cast(({sql}) as {type_name})", type_name)
        time: int | None = self.warehouse.query(f"select {micros} as micros")[0][0].as_py()
        return time

    def read_from(self, sql: str) -> Relation:
        """The same columns, from a query of some of its rows."""
        some = copy(self)
        some.sql = sql
        return some

    def matches(self, names: Sequence[str]) -> str:
        """The condition that joins these columns to their `bindable` values, read as `b`."""
        return " and ".join(f"{self._comparable(name)} = b.c{n}" for n, name in enumerate(names))

    def bindable(self, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> pa.Table:
        """Rows of canonical values for these columns, as the columns c0, c1 and so on."""
        columns = {}
        for n, name in enumerate(names):
            column_type = self.types[self._own(name)]
            array = to_array([row[n] for row in rows], column_type)
            columns[f"c{n}"] = array.cast(INTEGER.arrow) if column_type.kind is Kind.TIMESTAMP else array
        return pa.table(columns)

    def _comparable(self, name: str) -> str:
        kind = self.types[self._own(name)].kind
        if kind is Kind.TIMESTAMP:
            return self.micros(name)
        return f"cast({self.column(name)} as varchar)" if kind is Kind.UUID else self.column(name)

    def _own(self, name: str) -> str:
        if own := self.spelling(name):
            return own
        raise ProjectError(f"{self.node.name} has no column {name}; run `dbt build`")
