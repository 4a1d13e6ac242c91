"""The reference: every value is worked out from scratch, by filtering a list of rows.

It imports nothing from the product and does its arithmetic in fractions. Tables are described by the same
meta as in schema.yml. A `where`, `column` or `expression` is a column's name, a function of the row, or SQL
text that has such a function in the `sql` mapping. Timestamps are naive UTC.

    table = History({"entity_column": "k", "timestamp_column": "ts", "features": [...]}, rows)
    assert table.at((7,), moment) == {"events": 2, "spent_1h": 0.3}
"""

import math
import statistics
from collections import Counter, defaultdict
from datetime import datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction

UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


class Near(float):
    """A float that equals any number within `tolerance` of it."""

    def __new__(cls, value, tolerance):
        self = super().__new__(cls, value)
        self.tolerance = float(tolerance)
        return self

    def __eq__(self, other):
        if isinstance(other, bool) or not isinstance(other, int | float | Decimal):
            return False
        return float(other) == float(self) or abs(float(other) - float(self)) <= self.tolerance

    def __ne__(self, other):
        return not self == other

    __hash__ = None


def clean(value):
    """NaN is null."""
    return None if value != value else value


def nulls_lowest(*values):
    return [(False, 0) if clean(value) is None else (True, value) for value in values]


def duration(text):
    return timedelta(**{UNITS[text[-1]]: int(text[:-1])})


def listed(value):
    return value if isinstance(value, list) else [value]


def present(values):
    return [value for value in values if value is not None]


def total(values):
    if all(isinstance(value, int) for value in values):
        return sum(values)
    if infinite := [value for value in values if math.isinf(value)]:
        return clean(sum(infinite))
    return Near(sum(map(Fraction, values)), 1e-9 * float(max(map(abs, values))))


def mean(values):
    if not values:
        return None
    if any(map(math.isinf, values)):
        return total(values)
    return Near(sum(map(Fraction, values)) / len(values), 1e-9 * float(max(map(abs, values))))


def std(values):
    if len(values) < 2 or any(map(math.isinf, values)):
        return None
    # Relative to the spread, so that large values that differ a little are held to their difference.
    tolerance = 1e-9 * float(max(values) - min(values)) + 1e-14 * float(max(map(abs, values)))
    return Near(statistics.stdev(map(Fraction, values)), tolerance)


def mode(values):
    counts = Counter(values)
    return min(counts, key=lambda value: (-counts[value], value), default=None)


# Each takes the values of the matching events in order, nulls included, and those events' ages.
AGGREGATIONS = {
    "count": lambda values, ages: len(values),
    "sum": lambda values, ages: total(present(values)),
    "nunique": lambda values, ages: len(set(present(values))),
    "mean": lambda values, ages: mean(present(values)),
    "min": lambda values, ages: min(present(values), default=None),
    "max": lambda values, ages: max(present(values), default=None),
    "std": lambda values, ages: std(present(values)),
    "first": lambda values, ages: values[0] if values else None,
    "last": lambda values, ages: values[-1] if values else None,
    "mode": lambda values, ages: mode(present(values)),
    "time_since_last": lambda values, ages: Near(min(ages).total_seconds(), 1e-7) if ages else None,
}


class Table:
    """Rows by key. Keys are tuples.

    Of `rows` that repeat an id the earliest counts, as in SQL; `add` drops a known id, as `update()` does.
    A table whose timestamp is a date is read `by_day`.
    """

    def __init__(self, meta, rows=(), sql=None, *, by_day=False):
        self.meta = meta
        self.by_day = by_day
        self.sql = sql or {}
        self.rows = defaultdict(list)
        self.seen = set()
        for row in sorted(rows, key=self.rank):
            self.add(row)

    def rank(self, row):
        return nulls_lowest(self.time(row))

    def key(self, row):
        return tuple(clean(row[column]) for column in listed(self.meta["entity_column"]))

    def time(self, row):
        return row[self.meta["timestamp_column"]]

    def event_id(self, row):
        return row.get(self.meta.get("event_id_column"))

    def add(self, row):
        key, event_id = self.key(row), self.event_id(row)
        if None in key or self.time(row) is None:
            return
        if event_id is None or (key, event_id) not in self.seen:
            self.rows[key].append(row)
        self.seen.add((key, event_id))

    def newest(self, key):
        return max(map(self.time, self.rows[key]))

    def read_at(self, moment):
        return datetime.combine(moment, time()) if self.by_day and moment else moment

    def until(self, key, moment, inclusive):
        rows = self.rows.get(key, [])
        return [row for row in rows if self.time(row) < moment or (inclusive and self.time(row) == moment)]


class History(Table):
    """A history table over events.

    Without an event id, `ties` are ordered by "value" (features declared in dbt) or by "arrival" (in Python).
    """

    def __init__(self, meta, rows=(), sql=None, *, ties="value", by_day=False):
        self.ties = ties
        super().__init__(meta, rows, sql, by_day=by_day)

    def features(self):
        """Each output's name and definition, with one window each."""
        for feature in self.meta["features"]:
            if isinstance(feature.get("window"), list):
                for window in feature["window"]:
                    yield f"{feature['name']}_{window}", {**feature, "window": window}
            else:
                yield feature["name"], feature

    def at(self, key, moment, inclusive=True):
        """Every feature of `key` at `moment`. A training row is `inclusive=False`."""
        if None in key or moment is None:
            return {name: None for name, _ in self.features()}
        moment = self.read_at(moment)
        events = self.until(key, moment, inclusive)
        values = {n: self.aggregate(f, events, moment) for n, f in self.features() if "expression" not in f}
        for name, feature in self.features():
            if "expression" in feature:
                doubles = {n: float(v) if is_number(v) else v for n, v in values.items()}
                value = self.evaluate(feature["expression"], doubles)
                inexact = isinstance(value, float) and math.isfinite(value)
                values[name] = Near(value, 1e-9 * max(1, abs(value))) if inexact else value
        return {name: values[name] for name, _ in self.features()}

    def aggregate(self, feature, events, moment):
        def value(event):
            return self.evaluate(feature["column"], event) if feature.get("column") else None

        def order(event):
            tie = value(event) if self.ties == "value" else None
            return nulls_lowest(self.time(event), self.event_id(event), tie)

        if feature.get("window"):
            start = moment - duration(feature["window"])
            events = [event for event in events if self.time(event) >= start]
        if feature.get("where"):
            events = [event for event in events if self.evaluate(feature["where"], event)]
        events = sorted(events, key=order)
        ages = [moment - self.time(event) for event in events]
        return as_float(AGGREGATIONS[feature["aggregation"]]([value(event) for event in events], ages))

    def evaluate(self, expression, row):
        if not callable(expression) and expression in row:
            return clean(row[expression])
        function = expression if callable(expression) else self.sql[expression]
        return clean(function({name: clean(value) for name, value in row.items()}))


class Plain(Table):
    """A plain table, of which `columns` are the features."""

    def __init__(self, meta, rows=(), *, columns, by_day=False):
        self.columns = columns
        super().__init__(meta, rows, by_day=by_day)

    def created(self, row):
        return row.get(self.meta.get("created_column"))

    def valid_to(self, row):
        return row.get(self.meta.get("valid_to_column"))

    def at(self, key, moment, inclusive=True):
        """The newest row of `key` that is visible at `moment`, unless it has ended."""
        moment = self.read_at(moment)
        rows = [] if moment is None else self.until(key, moment, inclusive)
        rows = [row for row in rows if self.created(row) is None or self.created(row) <= moment]
        if self.meta.get("ttl"):
            rows = [row for row in rows if moment <= self.time(row) + duration(self.meta["ttl"])]
        newest = max(rows, key=self.rank, default={})
        if (end := self.valid_to(newest)) and (end < moment or (inclusive and end == moment)):
            newest = {}
        return {column: as_float(clean(newest.get(column))) for column in self.columns}

    def rank(self, row):
        values = [row[column] for column in self.columns]
        return nulls_lowest(
            self.time(row), self.created(row), self.event_id(row), self.valid_to(row), *values
        )


def is_number(value):
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def as_float(value):
    """Decimal features come back as floats."""
    return Near(value, 1e-15 * abs(float(value))) if isinstance(value, Decimal) else value
