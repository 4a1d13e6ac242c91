"""When two values of a feature count as equal. Floats may differ by 1e-9 of the values in the window."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from math import isclose, isfinite
from typing import Any

from ..expressions import Expression
from ..features import AGGREGATIONS, HistoryTable, PlainTable, Reads
from ..values import FLOAT, type_of
from .rows import evaluate

TOLERANCE = 1e-9
_EXTREMES = ("min", "max")

Values = Mapping[str, Any]


def with_extremes(table: HistoryTable | PlainTable) -> HistoryTable | PlainTable:
    """The table with private features that tell how large the values behind each sum, mean and std are."""
    if isinstance(table, PlainTable):
        return table
    extremes = [
        replace(feature, name=f"__f__{name}_{feature.name}", aggregation=AGGREGATIONS[name])
        for feature in table.aggregates
        if feature.aggregation and feature.aggregation.reads is Reads.NUMBER
        for name in _EXTREMES
    ]
    return replace(table, aggregates=(*table.aggregates, *extremes))


def disagreements(table: HistoryTable | PlainTable, built: Values, replayed: Values) -> Iterator[str]:
    """The features of `built` that differ. `replayed` comes from the table `with_extremes`."""
    for name, value in built.items():
        if value == replayed[name] or _agree(value, replayed[name], _scale(name, replayed)):
            continue
        derived = table.derived if isinstance(table, HistoryTable) else ()
        if not any(
            f.name == name and _follows(value, replayed[name], f.expression, built, replayed) for f in derived
        ):
            yield name


def _agree(built: Any, replayed: Any, scale: float = 0.0) -> bool:
    if isinstance(replayed, float) and isinstance(built, float | Decimal):
        return isclose(built, replayed, rel_tol=TOLERANCE, abs_tol=TOLERANCE * scale)
    return bool(built == replayed)


def _scale(name: str, replayed: Values) -> float:
    sizes = (replayed.get(f"__f__{extreme}_{name}") for extreme in _EXTREMES)
    return max((abs(size) for size in sizes if isinstance(size, int | float) and isfinite(size)), default=0.0)


def _follows(value: Any, expected: Any, expression: Expression, built: Values, replayed: Values) -> bool:
    """An expression can magnify its inputs' rounding, so it is also right if it follows from dbt's inputs."""
    if any(name not in built for name in expression.columns):
        return _agree(value, expected, max(_scale(name, replayed) for name in expression.columns))
    inputs = {name: built[name] for name in expression.columns}
    inputs |= {name: float(number) for name, number in inputs.items() if type(number) in (int, Decimal)}
    types = {name: FLOAT if each is None else type_of(each) for name, each in inputs.items()}
    try:
        [result] = evaluate(expression, [inputs], types)
    except ValueError:
        return False
    return _agree(value, float(result) if isinstance(result, Decimal) else result)
