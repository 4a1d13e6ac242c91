"""Picks keys, and reads all that the warehouse has about them."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa

from ..features import HistoryTable
from ..project import TableModels
from ..values import read_key_column, to_list, to_micros
from .listing import greatest
from .replay import feature_names
from .rows import Key, Row, read_events, read_rows

EVALUATED_AT = "__f__evaluated_at"


@dataclass(frozen=True)
class Sample:
    """One key's rows in the source, in the history table if there is one, and in the latest model."""

    key: Key
    events: list[Row]
    history: list[Row]
    latest: list[Row]


def read_samples(models: TableModels, size: int | None, seed: int) -> list[Sample]:
    table = models.definition
    keys = _pick_keys(models, size, seed)
    if not keys:
        return []
    until = _built_until(models)
    history: list[list[Row]] = [[] for _ in keys]
    if isinstance(table, HistoryTable):
        history = read_rows(models.table, table, keys, feature_names(table), until)
    latest = read_rows(models.latest, table, keys, [EVALUATED_AT, *public_columns(models)])
    return list(map(Sample, keys, read_events(models, keys, until), history, latest, strict=False))


def public_columns(models: TableModels) -> dict[str, str]:
    """The latest model's columns of features, and the feature behind each."""
    table = models.definition
    own = {name.lower() for name in (*table.keys, table.timestamp_column)}
    names = (name for name in table.outputs if models.latest.spelling(name) and name.lower() not in own)
    return {name: table.outputs[name] for name in names}


def _pick_keys(models: TableModels, size: int | None, seed: int) -> list[Key]:
    """From every relation, so that a key which one of them lacks can be picked."""
    table = models.definition
    selects = [
        f"select {', '.join(f'{relation.column(name)} as k{n}' for n, name in enumerate(table.keys))} "
        f"from {relation.sql} as t"
        for relation in dict.fromkeys((models.source, models.table, models.latest))
    ]
    found = models.latest.warehouse.query(" union ".join(selects))
    columns = {name: read_key_column(found[n], table.types[name])[0] for n, name in enumerate(table.keys)}
    keys = pa.table(columns).drop_null().sort_by([(name, "ascending") for name in table.keys])
    if size is not None and size < len(keys):
        keys = keys.take(np.sort(np.random.default_rng(seed).choice(len(keys), size, replace=False)))
    return list(zip(*(to_list(keys[name], table.types[name]) for name in table.keys), strict=True))


def _built_until(models: TableModels) -> int:
    """The newest event in the build. The source may have gained later ones since, which is no fault."""
    now = to_micros(datetime.now(UTC))
    times = [greatest(models, "__f__newest")]
    if isinstance(models.definition, HistoryTable):
        history = models.table
        time = history.micros(models.definition.timestamp_column)
        found = history.warehouse.query(f"select max({time}) from {history.sql} as t where {time} <= {now}")
        times.append(found[0][0].as_py())
    return max((time for time in times if time is not None), default=now)
