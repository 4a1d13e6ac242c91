"""When a plain table's rows end. It follows macros/spec/row_ends.sql, for rows that no build has seen."""

from collections.abc import Sequence

from ..expressions import Expression, resolve_name
from ..expressions.names import quote
from ..values import from_micros
from .relations import Relation


def row_end(table: Relation, timestamp_column: str, valid_to_column: str | None) -> Expression | None:
    ends = [_time(valid_to_column)] if valid_to_column else []
    if table.node.is_snapshot:
        end = _time(_meta_column(table, "dbt_valid_to"))
        if (current := _current(table)) is not None:
            end = f"nullif({end}, timestamp '{from_micros(current)}')"
        if table.node.raw["config"].get("hard_deletes") == "new_record":
            is_deleted = f"lower(cast({quote(_meta_column(table, 'dbt_is_deleted'))} as varchar)) = 'true'"
            end = f"case when {is_deleted} then {_time(timestamp_column)} else {end} end"
        ends.append(end)
    return Expression.parse(f"least({', '.join(ends)})").resolve(table.types) if ends else None


def versions_that_held(table: Relation, keys: Sequence[str]) -> Relation:
    """A snapshot less the versions that were replaced as they began, or deleted and then restored."""
    if not table.node.is_snapshot:
        return table
    start, end = (table.micros(_meta_column(table, name)) for name in ("dbt_valid_from", "dbt_valid_to"))
    if (current := _current(table)) is not None:
        end = f"nullif({end}, {current})"
    version = ", ".join([*map(table.column, keys), start])
    return table.read_from(f"""(
        select * from (
            select *, count(case when {end} is null then 1 end) over (partition by {version}) as __f__open
            from {table.sql} as t
        ) as t
        where {end} is null or ({end} > {start} and __f__open = 0)
    )""")


def _time(column: str) -> str:
    return f"cast({quote(column)} as timestamp)"


def _meta_column(snapshot: Relation, name: str) -> str:
    renamed = snapshot.node.raw["config"].get("snapshot_meta_column_names") or {}
    return resolve_name(renamed.get(name) or name, snapshot.types, snapshot.warehouse.dialect)


def _current(snapshot: Relation) -> int | None:
    """The `dbt_valid_to` that means no end. It may be any SQL, so the warehouse evaluates it."""
    sql = snapshot.node.raw["config"].get("dbt_valid_to_current")
    return snapshot.constant_micros(sql, _meta_column(snapshot, "dbt_valid_to")) if sql else None
