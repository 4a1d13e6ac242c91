"""Results as Markdown tables and a chart."""

import os
import platform
from html import escape
from importlib.metadata import version
from math import ceil, floor, log10

from .runner import Result
from .stopwatch import Stopwatch

HEADINGS = [
    "Case",
    "Events",
    "Ours",
    "Peers, fastest first",
    "Speed-up",
    "Target",
    "Result",
    "Checked",
    "Notes",
]
LEGEND = """\
Times are the best of up to three runs. Beside each is its process's peak memory, with libraries and input.
Speed-up is the fastest peer's time over ours; ">" marks a peer that was stopped.
Checked is the number of values that were compared with an independent answer."""


def preamble(command: str) -> str:
    packages = ", ".join(
        f"{name} {version(name)}" for name in ("duckdb", "polars", "pandas", "numba", "river")
    )
    machine = f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}"
    return f"`{command}` on {machine}; Python {platform.python_version()}, {packages}.\n\n{LEGEND}\n"


def section(job: str, description: str, results: list[Result]) -> str:
    rows = [HEADINGS, *map(_cells, results)]
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    lines = [f"| {' | '.join(row)} |" for row in zip(*padded, strict=True)]
    lines.insert(1, "|" + "".join("-" * (len(column[0]) + 2) + "|" for column in padded))
    return "\n".join([f"### {job}\n\n{description}", *lines, ""])


def _cells(result: Result) -> list[str]:
    contest = result.contest
    if result.failure:
        return [contest.case, f"{result.rows:,}", "", "", "", "", result.verdict, "", ""]
    peers = sorted(result.peers.items(), key=lambda peer: peer[1].seconds)
    targets = [f"{name} ≤ {limit:g}" for name, limit in contest.limits.items()]
    if target := contest.target:
        targets.insert(0, f"{target:g}x" if target >= 1 else f"≤ {1 / target:g}x the time")
    return [
        contest.case,
        f"{result.rows:,}",
        _measured(result.ours),
        "; ".join(f"{name} {_measured(watch)}" for name, watch in peers),
        _speedup(result) if peers else "",
        "; ".join(targets),
        result.verdict,
        f"{result.values_checked:,}" if result.values_checked else "no",
        "; ".join(f"{name} {_number(value)}" for name, value in result.figures.items()),
    ]


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _speedup(result: Result) -> str:
    return f"{'>' * result.fastest.timed_out}{_number(result.speedup)}x"


def _measured(watch: Stopwatch) -> str:
    unit, size = next(
        each for each in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 0)) if watch.seconds >= each[1]
    )
    time = f"{'>' * watch.timed_out}{_number(watch.seconds / (size or 1e-9))} {unit}"
    return f"{time} ({watch.memory / 1e6:,.0f} MB)" if watch.memory else time


def chart(results: list[Result]) -> str:
    """A bar for each speed-up that has a target, on a logarithmic scale, with a tick at the target."""
    ratios = [ratio for result in results for ratio in (result.speedup, result.contest.target, 1)]
    low, high = floor(log10(min(ratios))), ceil(log10(max(ratios) * 1.01))
    left, right, top, step = 330, 760, 50, 20
    bottom = top + step * len(results)

    def x(ratio: float) -> int:
        return round(left + (right - left) * (log10(ratio) - low) / (high - low))

    def text(x: int, y: int, anchor: str, content: str) -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(content)}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 830 {bottom + 10}" font-family="sans-serif" '
        'font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(
            415, 18, "middle", "Speed-up over the fastest peer. A tick is the target; orange is one not met."
        ),
    ]
    for ratio in (10.0**power for power in range(low, high + 1)):
        parts += [
            f'<path d="M{x(ratio)} {top}V{bottom}" stroke="#ccc"/>',
            text(x(ratio), 42, "middle", f"{ratio:g}x"),
        ]
    for y, result in zip(range(top + step // 2, bottom, step), results, strict=True):
        colour = "#2a7ab0" if result.verdict == "met" else "#e08a1e"
        parts += [
            text(left - 10, y + 4, "end", f"{result.job}: {result.contest.case}"),
            f'<path d="M{x(1)} {y}H{x(result.speedup)}" stroke="{colour}" stroke-width="12"/>',
            f'<path d="M{x(result.contest.target)} {y - 8}v16" stroke="black" stroke-width="2"/>',
            text(820, y + 4, "end", _speedup(result)),
        ]
    return "\n".join([*parts, "</svg>\n"])
