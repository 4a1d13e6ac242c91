"""A steady stream over fixed keys: the workload ten times over, 90 days later each time, through a durable
`update()`. Peak memory should stop growing once the windows are full. The time includes making the dicts.
"""

from datetime import timedelta

import pyarrow as pa
import pyarrow.compute as pc

from .. import ours
from ..contest import Contest, Entry
from ..peers import sql
from ..stopwatch import Stopwatch, peak_memory
from ..workload import SPAN, Workload

LAPS = 10
GROWTH = "peak at the end over halfway"


def laps(data: Workload, watch: Stopwatch) -> pa.Table:
    events, peaks = data.read(), []
    with ours.engine(data, "store") as engine, watch.timing(LAPS * len(events)):
        for lap in range(LAPS):
            later = pc.add(events["ts"], timedelta(microseconds=lap * SPAN))
            for batch in events.drop("ts").append_column("ts", later).to_batches(10_000):
                for event in batch.to_pylist():
                    engine.update(event)
            peaks.append(peak_memory())
    watch.figures = {f"MB at {lap * len(events):,}:": peaks[lap - 1] / 1e6 for lap in (1, 2, LAPS // 2, LAPS)}
    watch.figures[GROWTH] = peaks[-1] / peaks[LAPS // 2 - 1]
    # The windows now hold what they held after one lap, and lifetime totals have added up every lap.
    served = ours.served(data, engine)
    for name in (spec.name for spec in data.features if not spec.window):
        served = served.drop(name).append_column(name, pc.divide(served[name], float(LAPS)))
    return served


def contests():
    data = Workload("sparse")
    reference = sql.reference(data, sql.looked_up)
    yield Contest("sparse, ten laps", Entry("ours", laps, data), limits={GROWTH: 1.1}, reference=reference)
