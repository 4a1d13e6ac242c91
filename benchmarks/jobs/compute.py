"""`compute(df)` against Polars and DuckDB, each on its own kind of table in memory, with Numba's cache warm.
Ours keeps the order of rows and loads the online store; the peers do neither. 13 features leave out the
distinct count, which is slow for the peers. With history, ours syncs to disk and the peers' Parquet does not.
"""

import pyarrow as pa

from .. import ours
from ..contest import Contest, Entry
from ..peers import frames
from ..stopwatch import Stopwatch
from ..workload import SHAPES, Workload, without


def compute(data: Workload, watch: Stopwatch, history: bool = False) -> pa.Table:
    events = data.read().to_pandas()
    ours.engine(data, "warm" if history else None).compute(events.head(1_000_000))
    for repeat in watch.repeats():
        frame = events.copy(deep=False)
        with ours.engine(data, f"store{repeat}" if history else None) as engine, watch.timing():
            engine.compute(frame)
            engine.flush()
    frame = frame.rename(columns=lambda name: name.removeprefix("user:"))
    return data.checked_rows(pa.Table.from_pandas(frame))


def peers(data: Workload, history: bool = False) -> tuple[Entry, ...]:
    # `.over` takes more than twice as long as sorting, unless the keys are few.
    forms = ("rolling", "over") if data.shape == "hot" else ("rolling",)
    polars = [Entry(f"Polars {form}", frames.with_polars, data, (form, history), timeout=8) for form in forms]
    return (*polars, Entry("DuckDB", frames.with_duckdb, data, (history,)))


def contests():
    for shape in SHAPES:
        full, most = Workload(shape), Workload(shape, features=without("nunique"))
        yield Contest(f"{shape}, 14 features", Entry("ours", compute, full), peers(full), 2)
        yield Contest(f"{shape}, 13 features", Entry("ours", compute, most), peers(most), 2)
        yield Contest(
            f"{shape}, 13 with history", Entry("ours", compute, most, (True,)), peers(most, True), 1 / 1.5
        )
