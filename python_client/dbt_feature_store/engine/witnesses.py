"""The gaps of a table whose earlier events are in no store, but only in a dbt build or another table."""

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter

from ..features import HistoryTable
from ..online import Gap, Key, LiveTable, Timeline, parts_of


def gaps_beside(table: LiveTable, witnesses: Sequence[LiveTable]) -> list[Gap]:
    """`witnesses` have had every event."""
    definition = table.definition
    assert isinstance(definition, HistoryTable)
    witnesses = [witness for witness in witnesses if not witness.is_empty]
    own = sorted(map(str.lower, definition.keys))
    if alike := [other for other in witnesses if sorted(map(str.lower, other.definition.keys)) == own]:
        return [_gap(definition, witness) for witness in alike]
    if witnesses and table.count_rows() < max(witness.count_rows() for witness in witnesses):
        return [Gap.for_every_key(definition.aggregates, max(witness.newest for witness in witnesses))]
    return []


def _gap(definition: HistoryTable, witness: LiveTable) -> Gap:
    order = [list(map(str.lower, definition.keys)).index(name.lower()) for name in witness.definition.keys]
    gap = Gap.by_key(definition.aggregates, witness.newest_by_key())

    def as_in_witness(key: Key) -> Key:
        return itemgetter(*order)(parts_of(key))

    def timeline(key: Key) -> Timeline | None:
        return witness.find(as_in_witness(key))

    return replace(gap, until=lambda key: gap.until(as_in_witness(key)), witness=timeline)
