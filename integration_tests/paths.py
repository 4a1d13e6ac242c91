"""Every way to get a feature's value, each set beside what brute force gives.

A path is a generator of `(question, answer, brute force's answer)`.
"""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cached_property

import pandas as pd
import pyarrow as pa
import pytest
from brute_force import nulls_lowest
from dbt_feature_store import FeatureEngine
from live_answers import LATENESS, newest_moment, take
from projects import arrow


class Builds:
    """The scenarios built three times, each in one dbt run: over all rows, the early rows, and none."""

    def __init__(self, new_project, scenarios, tests=()):
        self.new_project = new_project
        self.scenarios = scenarios
        self.tests = tests
        self.engines = {}

    def build(self, rows_of, *, offline=False):
        project = self.new_project()
        for scenario in self.scenarios:
            scenario.add_served_models(project, rows_of(scenario), self.tests if offline else ())
            if offline:
                scenario.add_offline_models(project, self.tests)
        project.dbt("run")
        return project

    @cached_property
    def full(self):
        return self.build(lambda scenario: scenario.rows, offline=True)

    @cached_property
    def partial(self):
        return self.build(lambda scenario: scenario.early)

    @cached_property
    def empty(self):
        return self.build(lambda scenario: [])

    def engine(self, project, purpose):
        """Scenarios share an engine, as each is an entity of its own."""
        if (project, purpose) not in self.engines:
            self.engines[project, purpose] = serve(project)
        return self.engines[project, purpose]


def serve(project, clock="event"):
    return FeatureEngine.from_dbt(project.path, offline_path=None, clock=clock)


def plain(value):
    """A warehouse's date or timestamp as naive UTC, and its decimal as a Python number."""
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if isinstance(value, datetime):
        return value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
    return datetime.combine(value, time()) if isinstance(value, date) else value


def read(project, table):
    return [{name: plain(value) for name, value in row.items()} for row in project.rows(table)]


def pick(row, names, prefix=""):
    return {name: row[prefix + name] for name in names}


def history(builds, scenario):
    table = scenario.reference(scenario.rows)

    def events(rows):
        return sorted(nulls_lowest(*table.key(row), table.time(row), table.event_id(row)) for row in rows)

    rows = read(builds.full, f"{scenario.name}_history")
    yield "which events", events(rows), events(row for kept in table.rows.values() for row in kept)
    for row in rows:
        question = table.key(row), table.time(row)
        yield question, pick(row, scenario.features), table.at(*question)


def training_set(builds, scenario):
    table = scenario.reference(scenario.rows)
    rows = sorted(read(builds.full, f"{scenario.name}_training"), key=lambda row: row["probe"])
    yield "which labels", [(table.key(row), row["asked_at"]) for row in rows], scenario.probes
    for row, probe in zip(rows, scenario.probes, strict=True):
        yield ("before", probe), pick(row, scenario.features, "before_"), table.at(*probe, inclusive=False)
        yield ("at", probe), pick(row, scenario.features, "at_"), table.at(*probe)


def latest_rows(scenario, table, rows, moment):
    newest = [(key, table.newest(key)) for key in table.rows]
    yield "which keys", sorted((table.key(row), table.time(row)) for row in rows), sorted(newest)
    for row in rows:
        yield (table.key(row), moment), pick(row, scenario.features), table.at(table.key(row), moment)


def latest(builds, scenario):
    table = scenario.reference(scenario.rows)
    moment = max((newest_moment(table, key) for key in table.rows), default=None)
    yield from latest_rows(scenario, table, read(builds.full, f"{scenario.name}_latest"), moment)


def latest_as_of(builds, scenario):
    times = ("timestamp_column", "created_column")
    moments = [scenario.meta[name] for name in times if name in scenario.meta]
    counted = [row for rows in scenario.reference(scenario.rows).rows.values() for row in rows]
    known = [row for row in counted if all(not row[c] or row[c] <= scenario.as_of for c in moments)]
    rows = read(builds.full, f"{scenario.name}_as_of")
    yield from latest_rows(scenario, scenario.reference(known), rows, scenario.as_of)


def lookups(engine, scenario, table, probes):
    for key, moment in probes:
        if None not in (*key, moment) and (key not in table.rows or moment >= table.newest(key) - LATENESS):
            named = dict(zip(scenario.keys, key, strict=True))
            answer = engine.get_online_features(scenario.name, as_of=moment, **named)
            yield ("lookup", key, moment), answer, table.at(key, moment)


def stream(engine, scenario, built, rows):
    """Feed `rows` one by one. Lookups come before each, so one that looks ahead must change nothing."""
    table = scenario.reference(built)
    for row in rows:
        key = table.key(row)
        yield from lookups(engine, scenario, table, [probe for probe in scenario.probes if probe[0] == key])
        if table.time(row) is None:
            with pytest.raises(ValueError, match=scenario.meta["timestamp_column"]):
                engine.update(row, source=scenario.source)
            continue
        answer = engine.update(row, source=scenario.source)
        expected = {} if None in key else {scenario.name: take(table, row)[1]}
        yield ("update", row), answer, expected
    yield from lookups(engine, scenario, table, scenario.probes)


def batch(engine, scenario, built, rows):
    """`compute()` is `update()` in timestamp order on `rows` alone. The engine takes in the new ones."""
    table, served = scenario.reference([]), scenario.reference(built)
    unpaired = [row for own in served.rows.values() for row in own]
    frame = arrow(scenario.columns, rows).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    try:
        engine.compute(frame, source=scenario.source)
    except ValueError as error:  # some are among a key's summarised events, so only `update()` takes them
        assert "cannot tell" in str(error)
        yield from stream(engine, scenario, built, rows)
        return
    answers = frame.astype(object).where(frame.notna(), None).to_dict("records")
    for row, answer in sorted(zip(rows, answers, strict=True), key=lambda x: nulls_lowest(table.time(x[0]))):
        expected = table.at((None,), None)
        if None not in (*table.key(row), table.time(row)):
            _, expected, is_new = take(table, row)
            if row in unpaired:
                unpaired.remove(row)
            elif is_new:
                served.add(row)
        yield ("compute", row), pick(answer, scenario.features, f"{scenario.name}:"), expected
    yield from lookups(engine, scenario, served, scenario.probes)


def hydrated(builds, scenario):
    return stream(builds.engine(builds.full, stream), scenario, scenario.rows, [])


def update_from_nothing(builds, scenario):
    return stream(builds.engine(builds.empty, stream), scenario, [], scenario.rows)


def update_after_hydration(builds, scenario):
    return stream(builds.engine(builds.partial, stream), scenario, scenario.early, scenario.late)


def compute_from_nothing(builds, scenario):
    return batch(builds.engine(builds.empty, batch), scenario, [], scenario.rows)


def compute_after_hydration(builds, scenario):
    return batch(builds.engine(builds.partial, batch), scenario, scenario.early, scenario.late)


PATHS = [
    history,
    training_set,
    latest,
    latest_as_of,
    hydrated,
    update_from_nothing,
    update_after_hydration,
    compute_from_nothing,
    compute_after_hydration,
]


def every_path(scenarios):
    """Parameters for a test that takes `scenario` and `path`."""
    pairs = [(s, path) for s in scenarios for path in PATHS if s.is_history or path is not history]
    ids = [f"{scenario.name}-{path.__name__}" for scenario, path in pairs]
    return pytest.mark.parametrize(("scenario", "path"), pairs, ids=ids)


def assert_agree(answers):
    answers = list(answers)
    assert answers, "nothing was asked"
    wrong = [
        f"{question}: {difference(answer, expected)}"
        for question, answer, expected in answers
        if expected != answer
    ]
    assert not wrong, f"{len(wrong)} of {len(answers)} answers are wrong:\n" + "\n".join(wrong[:10])


def difference(answer, expected):
    if isinstance(answer, dict) and answer.keys() == expected.keys():
        return {k: difference(answer[k], expected[k]) for k in answer if expected[k] != answer[k]}
    return f"got {answer!r}, not {expected!r}"
