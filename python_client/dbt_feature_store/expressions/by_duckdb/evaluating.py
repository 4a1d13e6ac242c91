"""A term whose value DuckDB works out."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
lazy import duckdb

from ...values import (
    BOOLEAN,
    DECIMAL,
    UNKNOWN,
    ColumnType,
    Kind,
    cast_column,
    converter,
    read_column,
    to_array,
    to_list,
)
from ..names import quote
from ..terms import NULL, Apply, Term
from ..tree import Settings
from .connection import cursor
from .reading import columns_ordered

_TYPE_NAMES = {
    Kind.BOOLEAN: "boolean",
    Kind.INTEGER: "bigint",
    Kind.FLOAT: "double",
    Kind.TEXT: "varchar",
    Kind.UUID: "uuid",
    Kind.TIMESTAMP: "timestamp",
    Kind.DATE: "date",
}
_INTEGER_NAMES = {8: "tinyint", 16: "smallint", 32: "integer", 64: "bigint", 128: "hugeint"}


def by_duckdb(sql: str, settings: Settings, inputs: Mapping[str, Term]) -> Term:
    """`inputs` has a term for each column, under the name that the SQL gives it."""
    types = [term.type for term in inputs.values()]
    for name, term in inputs.items():
        if term.type.labels is not None and not term.type.sql and name in columns_ordered(sql):
            raise ValueError(
                f"{name!r} has the order {list(term.type.labels)}, which this SQL would lose; "
                "compare the column itself with one of those labels"
            )
    columns = "".join(f", {_typed(f'c{n}', types[n])} as {quote(name)}" for n, name in enumerate(inputs))
    query = f"select ({sql}\n) from (select 1{columns} from given)"
    result = _result_type(query, settings, types)

    def kernel(*given: Any) -> pa.Array:
        length = max((len(data) for data in given if isinstance(data, pa.Array)), default=1)
        arrays = [data if isinstance(data, pa.Array) else pa.repeat(data, length) for data in given]
        with cursor(settings) as database:
            if (relation := _relation(database, query, types, arrays, length)) is None:
                return to_array([None] * length, result)
            return _canonical(relation.to_arrow_table().column(0), result)

    def by_arrow(*values: object) -> Any:
        arrays = [to_array([_as_given(x, kind)], kind) for x, kind in zip(values, types, strict=True)]
        return to_list(kernel(*arrays), result)[0]

    def by_parameters(*values: object) -> Any:
        """Several times faster, but a parameter does not keep every type."""
        given = "".join(f", ? as c{n}" for n in range(len(values)))
        with cursor(settings) as database:
            [(value,)] = database.execute(f"with given as (select 1{given}) {query}", values).fetchall()
        return converter(result)(value)

    if result.kind is Kind.UNKNOWN:
        return NULL
    function = by_parameters if all(one.kind in _TYPE_NAMES for one in (*types, result)) else by_arrow
    args = tuple(inputs.values())
    return Apply(
        result, function, args, kernel, takes_nulls=True, on_null=None, gives_null=True, is_kernel_final=True
    )


def _result_type(query: str, settings: Settings, types: Sequence[ColumnType]) -> ColumnType:
    if any(one.kind is Kind.OTHER and not one.sql for one in types):
        return BOOLEAN  # only the values will tell what such a column holds, so it serves only in a filter
    with cursor(settings) as database:
        relation = _relation(database, query, types, [to_array([], one) for one in types], 0)
        result = UNKNOWN if relation is None else ColumnType.from_sql(str(relation.types[0]), "duckdb")
    # A learned decimal has the digits of the values at hand.
    return DECIMAL if result.kind is Kind.DECIMAL and DECIMAL in types else result


def _relation(
    database: duckdb.DuckDBPyConnection,
    query: str,
    types: Sequence[ColumnType],
    arrays: list[pa.Array],
    length: int,
) -> duckdb.DuckDBPyRelation | None:
    """None if DuckDB cannot choose a function for a column that has only nulls, and so no type."""
    columns = {f"c{n}": array for n, array in enumerate(arrays)}
    database.register("given", pa.table({"length": pa.nulls(length), **columns}))
    try:
        return database.sql(query)
    except duckdb.BinderException:
        if any(array.type == pa.null() and not one.sql for array, one in zip(arrays, types, strict=True)):
            return None
        raise


def _canonical(column: pa.ChunkedArray, result: ColumnType) -> pa.Array:
    if result.kind is Kind.OTHER:
        return column.combine_chunks()
    array, found = read_column(column)
    if result == BOOLEAN and found.kind not in (Kind.BOOLEAN, Kind.UNKNOWN):
        raise ValueError(f"it gives {found.kind.value} values, and not a condition")
    return cast_column(array, found, result)


def _typed(column: str, column_type: ColumnType) -> str:
    """The column, with the type that it has in the warehouse."""
    name = column_type.sql or _TYPE_NAMES.get(column_type.kind)
    if column_type.kind is Kind.DURATION:  # in days and a time, as a difference of timestamps is
        return f"timestamp 'epoch' + {column} - timestamp 'epoch'"
    if column_type.kind is Kind.INTEGER and column_type.bits:
        name = "u" * column_type.unsigned + _INTEGER_NAMES[column_type.bits]
    elif column_type.bits:
        name = "real"
    return f"cast({column} as {name})" if name else column


def _as_given(value: object, column_type: ColumnType) -> object:
    """An event may hold JSON already parsed."""
    return json.dumps(value) if column_type.sql == "JSON" and isinstance(value, dict | list) else value
