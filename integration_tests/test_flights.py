"""The flights example against brute force: on its seeds, and with `pytest -m year -s` on the full year."""

import time
from datetime import timedelta
from random import Random
from types import SimpleNamespace

import cut_seeds
import demo
import pandas as pd
import pyarrow as pa
import pytest
import yaml
from brute_force import History, Plain, listed
from expressions import SQL
from paths import assert_agree, pick, read, serve
from projects import PACKAGE

WEATHER = ["temp", "wind_speed", "precip", "visib"]
PREFIXES = {"plane": "plane_", "airport": "airport_", "airport_carrier": "carrier_"}
FLIGHT_TYPES = {
    **dict.fromkeys(["tailnum", "carrier", "origin", "dest"], "text"),
    "flight_id": "int",
    "scheduled_at": "timestamp",
    "dep_delay": "int",
}


def meta(name):
    files = [
        yaml.safe_load((PACKAGE / kind / f"{kind}.yml").read_text())[kind] for kind in ("models", "seeds")
    ]
    [node] = [node for nodes in files for node in nodes if node["name"] == name]
    return node["config"]["meta"]["feature_store"]


def records(frame):
    return pa.Table.from_pandas(frame, preserve_index=False).to_pylist()


def build(project, cut, *, seeded):
    """Build and test the example on what was known before `cut`, as a project that turns it on."""
    settings = yaml.safe_load((project.path / "dbt_project.yml").read_text())
    project.write("dbt_project.yml", {**settings, "vars": {"feature_store_demo": True}})
    flights, weather = cut_seeds.flights(), cut_seeds.weather()
    built, reports = records(flights[flights.departed_at < cut]), records(weather[weather.known_at < cut])
    if not seeded:
        project.load("nyc13_flights", FLIGHT_TYPES, built)
        types = {"origin": "text", "known_at": "timestamp", **dict.fromkeys(WEATHER, "float")}
        project.load("nyc13_weather", types, reports)
    return SimpleNamespace(
        project=project,
        run=project.dbt("build", *([] if seeded else ["--exclude-resource-type", "seed"])),
        flights=built,
        later=records(flights[flights.departed_at.between(cut, cut + timedelta(days=1), inclusive="left")]),
        weather=Plain(meta("nyc13_weather"), reports, columns=WEATHER),
    )


@pytest.fixture(scope="module")
def weeks(new_project):
    return build(new_project(), cut_seeds.CUT, seeded=True)


@pytest.fixture(scope="module")
def year(new_project):
    example = build(new_project(), pd.Timestamp("2013-12-30 20:00"), seeded=False)
    print(f"\n{len(example.flights):,} flights")
    for name, result in example.run.nodes.items():
        print(f"{result.execution_time:6.1f} s  {name}")
    return example


@pytest.fixture(
    params=[("weeks", 15), pytest.param(("year", 200), marks=pytest.mark.year)], ids=lambda p: p[0]
)
def example(request):
    name, size = request.param
    example = request.getfixturevalue(name)
    example.tables = {e: History(meta(f"nyc13_{e}_features"), example.flights, SQL) for e in PREFIXES}
    example.sample = lambda rows: Random(0).sample(rows, size)
    return example


def test_training_rows(example):
    def answers():
        rows = sorted(read(example.project, "nyc13_training_set"), key=lambda row: row["flight_id"])
        flights = sorted(example.flights, key=lambda flight: flight["flight_id"])
        yield "labels", [row["flight_id"] for row in rows], [flight["flight_id"] for flight in flights]
        for row, flight in example.sample(list(zip(rows, flights, strict=True))):
            moment = flight["scheduled_at"] - timedelta(hours=1)
            for prefix, table in [
                *((PREFIXES[e], t) for e, t in example.tables.items()),
                ("", example.weather),
            ]:
                expected = table.at(table.key(flight), moment, inclusive=False)
                yield flight, pick(row, expected, prefix), expected

    assert_agree(answers())


def test_latest_rows(example):
    def answers():
        for name, table in [*example.tables.items(), ("weather", example.weather)]:
            rows = read(example.project, f"nyc13_{name}_latest")
            yield name, sorted(map(table.key, rows)), sorted(table.rows)
            moment = max(map(table.newest, table.rows))
            for row in rows:
                expected = table.at(table.key(row), moment)
                yield table.key(row), pick(row, expected), expected

    assert_agree(answers())


def test_lookups_after_hydration_and_updates(example):
    def lookups(flights, moment):
        for flight in flights:
            for entity, table in example.tables.items():
                expected = table.at(table.key(flight), moment)
                if entity == "airport":
                    expected |= example.weather.at(table.key(flight), moment)
                key = pick(flight, listed(table.meta["entity_column"]))
                yield (key, moment), engine.get_online_features(entity, as_of=moment, **key), expected

    started = time.perf_counter()
    engine = serve(example.project)
    print(f"\nHydrated in {time.perf_counter() - started:.1f} s")
    assert_agree(lookups(example.sample(example.flights), example.later[0]["departed_at"]))

    checked = example.sample(example.later)
    for flight in example.later:
        engine.update(flight, source="nyc13_departures")
        for table in example.tables.values():
            table.add(flight)
        if flight in checked:
            assert_agree(lookups([flight], flight["departed_at"]))


def test_the_demo_serves_new_flights_and_writes_nothing(weeks, capsys):
    if weeks.project.warehouse.profile()["type"] != "duckdb":
        pytest.skip("the demo reads DuckDB's file")
    demo.main(weeks.project.path, weeks.project.warehouse.path)
    assert "After the next 51 departures" in capsys.readouterr().out
    assert not (weeks.project.path / "offline_store").exists()


def test_predicting_at_the_scheduled_time_leaks_the_early_departures(weeks):
    """Last in this file, as it spoils the example's training set."""
    run = weeks.project.dbt("build", "-s", "nyc13_labels+", "--vars", "nyc13_minutes_ahead: 0", check=False)
    [(name, failures)] = [(name, each.failures) for name, each in run.nodes.items() if each.status == "fail"]
    early = sum(flight["dep_delay"] < 0 for flight in weeks.flights)
    assert "no_label_leak" in name
    assert failures == early
    assert early / len(weeks.flights) > 0.55


def test_the_example_is_off_for_those_who_install_the_package(project):
    project.model("mine", "select 1 as one")
    run = project.dbt("--warn-error", "build")
    assert list(run.nodes) == ["mine"]
