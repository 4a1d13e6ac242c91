"""Reads cases/. A file is one feature table, and each case in it has a key of its own.

    columns: {ts: timestamp, v: float}    # the types of warehouses.py
    meta: {features: [...]}               # as in schema.yml; without `features`, a plain table
    cases:
      what the case shows:
        rows: [[1, 10], [2]]              # in order of arrival; what is left out is null
        built: 1                          # how many are in the partial build; by default half
        expect:
          - {at: 2, v_sum: 10}            # the value at a moment
          - {before: 2, v_sum: 10}        # and what a label there sees

A time is a number of hours after `START`, or a timestamp. With an `entity_column`, expectations give a `key`.
"""

from datetime import datetime, timedelta
from decimal import Decimal
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import yaml
from scenarios import Scenario

# New York's clocks go forward 31 hours later.
START = datetime(2024, 3, 9)


class Expectation(NamedTuple):
    key: tuple
    moment: datetime | None
    inclusive: bool
    values: dict


def moment(value):
    return START + timedelta(hours=value) if isinstance(value, int | float) else value


CONVERSIONS = {
    "date": moment,
    "decimal": lambda value: Decimal(str(value)),
    "float": float,
    "timestamp": moment,
    "timestamptz": moment,
}


def typed(columns, values):
    return {
        name: CONVERSIONS[kind](value) if kind in CONVERSIONS and value is not None else value
        for (name, kind), value in zip_longest(columns.items(), values)
    }


def expectation(case, written):
    values = dict(written)
    inclusive = "at" in values
    key = (case, *values.pop("key", []))
    return Expectation(key, moment(values.pop("at" if inclusive else "before")), inclusive, values)


def read(path: Path) -> tuple[Scenario, list[Expectation]]:
    file = yaml.safe_load(path.read_text(encoding="utf-8"))
    columns = {"case_name": "text", **file["columns"]}
    keys = ["case_name", *file["meta"].get("entity_column", [])]
    meta = {**file["meta"], "entity_column": keys, "timestamp_column": "ts"}
    early, late, expectations = [], [], []
    for name, case in file["cases"].items():
        rows = [typed(columns, [name, *row]) for row in case["rows"]]
        built = case.get("built", len(rows) // 2)
        early += rows[:built]
        late += rows[built:]
        expectations += [expectation(name, written) for written in case["expect"]]
    probes = [(each.key, each.moment) for each in expectations]
    return Scenario(path.stem, columns, meta, early, late, probes, as_of=moment(2.5)), expectations


CASE_FILES = [read(path) for path in sorted(Path(__file__).with_name("cases").glob("*.yml"))]
