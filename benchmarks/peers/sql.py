"""Hand-written DuckDB queries over `events`, `labels` and `plain`."""

import pyarrow as pa

from ..contest import Entry
from ..stopwatch import Stopwatch
from ..workload import PLAIN_COLUMNS, Spec, Workload

CALLS = {
    "count": "count({})",
    "sum": "sum({})",
    "mean": "avg({})",
    "std": "stddev_samp({})",
    "min": "min({})",
    "max": "max({})",
    "nunique": "count(distinct {})",
    "mode": "mode({})",
    "first": "arg_min({}, e.ts)",
    "last": "arg_max({}, e.ts)",
}


def _feature(spec: Spec, *, when: str | None = None, over: str = "") -> str:
    value = f"e.{spec.column or 'price'}"  # price is null only in rows that are not events
    if condition := " and ".join(filter(None, [when, spec.where])):
        value = f"case when {condition} then {value} end"
    call = f"{CALLS[spec.aggregation].format(value)} {over}"
    return f"coalesce({call}, 0) as {spec.name}" if spec.aggregation == "sum" else f"{call} as {spec.name}"


def _over(data: Workload, spec: Spec, end: str) -> str:
    start = f"interval {spec.hours} hours" if spec.window else "unbounded"
    return f"over (partition by {', '.join(data.keys)} order by ts range between {start} preceding and {end})"


def _within(spec: Spec, moment: str) -> str | None:
    return spec.window and f"e.ts >= {moment} - interval {spec.hours} hours"


def _same_key(data: Workload) -> str:
    return " and ".join(f"l.{key} = e.{key}" for key in data.keys)


def range_frames(data: Workload) -> str:
    def feature(spec: Spec) -> str:
        if spec.aggregation == "last":  # at an event's own time, its value is the last
            return f"{spec.column} as {spec.name}"
        return _feature(spec, over=_over(data, spec, "current row"))

    return f"select {', '.join([*data.keys, 'ts', *map(feature, data.features)])} from events e"


def range_join(data: Workload) -> str:
    features = ", ".join(_feature(spec, when=_within(spec, "l.ts")) for spec in data.features)
    return f"""
        select l.*, {features}
        from labels l left join events e on {_same_key(data)} and e.ts < l.ts
        group by all"""


def union_frames(data: Workload) -> str:
    end = "interval 1 microsecond preceding"
    features = ", ".join(_feature(spec, over=_over(data, spec, end)) for spec in data.features)
    return f"""
        select * from (
            select {", ".join(data.keys)}, ts, label_id, {features}
            from (from events union all by name from labels) e
        ) where label_id is not null"""


def asof_join(data: Workload) -> str:
    return f"""
        select l.*, {", ".join(PLAIN_COLUMNS)}
        from labels l asof left join plain e on {_same_key(data)} and e.ts < l.ts"""


def lead_join(data: Workload) -> str:
    return f"""
        select l.*, {", ".join(PLAIN_COLUMNS)}
        from labels l left join (
            select *, lead(ts) over (partition by {", ".join(data.keys)} order by ts) as next_ts from plain
        ) e on {_same_key(data)} and e.ts < l.ts and l.ts <= coalesce(e.next_ts, 'infinity')"""


def latest(data: Workload) -> str:
    """Each key's features at the newest event of all."""
    features = ", ".join(_feature(spec, when=_within(spec, "newest")) for spec in data.features)
    return f"""
        select {", ".join(data.keys)}, {features}
        from events e, (select max(ts) as newest from '{data.path("events")}')
        group by all"""


def looked_up(data: Workload) -> str:
    return f"from ({latest(data)}) semi join '{data.path('keys')}' using ({', '.join(data.keys)})"


def on_files(data: Workload, sql: str, where: str = "true") -> pa.Table:
    import duckdb

    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        for table in ("events", "labels"):
            connection.execute(f"create view {table} as from '{data.path(table)}' where {where}")
        return connection.sql(sql).to_arrow_table()


def _answer(data: Workload, _: Stopwatch, query) -> pa.Table:
    return on_files(data, query(data), "true" if query is looked_up else data.checked)


def reference(data: Workload, query) -> Entry:
    """A query's answer, to check ours by where no peer races."""
    return Entry("hand-written SQL", _answer, data, (query,))
