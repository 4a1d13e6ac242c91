"""`refresh()`, and restarts of an engine that serves a dbt project."""

import subprocess
import sys
import threading
from datetime import date, datetime, timedelta

import pandas as pd
import pytest
from dbt_feature_store import Entity, Feature, FeatureEngine, ProjectError
from shop import history_of, latest_of

COLUMNS = {"id": "text", "k": "int", "ts": "timestamp", "x": "int", "y": "int"}
FEATURES = [
    {"name": "n", "aggregation": "count"},
    {"name": "total", "aggregation": "sum", "column": "x"},
    {"name": "recent", "aggregation": "sum", "column": "x", "window": "2h"},
]
KEYED = {"entity_column": "k", "timestamp_column": "ts"}


def event(id, hour, x, k=1):
    return {"id": id, "k": k, "ts": datetime(2024, 1, 1) + timedelta(hours=hour), "x": x, "y": 10 * x}


FIRST_BUILD = [event("a", 0, 1), event("b", 100, 2)]


class Site:
    """One source, with a history table that has event ids and one that has none."""

    def __init__(self, project):
        self.project = project
        project.source("events", COLUMNS, FIRST_BUILD)
        for name in ("by_id", "by_time"):
            project.model(f"{name}_latest", latest_of(f"ref('{name}')"))
        self.build(FIRST_BUILD)

    def build(self, events, features=FEATURES):
        self.project.load("events", COLUMNS, events)
        for name, meta in (("by_id", {"event_id_column": "id"}), ("by_time", {})):
            self.project.model(
                name, history_of("source('raw', 'events')"), {**KEYED, **meta, "features": features}
            )
        self.project.dbt("run")

    def engine(self, path=None):
        return FeatureEngine.from_dbt(self.project.path, offline_path=path, clock="event")


@pytest.fixture(scope="module")
def shared_site(new_project):
    return Site(new_project())


@pytest.fixture
def site(shared_site):
    if len(shared_site.project.rows("by_time")) != len(FIRST_BUILD):  # each test that builds adds an event
        shared_site.build(FIRST_BUILD)
    return shared_site


def totals(engine, k=1, feature="total"):
    return [engine.get_online_features(entity, k=k)[feature] for entity in ("by_id", "by_time")]


def test_a_restart_on_the_same_build_has_every_acknowledged_event(site, tmp_path):
    program = f"""
import os, signal
from dbt_feature_store import FeatureEngine
fe = FeatureEngine.from_dbt({str(site.project.path)!r}, offline_path={str(tmp_path)!r})
fe.update({{"id": "late", "k": 1, "ts": "2024-01-01T05:00", "x": 4}})
fe.update({{"ID": "new", "K": 1, "TS": "2024-01-05T05:00", "X": 8, "unread": object()}})
os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -9
    reader = site.engine(tmp_path)
    assert (totals(reader), totals(reader, feature="recent")) == ([15, 15], [10, 10])
    with site.engine(tmp_path) as engine:
        assert engine.update(event("late", 5, 4))["by_id"]["total"] == 15
        engine.compute(pd.DataFrame([event("b", 100, 2), event("c", 102, 16)]))
    assert reader.update(event("d", 103, 32))["by_id"]["total"] == 63  # it first reads what it has missed
    assert [record.value for record in reader.get_offline_features("by_id", "total", k=1)] == [7, 15, 31, 63]


def test_python_features_are_served_beside_the_projects(site):
    engine = site.engine()
    engine.register(Feature("top", Entity("by_id", "k"), "max", on="y"))
    with pytest.raises(ValueError, match="already has a feature named 'n'"):
        engine.register(Feature("n", Entity("by_id", "k"), "count"))
    expected = {"n": 3, "total": 7, "recent": 6, "top": None}  # it lacks the built events
    assert engine.update(event("c", 101, 4))["by_id"] == expected
    engine.compute(pd.DataFrame(FIRST_BUILD))
    engine.refresh()
    assert engine.get_online_features("by_id", k=1) == expected | {"top": 40}


def test_a_late_retry_counts_once(site):
    engine = site.engine()
    engine.update_many([event("c", 101, 4), event("d", 200, 8), event("c", 101, 4)])
    assert totals(engine)[0] == 15
    engine.refresh()
    assert totals(engine)[0] == 15


def test_a_late_event_without_an_id_survives_a_refresh_with_no_new_build(site):
    engine = site.engine()
    engine.update(event(None, 50, 100))
    assert engine.refresh() == {"kept": 1, "superseded": 0}
    assert totals(engine) == [103, 103]


def test_a_failed_refresh_leaves_the_old_state_serving(site):
    engine, manifest = site.engine(), site.project.path / "target/manifest.json"
    engine.update(event("c", 101, 4))
    hidden = manifest.rename(manifest.with_name("hidden"))
    with pytest.raises(ProjectError):
        engine.refresh()
    hidden.rename(manifest)
    assert totals(engine) == [7, 7]
    assert engine.refresh() == {"kept": 1, "superseded": 0}


@pytest.mark.parametrize("on_disk", [False, True])
def test_lookups_and_updates_go_on_during_refreshes(site, tmp_path, on_disk):
    engine, done, counts = site.engine(tmp_path if on_disk else None), threading.Event(), []

    def feed():
        while not done.wait(0.0005):
            engine.update(event(f"e{len(counts)}", 101, 1))
            counts.append(totals(engine, feature="n"))

    feeder = threading.Thread(target=feed)
    feeder.start()
    for _ in range(3):
        engine.refresh()
    done.set()
    feeder.join()
    assert len(counts) > 3
    assert counts == [[n, n] for n in range(3, len(counts) + 3)]
    assert engine.refresh() == {"kept": len(counts), "superseded": 0}


def test_the_warehouse_wins_and_what_it_lacks_is_kept(site, tmp_path):
    engines = [site.engine(), site.engine(tmp_path)]
    received = [
        event("old", 1, 4),
        event("corrected", 101, 8),
        event("missed", 102, 16),
        event("new", 200, 32),
    ]
    for engine in engines:
        engine.update_many(received)
        assert engine.update(event("a", 0, 1))["by_id"]["total"] == 64  # a retry, too late to be known
    # "b" is deleted, and "missed" has not reached the warehouse although a later event has.
    built = [event("a", 0, 1), received[0], event("corrected", 101, 1000), event("other", 103, 0, k=2)]
    site.build(built)
    assert totals(site.engine(tmp_path)) == [1053, 1037]
    for engine in engines:
        assert engine.refresh() == {"kept": 2, "superseded": 3}
        assert totals(engine) == [1053, 1037]

    site.build([built[0], built[3], received[2], received[3], event("more", 0, 0, k=2)])
    engines[1].close()
    engines[1] = site.engine(tmp_path)
    assert totals(engines[1]) == [49, 49]  # events that a build has held and deleted do not come back
    assert engines[0].refresh() == {"kept": 0, "superseded": 2}
    assert totals(engines[0]) == [49, 49]


def test_kept_events_count_in_a_new_feature(site):
    whole, partial = site.engine(), site.engine()
    whole.update(event("c", 101, 4))
    partial.update({name: value for name, value in event("c", 101, 4).items() if name != "y"})
    site.build(
        [*FIRST_BUILD, event("z", 0, 0)], [*FEATURES, {"name": "ys", "aggregation": "sum", "column": "y"}]
    )
    whole.refresh()
    assert totals(whole, feature="ys") == [70, 70]
    partial.refresh()
    assert (totals(partial), totals(partial, feature="ys")) == ([7, 7], [30, 30])


def test_an_event_that_a_date_column_holds_is_superseded(new_project):
    project, columns = new_project(), {"k": "int", "ts": "date"}
    built = [{"k": 1, "ts": date(2024, 1, 1)}, {"k": 1, "ts": date(2024, 1, 2)}]
    project.source("events", columns, built[:1])
    project.model("days", history_of("source('raw', 'events')"), {**KEYED, "features": FEATURES[:1]})
    project.model("days_latest", latest_of("ref('days')"))
    project.dbt("run")
    engine = FeatureEngine.from_dbt(project.path, offline_path=None)
    engine.update({"k": 1, "ts": "2024-01-02 10:30"})
    project.load("events", columns, built)
    project.dbt("run")
    assert engine.refresh() == {"kept": 0, "superseded": 1}
    assert engine.get_online_features("days", k=1) == {"n": 2}
