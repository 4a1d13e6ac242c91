"""Features registered in Python, and the tables and streams that they are grouped in.

An entity's features share a table, and so a stream of records, as long as they have seen the same events.
One that is registered after events have come starts a table of its own.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence

from ..definitions import Feature, HistoryTable
from ..definitions.tables import MOST_FEATURES
from ..stores import Store
from ..stores.store import Run
from ..streaming import LiveTable
from ..values import UNKNOWN, ColumnType


class Registry:
    def __init__(self, timestamp_column: str, event_id_column: str | None) -> None:
        if not isinstance(timestamp_column, str):
            raise ValueError(f"timestamp_col {timestamp_column!r} is not a column name")
        if not isinstance(event_id_column, str | None) or event_id_column == timestamp_column:
            raise ValueError(f"event_id_col {event_id_column!r} must name one column, and not the timestamp")
        self.timestamp_column = timestamp_column
        self.event_id_column = event_id_column
        self._features: dict[str, dict[str, Feature]] = {}

    def add(self, feature: Feature) -> None:
        entity = feature.entity
        known = self._features.get(entity.name, {})
        if feature.name in known:
            if not _same(known[feature.name], feature):
                raise ValueError(f"'{entity.name}' already has a different feature named {feature.name!r}")
            return
        if known and (other := next(iter(known.values())).entity) != entity:
            raise ValueError(
                f"'{entity.name}' is keyed by {list(other.keys)}, and again by {list(entity.keys)}"
            )
        if self.timestamp_column in entity.keys:
            raise ValueError(f"'{entity.name}' cannot be keyed by the timestamp column")
        if len(known) >= MOST_FEATURES:
            raise ValueError(f"'{entity.name}' has {MOST_FEATURES} features, which is the limit")
        self._features[entity.name] = known | {feature.name: feature}

    def tables(self, in_use: Sequence[LiveTable], streams: Mapping[str, Sequence[Run]]) -> list[LiveTable]:
        """Empty tables for the features that are in none of those in use."""
        tables: list[LiveTable] = []
        for entity, features in self._features.items():
            siblings = [table for table in in_use if table.definition.entity == entity]
            held = {name for table in siblings for name in table.definition.served}
            types = {n: t for table in siblings for n, t in table.program.types.items() if t != UNKNOWN}
            waiting = [feature for name, feature in features.items() if name not in held]
            for stream, group in _by_stream(waiting, streams, {table.stream for table in in_use}).items():
                tables.append(LiveTable.of(self._definition(group), _unlimited(types)))
                tables[-1].stream = stream
        return tables

    def _definition(self, features: Sequence[Feature]) -> HistoryTable:
        entity = features[0].entity
        return HistoryTable(
            name=entity.name,
            entity=entity.name,
            keys=entity.keys,
            timestamp_column=self.timestamp_column,
            event_id_column=self.event_id_column,
            served={feature.name: feature.name for feature in features},
            aggregates=tuple(feature.definition for feature in features),
        )


def _by_stream(
    features: Iterable[Feature], streams: Mapping[str, Sequence[Run]], taken: Collection[str]
) -> dict[str, list[Feature]]:
    """A feature goes on in the last stream that has it, and a new one joins its entity's first."""
    groups: dict[str, list[Feature]] = {}
    for feature in features:
        names = (
            Store.stream_name("history", feature.entity.name, number)
            for number in range(1, len(streams) + len(taken) + 2)
        )
        own, unused = [], []
        for name in names:
            if name not in streams:
                unused += [] if name in taken else [name]
            elif streams[name][-1].layout.keys == feature.entity.keys:
                own.append(name)
        having = [name for name in own if any(feature.name in run.layout.features for run in streams[name])]
        homes = [name for name in having[-1:] or own[:1] if name not in taken]
        groups.setdefault((homes + unused)[0], []).append(feature)
    return groups


def _unlimited(types: Mapping[str, ColumnType]) -> dict[str, ColumnType]:
    return {name: ColumnType(column_type.kind) for name, column_type in types.items()}


def _same(a: Feature, b: Feature) -> bool:
    """Running a notebook's cell again makes new lambdas, which are the same feature."""
    if a == b or a.entity != b.entity:
        return a == b
    if a.definition.needs_frame or b.definition.needs_frame:
        from ..batch.fingerprint import fingerprint

        return fingerprint([a.definition]) == fingerprint([b.definition])
    return (a.definition.state_id, a.definition.window) == (b.definition.state_id, b.definition.window)
