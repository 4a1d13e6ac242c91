"""Times the macros on PostgreSQL or Spark, on 50 hot keys: how they scale, and against RANGE frames."""

import argparse
import math
import os
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer

sys.path.append(str(Path(__file__).parent.parent / "integration_tests"))

import warehouse_servers
from projects import Project
from scenarios import jinja
from warehouses import WAREHOUSES

from .workload import FEATURES, HOUR, Spec, Workload

FUNCTIONS = {"sum": "sum", "mean": "avg", "min": "min", "max": "max"}
FOLDS = [spec for spec in FEATURES if spec.aggregation in FUNCTIONS]
HISTORIES = {"folds": FOLDS, "history": FEATURES, "modes": [Spec("usual_7d", "mode", "product_id", "7d")]}
KEYS = {"entity_column": "user_id", "timestamp_column": "ts"}
EVENTS = "source('raw', 'events')"
SERVERS = {
    "postgres": partial(warehouse_servers.postgres, "UTC"),
    "spark": partial(warehouse_servers.spark, "UTC", {"spark.sql.shuffle.partitions": "8"}),
}


def range_frames() -> str:
    """The same values as one would write them by hand."""
    columns = []
    for spec in FOLDS:
        value = f"case when {spec.where} then {spec.column} end" if spec.where else spec.column
        start = spec.hours * HOUR if spec.window else "unbounded"
        frame = f"partition by user_id order by micros range between {start} preceding and current row"
        sql = f"{FUNCTIONS[spec.aggregation]}({value}) over ({frame})"
        columns.append(f"{f'coalesce({sql}, 0)' if spec.aggregation == 'sum' else sql} as {spec.name}")
    micros = jinja("feature_store.to_micros('ts')")
    events = f"select *, {micros} as micros from {jinja(EVENTS)}"
    return f"select user_id, ts, {', '.join(columns)} from ({events}) as events"


def add_models(project: Project) -> None:
    for name, specs in HISTORIES.items():
        features = [{key: value for key, value in spec._asdict().items() if value} for spec in specs]
        project.model(
            name, jinja(f"feature_store.windowed_aggregate({EVENTS})"), {**KEYS, "features": features}
        )
    label = f"dict(table=source('raw', 'labels'), **{KEYS})"
    project.model("training", jinja(f"feature_store.create_dataset({label}, [{{'table': ref('history')}}])"))
    project.model("latest", jinja("feature_store.latest_timestamp({'table': ref('history')})"))
    project.model("by_hand", range_frames())
    source = {
        "name": "raw",
        "schema": project.warehouse.schema,
        "tables": [{"name": "events"}, {"name": "labels"}],
    }
    project.write("models/raw.yml", {"sources": [source]})


def load(project: Project, rows: int) -> None:
    workload = Workload("hot", rows)
    workload.write()
    for table in ("events", "labels"):
        project.warehouse.load(table, workload.read(table))


@contextmanager
def cut_off(project: Project, seconds: float):
    def cancel():
        if project.warehouse.profile()["type"] == "spark":
            project.warehouse.server.sparkContext.cancelAllJobs()
        else:
            project.query(
                "select pg_cancel_backend(pid) from pg_stat_activity where application_name = 'dbt'"
            )

    timer = Timer(seconds, cancel)
    timer.start()
    yield
    timer.cancel()


def seconds_to_build(project: Project, model: str) -> float:
    return project.dbt("run", "--select", model).nodes[model].execution_time


def race(project: Project, rows: int, patience: float) -> None:
    """Ours runs before and after the peer, and its slower time counts."""
    ours = seconds_to_build(project, "folds")
    with cut_off(project, patience * ours):
        peer = project.dbt("run", "--select", "by_hand", check=False).nodes["by_hand"]
    if peer.status != "success" and "cancel" not in peer.message.lower():
        raise RuntimeError(peer.message)
    times = [ours, seconds_to_build(project, "folds")]
    if peer.status == "success":
        check_agreement(project)
    bound = "" if peer.status == "success" else "over "
    report(
        f"{rows:,} events: ours {times[0]:.1f} and {times[1]:.1f} s, "
        f"RANGE frames {bound}{peer.execution_time:.1f} s: {bound}{peer.execution_time / max(times):.1f}x"
    )


def check_agreement(project: Project) -> None:
    sql = f"select {', '.join(spec.name for spec in FOLDS)} from {{}} where user_id < 5 order by user_id, ts"
    for ours, theirs in zip(
        project.query(sql.format("folds")), project.query(sql.format("by_hand")), strict=True
    ):
        assert all(math.isclose(ours[name], theirs[name], rel_tol=1e-9) for name in ours), (ours, theirs)


def report(line: str) -> None:
    print(f"{line} (load {os.getloadavg()[0]:.1f})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warehouse", choices=SERVERS)
    parser.add_argument("--rows", type=int, default=1_000_000, help="the larger size; the smaller is a tenth")
    parser.add_argument(
        "--models", nargs="*", default=["history", "training", "latest", "modes"], help="to scale"
    )
    parser.add_argument(
        "--patience",
        type=float,
        default=15,
        help="stop RANGE frames at this multiple of our time; 0 skips them",
    )
    options = parser.parse_args()
    with SERVERS[options.warehouse]() as server, TemporaryDirectory() as folder:
        os.environ |= {"BENCH_FOLDER": folder, "DO_NOT_TRACK": "1"}
        Path(folder, "bench").mkdir()
        project = Project(Path(folder, "bench"), partial(WAREHOUSES[options.warehouse], server=server))
        add_models(project)
        load(project, 20_000)
        project.dbt("run", "--select", "folds", *options.models)  # warms a JVM up
        smaller = {}
        for rows in (options.rows // 10, options.rows):
            load(project, rows)
            for model in options.models:
                seconds = seconds_to_build(project, model)
                growth = f", {seconds / smaller[model]:.1f} times as long" if model in smaller else ""
                report(f"{rows:,} events: {model} {seconds:.1f} s{growth}")
                smaller[model] = seconds
            if options.patience:
                race(project, rows, options.patience)


if __name__ == "__main__":
    main()
