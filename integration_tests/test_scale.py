"""One hot key must not make any plan quadratic."""

from datetime import timedelta

from case_files import START
from scenarios import Scenario

FEATURES = [{"name": "n", "aggregation": "count", "window": "30d"}] + [
    {"name": f"v_{aggregation}", "aggregation": aggregation, "column": "v", "window": "30d"}
    for aggregation in ("sum", "std", "max", "first", "nunique", "mode")
]


def seconds_to_build(project, size):
    times = [START + timedelta(seconds=n) for n in range(size)]
    columns = {"k": "int", "ts": "timestamp", "v": "int"}
    rows = [{"k": 1, "ts": ts, "v": n % 1000} for n, ts in enumerate(times)]
    meta = {"entity_column": "k", "timestamp_column": "ts"}
    for name, table in {"events": {**meta, "features": FEATURES}, "plain": meta}.items():
        scenario = Scenario(name, columns, table, rows, [], [((1,), ts) for ts in times], START)
        scenario.add_served_models(project, rows)
        scenario.add_offline_models(project)
    run = project.dbt("run")
    [totals] = project.query(f"select sum(before_n) as n from {project.warehouse.schema}.events_training")
    assert totals["n"] == size * (size - 1) // 2
    return sum(node.execution_time for node in run.nodes.values())


def test_ten_times_the_rows_and_labels_of_one_key_take_far_less_than_a_hundred_times_as_long(project):
    small = seconds_to_build(project, 10_000)
    assert seconds_to_build(project, 100_000) < 20 * small
