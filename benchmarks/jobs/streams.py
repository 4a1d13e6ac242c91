"""`update()` on other streams, timed as in `update`, and features that call the user's functions.
Late events: one in ten comes up to a week late. Very late: each of 100 events follows 50,000 newer ones
of its key. Known keys: the second half of the events, after the first.
"""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pyarrow as pa

from .. import ours
from ..contest import Contest, Entry
from ..peers import sql
from ..stopwatch import Stopwatch
from ..workload import FEATURES, HOUR, MANY_FEATURES, Spec, Workload, without
from .update import stream

ROWS, VERY_LATE = 100_000, 100


def update(data: Workload, watch: Stopwatch, late: float = 0) -> pa.Table:
    events, random = data.read(), np.random.default_rng(0)
    delays = random.integers(0, 7 * 24 * HOUR, len(events)) * (random.random(len(events)) < late)
    arrivals = np.argsort(events["ts"].to_numpy().astype(np.int64) + delays, kind="stable")
    with ours.engine(data, "store") as engine:
        stream(watch, events.take(arrivals).to_pylist(), engine.update, engine.flush)
        return ours.served(data, engine)


def update_very_late(data: Workload, watch: Stopwatch) -> pa.Table:
    events = data.read().to_pylist()
    with ours.engine(data, "store") as engine:
        engine.update_many(events[VERY_LATE:])
        engine.flush()  # or the first late event would pay for storing the others
        stream(watch, events[:VERY_LATE], engine.update)
        return ours.served(data, engine)


def update_built(data: Workload, watch: Stopwatch) -> pa.Table:
    """The built events come again half a year later, so the windows end as they did."""
    from dbt_feature_store import FeatureEngine

    events = [event | {"ts": event["ts"] + timedelta(days=180)} for event in data.read().to_pylist()]
    with FeatureEngine.from_dbt(ours.built(data, "latest"), clock="event", offline_path="store") as engine:
        stream(watch, events, engine.update, engine.flush)
        return ours.served(data, engine)


def compute_halves(data: Workload, watch: Stopwatch, known: bool) -> pa.Table | None:
    events = data.read().to_pandas()
    half = len(events) // 2
    ours.engine(data).compute(events[:half])
    for _ in watch.repeats():
        engine, later = ours.engine(data), events[half:]
        if known:
            engine.compute(events[:half])
        with watch.timing():
            engine.compute(later)
    return ours.served(data, engine) if known else None


def with_functions(data: Workload, watch: Stopwatch, kind: str, batch: bool) -> pa.Table:
    """Each is the workload's one feature, the week's spending, written another way."""
    from dbt_feature_store import Entity, Feature

    aggregation, where = {
        "row-wise filter": ("sum", lambda g: g["event_type"] == "purchase"),
        "opaque filter": ("sum", lambda g: g["event_type"].map("purchase".__eq__)),
        "aggregation": (lambda g: g["price"].sum(), data.features[0].where),
    }[kind]

    def made():
        engine = ours.engine(replace(data, features=()))
        engine.register(Feature("spent_7d", Entity("user", key="user_id"), aggregation, "price", "7d", where))
        return engine

    engine, events = made(), data.read()
    if not batch:
        stream(watch, events.to_pylist(), engine.update)
        return ours.served(data, engine)
    frame = events.to_pandas()
    made().compute(frame.head(100))
    with watch.timing(len(frame)):
        engine.compute(frame)
    return pa.Table.from_pandas(frame.rename(columns={"user:spent_7d": "spent_7d"}))


def contests():
    def contest(case: str, function, data: Workload, *arguments, peers=(), check=sql.looked_up) -> Contest:
        return Contest(
            case, Entry("ours", function, data, arguments), peers, reference=sql.reference(data, check)
        )

    picks = (Spec("first_7d", "first", "price", "7d"), FEATURES[-1])
    streams = {
        "14 features": Workload("skewed", ROWS),
        "text keys": Workload("skewed", ROWS, twist="text"),
        "composite keys": Workload("skewed", ROWS, twist="composite"),
        "first and last": Workload("skewed", ROWS, picks),
        "200 features": Workload("skewed", 10_000, MANY_FEATURES),
        "flights": Workload("flights", 328_521, without("last")),
    }
    for case, data in streams.items():
        yield contest(f"update, {case}", update, data)
    windows = tuple(spec for spec in FEATURES if spec.window)
    yield contest("update, from_dbt, 12 features", update_built, Workload("skewed", ROWS, windows))
    for shape in ("sparse", "hot"):
        yield contest(f"update, late events, {shape}", update, Workload(shape, ROWS), 0.1)
    yield contest("update, 50,000 rows late", update_very_late, Workload("single", 50_000 + VERY_LATE))
    for shape in ("sparse", "hot"):
        data = Workload(shape, 400_000)
        fresh = Entry("on new keys", compute_halves, data, (False,))
        yield contest(f"compute, known keys, {shape}", compute_halves, data, True, peers=(fresh,))
    data = Workload("skewed", 5000, tuple(spec for spec in FEATURES if spec.name == "spent_7d"))
    for kind in ("row-wise filter", "opaque filter", "aggregation"):
        yield contest(f"update, callable {kind}", with_functions, data, kind, False)
        yield contest(
            f"compute, callable {kind}, a row", with_functions, data, kind, True, check=sql.range_frames
        )
