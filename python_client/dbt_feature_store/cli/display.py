"""Results as tables for a terminal."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

if TYPE_CHECKING:
    from ..inspection import Explanation, FeatureInfo, Verification

_UNITS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}


def show_features(features: list[FeatureInfo]) -> None:
    for _, group in groupby(features, lambda feature: feature.table):
        rows = list(group)
        first = rows[0]
        _say(f"{first.entity} ({', '.join(first.keys)}), from {first.table}", style="bold")
        _say(f"Newest event: {_freshness(first)}")
        _table(
            ["feature", "definition", "window", "description"],
            (
                [row.name, row.definition + " (by DuckDB)" * row.by_duckdb, row.window or "", row.description]
                for row in rows
            ),
        )


def show_values(values: Mapping[str, Any]) -> None:
    _table(["feature", "value"], values.items())


def show_explanation(found: Explanation, limit: int) -> None:
    _say(f"{found.name} = {_text(found.value)}", style="bold")
    _say(f"Definition: {found.definition}")
    if found.description:
        _say(f"Description: {found.description}")
    if found.inputs:
        _say(f"At: {_text(found.as_of)} UTC\n")
        for each in found.inputs:
            show_explanation(each, limit)
        return
    start = f"from {_text(found.start)}" if found.start else "all events up"
    _say(f"Window: {start} to {_text(found.as_of)} UTC, inclusive")
    shown = found.events[max(len(found.events) - limit, 0) :]
    notes = [
        f"Events: {len(found.events)}",
        *([f"the newest {len(shown)} shown"] if len(shown) < len(found.events) else []),
        *([f"{found.filtered_out} more fail the condition"] if found.filtered_out else []),
        *([f"{found.received} received since the build"] if found.received else []),
    ]
    _say("; ".join(notes))
    if shown:
        _table(shown[0], (event.values() for event in shown))


def show_verification(result: Verification) -> None:
    _table(
        ["table", "keys", "events", "values compared", "differences"],
        ([each.table, each.keys, each.events, each.values, each.differences] for each in result.tables),
    )
    if result.ok:
        _say("Python computes what dbt built.", style="green")
        return
    _table(
        ["relation", "key", "at", "feature", "from dbt", "replayed"],
        ([d.relation, _key(d.key), d.at, d.feature, d.built, d.replayed] for d in result.differences),
    )
    total = sum(each.differences for each in result.tables)
    _say(f"Differences: {total}. If the events have changed since the build, run `dbt build`.", style="red")


def _freshness(feature: FeatureInfo) -> str:
    if feature.age_seconds is None:
        return "none"
    age = abs(feature.age_seconds)
    amount = next((f"{int(age // size)}{unit}" for unit, size in _UNITS.items() if age >= size), "0s")
    return f"{_text(feature.newest_event)} UTC, {amount} {'ago' if feature.age_seconds >= 0 else 'ahead'}"


def _key(key: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={value}" for name, value in key.items())


def _text(value: object) -> str:
    if value is None:
        return "null"
    if isinstance(value, datetime):
        return value.isoformat(" ")
    text = f"{value:.12g}" if isinstance(value, float) else str(value)
    # Data must not be able to send control codes to the terminal.
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text.strip("\n"))


def _console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 1000  # one row a line, for grep
    return console


def _say(text: str, style: str | None = None) -> None:
    _console().print(text, style=style)


def _table(headers: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    table = Table(
        *(Column(header, overflow="fold") for header in headers), box=box.SIMPLE_HEAD, show_edge=False
    )
    for row in rows:
        table.add_row(*map(_text, row))
    _console().print("", table, "")
