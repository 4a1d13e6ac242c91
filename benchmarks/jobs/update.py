"""`update()` with history and default durability, against River, which stores nothing, on ten features.
The time is the mean for an event over the whole stream, with every flush and a last one.
"""

from array import array
from time import perf_counter_ns

import numpy as np
import pyarrow as pa

from .. import ours
from ..contest import Contest, Entry
from ..peers import river_stats
from ..stopwatch import Stopwatch
from ..workload import SHAPES, Workload

TAIL = "p99 over median"


def stream(watch: Stopwatch, events: list[dict], update, flush=lambda: None) -> pa.Table:
    """Answers with the features given for every 20th event, since keeping all would cost time and memory."""
    latencies, kept = array("q"), []
    with watch.timing(len(events)):
        for n, event in enumerate(events):
            started = perf_counter_ns()
            features = update(event)
            latencies.append(perf_counter_ns() - started)
            if not n % 20:
                kept.append((event, features))
        flush()
    median, p99, worst = np.percentile(latencies, [50, 99, 100]) / 1000
    watch.figures = {"median µs": median, "p99 µs": p99, "worst ms": worst / 1000, TAIL: p99 / median}
    return pa.Table.from_pylist(
        [{"user_id": e["user_id"], "ts": e["ts"], **found["user"]} for e, found in kept]
    )


def update(data: Workload, watch: Stopwatch) -> pa.Table:
    with ours.engine(data, "store") as engine:
        return stream(watch, data.read().to_pylist(), engine.update, engine.flush)


def river(data: Workload, watch: Stopwatch) -> pa.Table:
    return stream(watch, data.read().to_pylist(), river_stats.updater())


def contests():
    for shape in SHAPES:
        data = Workload(shape, 250_000, river_stats.FEATURES)
        yield Contest(shape, Entry("ours", update, data), (Entry("River", river, data),), limits={TAIL: 5})
