"""The tables of one entity, which answer together and for one moment."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..features import LATENESS, NEVER, respelled
from ..offline import Layout
from ..online import Answer, Arrival, Clock, Key, LiveTable, parts_of, wall_time
from ..values import from_micros


class EntityTables:
    def __init__(self, name: str, tables: Sequence[LiveTable]) -> None:
        self.name, self.tables, self.keys = name, tables, tables[0].definition.keys
        self.features: list[str] = []
        for table in tables:
            check_together(name, self.keys, table.definition.keys, self.features, table.definition.outputs)
            self.features += table.definition.outputs
        self._key_set = set(self.keys)

    def look_up(self, parts: Mapping[str, object], now: int, as_of: int | None, clock: Clock) -> Answer:
        """At `as_of`, or else at `now` or the key's newest event, whichever is later."""
        if parts.keys() != self._key_set:
            parts = key_parts(self.name, self.keys, parts)
        found = []
        for table in self.tables:
            if (key := self._key_in(table, parts)) is None:
                return dict.fromkeys(self.features)  # as for a label with a null key
            if timeline := table.find(key):
                if as_of is not None and as_of < min(timeline.times[-1], wall_time()) - LATENESS:
                    raise ValueError(
                        f"as_of {from_micros(as_of)} is over five minutes before this key's newest event, at "
                        f"{from_micros(timeline.times[-1])}; for the past, use create_dataset in dbt"
                    )
                if timeline.newest > now:
                    now = max(now, clock.latest(timeline))
            found.append((table, key, timeline))
        answer: Answer = {}
        for table, key, timeline in found:
            values = table.read(key, timeline, now if as_of is None else as_of, is_lookup=True)
            answer = answer | values if answer else values
        return answer

    def answer(self, arrivals: list[Arrival], clock: Clock, history: dict[Layout, tuple[Any, ...]]) -> Answer:
        """For the event's own moment, unless it is very late. Adds each table's part to `history`."""
        if len(arrivals) < len(self.tables):
            arrivals = self._in_every_table(arrivals)
        moment = latest = NEVER
        for arrival in arrivals:
            if arrival.moment > moment:
                moment = arrival.moment
            if arrival.timeline and arrival.timeline.newest > moment + LATENESS:
                latest = max(latest, clock.latest(arrival.timeline))
        if moment < latest - LATENESS:
            moment = latest
        answer: Answer = {}
        for arrival in arrivals:
            table = arrival.table
            values = table.read(arrival.key, arrival.timeline_at(moment), moment)
            if arrival.is_new:
                history[table.evaluator.layout] = (moment, *parts_of(arrival.key), *values.values())
            answer = answer | values if answer else values
        return answer

    def _in_every_table(self, arrivals: list[Arrival]) -> list[Arrival]:
        """The tables that another source feeds are only read."""
        known, first = {arrival.table: arrival for arrival in arrivals}, arrivals[0]
        parts = key_parts(
            self.name, self.keys, dict(zip(first.table.definition.keys, parts_of(first.key), strict=True))
        )
        for table in self.tables:
            if table not in known:
                key = self._key_in(table, parts)
                known[table] = Arrival(table, key, (), table.find(key))
        return [known[table] for table in self.tables]

    def _key_in(self, table: LiveTable, parts: Mapping[str, object]) -> Key:
        """Tables may spell or type a key differently. One that only some can hold is unseen in the others."""
        try:
            return self._key(table, parts)
        except ValueError:
            for other in self.tables:
                with suppress(ValueError):
                    return None if self._key(other, parts) is None else object()
            raise

    def _key(self, table: LiveTable, parts: Mapping[str, object]) -> Key:
        keys = table.definition.keys
        return table.evaluator.parser.key(parts if keys == self.keys else key_parts(self.name, keys, parts))


def check_together(
    entity: str,
    keys: Sequence[str],
    other_keys: Sequence[str],
    names: Collection[str],
    other_names: Iterable[str],
) -> None:
    if sorted(map(str.lower, keys)) != sorted(map(str.lower, other_keys)):
        raise ValueError(f"'{entity}' is keyed by {list(keys)}, and again by {list(other_keys)}")
    if repeated := [name for name in other_names if name in names]:
        raise ValueError(f"'{entity}' already has a feature named {repeated[0]!r}")


def key_parts(entity: str, keys: Sequence[str], parts: Mapping[str, object]) -> dict[str, object]:
    spellings = respelled(keys, parts)
    if len(parts) != len(keys) or any(key not in parts and key not in spellings for key in keys):
        raise ValueError(
            f"'{entity}' is looked up by {', '.join(keys)}, but got {', '.join(map(str, parts)) or 'nothing'}"
        )
    return {key: parts[spellings.get(key, key)] for key in keys}
