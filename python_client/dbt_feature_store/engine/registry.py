"""Features registered in Python."""

from collections.abc import Iterable

from ..features import Feature, HistoryTable
from ..features.tables import MOST_FEATURES
lazy from ..batch.fingerprint import fingerprint


class Registry:
    def __init__(self, timestamp_column: str, event_id_column: str | None) -> None:
        if not isinstance(timestamp_column, str):
            raise ValueError(f"timestamp_col {timestamp_column!r} is not a column name")
        if not isinstance(event_id_column, str | None) or event_id_column == timestamp_column:
            raise ValueError(f"event_id_col {event_id_column!r} must name one column, and not the timestamp")
        self.timestamp_column = timestamp_column
        self.event_id_column = event_id_column
        self.features: dict[str, dict[str, Feature]] = {}  # by entity and name

    def add(self, feature: Feature) -> bool:
        """Whether it is new."""
        entity = feature.entity
        known = self.features.get(entity.name, {})
        if feature.name in known:
            if not _same(known[feature.name], feature):
                raise ValueError(f"'{entity.name}' already has a different feature named {feature.name!r}")
            return False
        if known and (other := next(iter(known.values())).entity) != entity:
            raise ValueError(
                f"'{entity.name}' is keyed by {list(other.keys)}, and again by {list(entity.keys)}"
            )
        if self.timestamp_column in entity.keys:
            raise ValueError(f"'{entity.name}' cannot be keyed by the timestamp column")
        if len(known) >= MOST_FEATURES:
            raise ValueError(f"'{entity.name}' has {MOST_FEATURES} features, which is the limit")
        self.features[entity.name] = known | {feature.name: feature}
        return True

    def table(self, features: Iterable[Feature]) -> HistoryTable:
        """Of features that share an entity."""
        own = list(features)
        return HistoryTable(
            name=own[0].entity.name,
            entity=own[0].entity.name,
            keys=own[0].entity.keys,
            timestamp_column=self.timestamp_column,
            event_id_column=self.event_id_column,
            outputs={feature.name: feature.name for feature in own},
            aggregates=tuple(feature.definition for feature in own),
        )


def _same(a: Feature, b: Feature) -> bool:
    """Running a notebook's cell again makes new lambdas, which are the same feature."""
    if a == b or a.entity != b.entity:
        return a == b
    if a.definition.needs_frame or b.definition.needs_frame:
        return fingerprint([a.definition]) == fingerprint([b.definition])
    return (a.definition.state_id, a.definition.window) == (b.definition.state_id, b.definition.window)
