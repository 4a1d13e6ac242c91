"""Data and features that nothing was tuned to, timed as in `compute`, `history` and `dataset`.
`latest_timestamp` races a GROUP BY over the events, which keeps no state for the engine.
"""

from ..contest import Contest, Entry
from ..peers import frames, sql
from ..warehouse import create_table
from ..workload import MANY_FEATURES, SHAPES, Spec, Workload, without
from . import compute, dataset, history

ROWS = 200_000
# Hand-written SQL would order tied rows as it pleased.
UNORDERED = without("last")
CASES = {
    "text keys": Workload("skewed", ROWS, twist="text"),
    "composite keys": Workload("skewed", ROWS, twist="composite"),
    "ties": Workload("hot", ROWS, UNORDERED, "ties"),
    "first": Workload("skewed", ROWS, (Spec("first_7d", "first", "price", "7d"),)),
    "200 features": Workload("skewed", 50_000, MANY_FEATURES),
    "tiny": Workload("skewed", 1000),
    "flights": Workload("flights", 328_521, UNORDERED),
}
MODE = Workload("hot", 100_000, (Spec("mode_7d", "mode", "product_id", "7d"),))


def contests():
    for case, data in (CASES | {"mode": MODE}).items():
        yield Contest(f"compute, {case}", Entry("ours", compute.compute, data), compute.peers(data))
    for case, data in CASES.items():
        yield history.contest(f"history, {case}", data)
    # Polars is the judge of `mode`, since it can be told to take the smallest of equals.
    polars = Entry("Polars", frames.with_polars, MODE, ("rolling",))
    duckdb = Entry("RANGE frames", unchecked, MODE, ("history", sql.range_frames))
    yield Contest(
        "history, mode", Entry("ours", create_table, MODE, ("history",)), (duckdb,), reference=polars
    )
    for case in ("composite keys", "flights"):
        yield dataset.contest(f"dataset, {case}", CASES[case])
    for shape in SHAPES:
        data = Workload(shape, ROWS)
        group_by = Entry("GROUP BY", create_table, data, ("latest", sql.latest))
        yield Contest(
            f"latest_timestamp, {shape}", Entry("ours", create_table, data, ("latest",)), (group_by,)
        )


def unchecked(*arguments) -> None:
    create_table(*arguments)
