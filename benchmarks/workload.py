"""The events, labels and features that every contestant is given."""

import os
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

SHAPES = ("sparse", "skewed", "hot")
START = datetime(2020, 1, 1)
HOUR = 3_600_000_000
SPAN = 90 * 24 * HOUR
LOOKUPS = 10_000
PURCHASE = "event_type = 'purchase'"


class Spec(NamedTuple):
    name: str
    aggregation: str
    column: str | None = None
    window: str | None = None
    where: str | None = None

    @property
    def hours(self) -> int:
        return int(self.window[:-1]) * {"h": 1, "d": 24}[self.window[-1]]


FEATURES = (
    Spec("events", "count"),
    Spec("spent", "sum", "price", None, PURCHASE),
    Spec("events_1h", "count", None, "1h"),
    Spec("events_7d", "count", None, "7d"),
    Spec("events_30d", "count", None, "30d"),
    Spec("purchases_30d", "count", None, "30d", PURCHASE),
    Spec("spent_7d", "sum", "price", "7d", PURCHASE),
    Spec("mean_1h", "mean", "price", "1h"),
    Spec("mean_30d", "mean", "price", "30d"),
    Spec("std_30d", "std", "price", "30d"),
    Spec("max_7d", "max", "price", "7d"),
    Spec("min_30d", "min", "price", "30d"),
    Spec("products_7d", "nunique", "product_id", "7d"),
    Spec("last_7d", "last", "price", "7d"),
)
MANY_FEATURES = tuple(
    Spec(f"{aggregation}_{kind}_{days}d", aggregation, "price", f"{days}d", where)
    for aggregation in ("sum", "mean", "std", "min", "max")
    for kind, where in (("all", None), ("bought", PURCHASE))
    for days in range(1, 21)
)
PLAIN_COLUMNS = tuple(f"value_{n}" for n in range(len(FEATURES)))


def without(*aggregations: str) -> tuple[Spec, ...]:
    return tuple(spec for spec in FEATURES if spec.aggregation not in aggregations)


def in_rounds(keys: list) -> list:
    return keys * (LOOKUPS // len(keys))


@dataclass(frozen=True)
class Workload:
    """Events over 90 days, in order of time, and a label five hours after every tenth of them.

    sparse: a key per ten events, uniform. skewed: as many, the k-th weighted 1/k^0.9. hot: 50 keys.
    single: one key. even: two events for each key. flights: New York's departures of 2013, by plane.
    `twist` is "text" or "composite" for such keys, "ties" for timestamps cut to the day, "year" for a year
    of events, or "plain" to add a table of ready values with a row for each event.
    """

    shape: str
    rows: int = 1_000_000
    features: tuple[Spec, ...] = FEATURES
    twist: str = ""

    @property
    def keys(self) -> list[str]:
        return ["user_id", "region"] if self.twist == "composite" else ["user_id"]

    @property
    def names(self) -> list[str]:
        return [spec.name for spec in self.features]

    @property
    def checked(self) -> str:
        """A SQL condition for the rows whose answers are compared: all, or in large data some whole keys."""
        return "true" if self.rows <= 1_000_000 else "user_id % 47 = 46"

    def checked_rows(self, table: pa.Table) -> pa.Table:
        import duckdb

        return duckdb.from_arrow(table).filter(self.checked).to_arrow_table()

    @property
    def folder(self) -> Path:
        return Path(os.environ["BENCH_FOLDER"], f"{self.shape}{self.twist}_{self.rows}")

    def scaled(self, scale: float) -> Workload:
        return replace(self, rows=max(1000, round(self.rows * scale)))

    def path(self, table: str) -> Path:
        return self.folder / f"{table}.parquet"

    def read(self, table: str = "events") -> pa.Table:
        return pq.read_table(self.path(table)).combine_chunks()

    def write(self) -> None:
        """Make the events, the labels, and up to 10,000 keys to look up, unless they are there."""
        if self.folder.exists():
            return
        self.folder.mkdir()
        random = np.random.default_rng(0)
        events = _flights().slice(0, self.rows) if self.shape == "flights" else self._events(random)
        labels = events.select([*self.keys, "ts"]).take(random.choice(len(events), len(events) // 10, False))
        later = labels["ts"].to_numpy() + np.timedelta64(5, "h")
        labels = labels.drop("ts").append_column("ts", [later])
        keys = events.group_by(self.keys, use_threads=False).aggregate([])
        pq.write_table(events, self.path("events"))
        pq.write_table(labels.append_column("label_id", [np.arange(len(labels))]), self.path("labels"))
        pq.write_table(keys.take(random.permutation(len(keys))[:LOOKUPS]), self.path("keys"))
        if self.twist == "plain":
            values = {name: events["price"].to_numpy() + n for n, name in enumerate(PLAIN_COLUMNS)}
            own = {name: events[name] for name in [*self.keys, "ts"]}
            pq.write_table(pa.table(own | values), self.path("plain"))

    def _events(self, random: np.random.Generator) -> pa.Table:
        rows = self.rows
        # Adding each row's number makes the times distinct.
        span = 365 * 24 * HOUR if self.twist == "year" else SPAN
        times = np.sort(random.integers(0, span - rows, rows)) + np.arange(rows)
        if self.twist == "ties":
            times -= times % (24 * HOUR)
        users = self._users(random)
        keys = {"user_id": users}
        if self.twist == "text":
            keys = {"user_id": [f"user-{user:012}@example.com" for user in users]}
        if self.twist == "composite":
            keys = {
                "user_id": users // 4,
                "region": pa.array(["north", "east", "south", "west"]).take(users % 4),
            }
        values = {
            "ts": np.datetime64(START, "us") + times.astype("timedelta64[us]"),
            "product_id": random.integers(0, 5000, rows),
            "price": random.uniform(5, 500, rows).round(2),
            "event_type": _event_types(random.random(rows) < 0.1),
        }
        return pa.table(keys | values)

    def _users(self, random: np.random.Generator) -> np.ndarray:
        if self.shape == "even":
            return random.permutation(self.rows) // 2
        if self.shape == "skewed":
            weights = np.arange(1, self.rows // 10 + 1) ** -0.9
            return random.choice(len(weights), self.rows, p=weights / weights.sum())
        return random.integers(0, {"sparse": self.rows // 10, "hot": 50, "single": 1}[self.shape], self.rows)


def _event_types(is_purchase: np.ndarray) -> pa.Array:
    return pa.array(["view", "purchase"]).take(is_purchase.astype(np.int8))


def _flights() -> pa.Table:
    """The flights under the events' column names, so that the same features apply."""
    from examples.cut_seeds import flights

    table = flights()
    columns = {
        "user_id": pa.array(table.tailnum, pa.string()),
        "ts": pa.array(table.departed_at, pa.timestamp("us")),
        "product_id": pa.array(table.dest, pa.string()),
        "price": table.dep_delay.to_numpy(),
        "event_type": _event_types(table.dep_delay.to_numpy() > 15),
    }
    return pa.table(columns)
