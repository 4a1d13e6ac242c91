"""Polars and DuckDB on a table in memory. Neither has to put the rows back in their first order."""

import pyarrow as pa
import pyarrow.parquet as pq

from ..stopwatch import Stopwatch
from ..workload import Spec, Workload
from . import sql

HAVE_KERNELS = ("count", "sum", "mean", "std", "min", "max", "last")


def _timed(watch: Stopwatch, compute, write: bool) -> pa.Table:
    def run():
        table = compute()
        if write:
            pq.write_table(table, "history.parquet")
        return table

    return watch.best_of(run)


def with_duckdb(data: Workload, watch: Stopwatch, write: bool = False) -> pa.Table:
    import duckdb

    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute(f"create table events as from '{data.path('events')}'")
    query = sql.range_frames(data)
    table = _timed(watch, lambda: connection.sql(query).to_arrow_table(), write)
    # DuckDB's mode picks any of the most frequent values.
    return data.checked_rows(table.drop([spec.name for spec in data.features if spec.aggregation == "mode"]))


def with_polars(data: Workload, watch: Stopwatch, form: str, write: bool = False) -> pa.Table:
    """The form "over" uses `rolling_*_by(...).over(key)` wherever it can; "rolling" sorts and groups."""
    import polars as pl

    def value(spec: Spec) -> pl.Expr:
        column = pl.col(spec.column or "one")
        if not spec.where:
            return column
        return pl.when(pl.sql_expr(spec.where)).then(column).otherwise(0 if _adds(spec) else None)

    def over(spec: Spec) -> pl.Expr:
        if spec.aggregation == "last":
            return pl.col(spec.name)
        if not spec.window:
            return pl.col(spec.name).cum_sum().over(data.keys)
        rolling = getattr(pl.col(spec.name), f"rolling_{'sum' if _adds(spec) else spec.aggregation}_by")
        return rolling("ts", spec.window, closed="both").over(data.keys)

    def grouped(spec: Spec) -> pl.Expr:
        column = pl.col(spec.name)
        if spec.aggregation == "mode":
            return column.mode().min()
        return getattr(
            column, {"count": "sum", "nunique": "n_unique"}.get(spec.aggregation, spec.aggregation)
        )()

    windows: dict[str, list[Spec]] = {}
    for spec in data.features:
        if spec.window and (form == "rolling" or spec.aggregation not in HAVE_KERNELS):
            windows.setdefault(spec.window, []).append(spec)
    others = [spec for spec in data.features if spec not in windows.get(spec.window, [])]

    events = pl.read_parquet(data.path("events")).rechunk().lazy()
    if windows:
        events = events.sort(data.keys, maintain_order=True)
    inputs = events.with_columns(one=1).select(*data.keys, "ts", **{s.name: value(s) for s in data.features})
    if windows:  # grouping by one sorted number keeps the order of rows, so that the parts line up
        key = pl.struct(data.keys) if data.keys[1:] else pl.col(data.keys)
        inputs = inputs.with_columns(group=key.rle_id().set_sorted())

    def compute() -> pa.Table:
        frame = inputs.collect().lazy()
        parts = [frame.select(*data.keys, "ts", *map(over, others))] + [
            frame.rolling("ts", period=window, closed="both", group_by="group")
            .agg(map(grouped, specs))
            .drop("group", "ts")
            for window, specs in windows.items()
        ]
        first, *rest = pl.collect_all(parts)
        return first.hstack([column for part in rest for column in part]).to_arrow()

    return data.checked_rows(_timed(watch, compute, write))


def _adds(spec: Spec) -> bool:
    return spec.aggregation in ("count", "sum")
