"""Seeded random feature tables, dense in what goes wrong: ties, nulls, window edges, extremes and repeats."""

import math
from dataclasses import replace
from datetime import datetime, time, timedelta
from decimal import Decimal
from random import Random

from brute_force import AGGREGATIONS
from case_files import START
from scenarios import Scenario

DAY = timedelta(days=1)
TEXTS = ["", "a", "A", "B", "a|b", "z", "é", "it's", "😀"]
KEYS = {"int": [0, -1, 7, 2**53 + 1], "text": ["", "7", "a", "A", "a|b"]}
WINDOWS = ["1s", "30m", "1h", "90m", "6h", "1d", "3d"]
FILTERS = ["kind = 'sale'", "kind <> 'sale'", "kind is null or i < 0", "i between 0 and 3"]
NUMBERS = ["v", "wild", "near", "i", "big", "price", "i * 2", "coalesce(i, 7)"]

# Each column's type, and how to draw a value.
VALUES = {
    "v": ("float", lambda r: r.choice([r.uniform(-100, 100), 0.1, 2.5, 0.0, math.nan])),
    "wild": (
        "float",
        lambda r: r.choice([1e17, -1e17, 1e100, 1e-12, math.inf, -math.inf, *[r.random()] * 14]),
    ),
    "near": ("float", lambda r: 1e9 + r.randrange(4)),
    "i": ("int", lambda r: r.randint(-2, 5)),
    "big": ("int", lambda r: r.choice([-1, 1]) * (2**53 + r.randrange(4))),
    "price": ("decimal", lambda r: Decimal(r.choice([10, 20, r.randrange(10**6)])) / 100),
    "kind": ("text", lambda r: r.choice(["sale", "view"])),
    "word": ("text", lambda r: r.choice(TEXTS)),
    "flag": ("bool", lambda r: r.random() < 0.5),
}


def maybe(random, value, *, missing):
    return None if random.random() < missing else value


def feature(random, name, aggregation):
    drawn = {"name": name, "aggregation": aggregation}
    if aggregation in ("sum", "mean", "std"):
        drawn["column"] = random.choice(NUMBERS)
    elif aggregation not in ("count", "time_since_last"):
        drawn["column"] = random.choice([*NUMBERS, "word", "word", "flag"])
    drawn["window"] = random.choice([None, random.choice(WINDOWS), random.sample(WINDOWS, 2)])
    drawn["where"] = maybe(random, random.choice(FILTERS), missing=0.6)
    return {key: value for key, value in drawn.items() if value is not None}


def history_meta(random):
    features = [feature(random, f"{aggregation}_of", aggregation) for aggregation in AGGREGATIONS]
    window = random.choice(WINDOWS)
    features += [
        {"name": "n", "aggregation": "count", "window": window},
        {"name": "total", "aggregation": "sum", "column": "i", "window": window},
        {"name": "per_event", "expression": "total / nullif(n, 0)"},
    ]
    return {"features": features}


def plain_meta(random):
    meta = {"ttl": random.choice(WINDOWS[1:]), "created_column": "created"}
    return {key: value for key, value in meta.items() if random.random() < 0.7}


def moments(random, count):
    """Times on a half-hour grid, so that they tie and meet window edges, or a microsecond off it."""
    now = START
    for _ in range(count):
        now += timedelta(minutes=30 * random.choice([0, 0, 0, 0, 1, 1, 1, 2, 3, 12, 48]))
        lateness = timedelta(minutes=30 * random.choice([*[0] * 12, 1, 2, 12, 300]))
        yield now - lateness + timedelta(microseconds=random.choice([*[0] * 6, -1, 1]))


def draw_values(random):
    return {name: maybe(random, draw(random), missing=0.15) for name, (_, draw) in VALUES.items()}


def with_retries(random, rows, keys):
    """Repeat some rows, soon enough that the engine must still remember their ids."""
    newest = {}
    for row in rows:
        yield row
        if row["ts"] is None:
            continue
        key = tuple(row[name] for name in keys)
        newest[key] = max(newest.get(key, row["ts"]), row["ts"])
        if row["id"] is not None and newest[key] - row["ts"] <= DAY and random.random() < 0.2:
            later = {**row, **draw_values(random), "ts": row["ts"] + timedelta(minutes=30)}
            yield random.choice([row, later])


def dated(scenario: Scenario) -> Scenario:
    """The same table with its timestamps cut to dates. Retries become copies, since many would tie."""
    firsts = {}

    def cut(rows):
        for row in rows:
            dated = row | {"ts": row["ts"] and datetime.combine(row["ts"], time())}
            yield dated if row.get("id") is None else firsts.setdefault(row["id"], dated)

    return replace(
        scenario,
        name=f"{scenario.name}_dated",
        columns=scenario.columns | {"ts": "date"},
        early=list(cut(scenario.early)),
        late=list(cut(scenario.late)),
        as_of=datetime.combine(scenario.as_of, time()),
    )


def ending(scenario: Scenario) -> Scenario:
    """The same plain table, in which half of the rows end, though none after its newest timestamp."""
    newest = max(row["ts"] for rows in scenario.reference(scenario.rows).rows.values() for row in rows)

    def ended(row):
        random = Random(repr(row))  # a copy ends as its original does
        life = timedelta(minutes=30 * random.choice([0, 1, 1, 2, 12, 48]))
        return row | {"until": maybe(random, min((row["ts"] or START) + life, newest), missing=0.5)}

    return replace(
        scenario,
        name=f"{scenario.name}_ending",
        columns=scenario.columns | {"until": "timestamp"},
        meta=scenario.meta | {"valid_to_column": "until"},
        early=[ended(row) for row in scenario.early],
        late=[ended(row) for row in scenario.late],
    )


def scenario(seed: int, size: int) -> Scenario:
    """Every third seed is a plain table."""
    random = Random(seed)
    meta = plain_meta(random) if seed % 3 == 2 else history_meta(random)
    key_types = {f"k{n}": random.choice(list(KEYS)) for n in range(random.choice([1, 1, 2]))}
    meta |= {"entity_column": list(key_types), "timestamp_column": "ts"}
    keys = [tuple(random.choice(KEYS[kind]) for kind in key_types.values()) for _ in range(4)]
    keys = [keys[0]] * 8 + keys * 2 + [(*keys[0][:-1], None)]

    columns = {**key_types, "ts": random.choice(["timestamp", "timestamptz"])}
    columns |= {name: kind for name, (kind, _) in VALUES.items()}
    rows = [
        dict(zip(key_types, random.choice(keys), strict=True), ts=maybe(random, ts, missing=0.02))
        | draw_values(random)
        for ts in moments(random, size)
    ]
    if "created_column" in meta:
        columns["created"] = "timestamp"
        for row in rows:
            delay = timedelta(minutes=30 * random.choice([-1, 0, 0, 1, 2, 12, 100]))
            row["created"] = maybe(random, (row["ts"] or START) + delay, missing=0.1)
    if random.random() < 0.5:
        meta["event_id_column"] = "id"
        columns["id"] = random.choice(["int", "text"])
        for row, number in zip(rows, random.sample(range(size), size), strict=True):
            event_id = number if columns["id"] == "int" else f"{random.choice('aB')}{number}"
            row["id"] = maybe(random, event_id, missing=0.1)
        rows = list(with_retries(random, rows, key_types))

    times = [row["ts"] for row in rows if row["ts"]]
    waits = [timedelta(minutes=minutes) for minutes in (0, 0, 30, 60, 90, 360, 1440, 4320)]
    asked = [*random.choices(times, k=size // 3), *[max(times)] * 5]
    probes = [(random.choice(keys), moment + random.choice(waits)) for moment in asked]
    cut = random.randrange(len(rows))
    return Scenario(f"seed_{seed}", columns, meta, rows[:cut], rows[cut:], probes, random.choice(times))
