"""A source of rows, and the tables that it feeds."""

import logging
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from ..features import respelled
from ..offline import Entry, Layout, events_stream
from ..online import Answer, Changes, Clock, LiveTable
from .entities import EntityTables

logger = logging.getLogger("dbt_feature_store")

_MOST_ROUTES = 1024


class Route(NamedTuple):
    """Where rows with certain columns go, and how they spell others: in another case, or None if absent."""

    entities: list[tuple[EntityTables, list[LiveTable]]]
    spellings: dict[str, Any]


class Source:
    """`name` is that of a dbt relation, or None where all features are declared in Python."""

    def __init__(
        self, name: str | None, tables: Sequence[LiveTable], entities: Mapping[str, EntityTables]
    ) -> None:
        self.name, self.tables, self.stream = name, tables, events_stream(name)
        self._entities = entities
        self._routes: dict[tuple[Any, ...], Route] = {}
        self._warned: set[str] = set()

    def take(
        self, row: dict[str, Any], clock: Clock, changes: Changes, entries: list[Entry]
    ) -> dict[str, Answer]:
        """Inserts the row's event and reads its answers. Unless it is a retry, it gets an entry to store."""
        entities, spellings = self._routes.get(tuple(row)) or self.route(tuple(row), "row")
        if spellings:
            row = row | {name: row.get(spelling) for name, spelling in spellings.items()}
        answers: dict[str, Answer] = {}
        history: dict[Layout, tuple[Any, ...]] = {}
        for entity, tables in entities:
            arrivals = []
            for table in tables:
                arrival = table.take(row, changes)
                time, column = arrival.event[0], table.definition.timestamp_column
                if time > clock.latest_allowed:
                    clock.refuse_future(time, column)
                if arrival.key is not None:
                    arrivals.append(arrival)
            if arrivals:
                answers[entity.name] = entity.answer(arrivals, clock, history)
        if history or (entities and not answers):  # a row whose keys are null may have one of a later entity
            entries.append((row, column, time, history))
        return answers

    def route(self, names: Collection[Any], what: str) -> Route:
        """Raises ValueError if a column is missing, other than the keys of some of the entities."""
        by_entity: dict[str, list[LiveTable]] = {}
        spellings, skipped = dict[str, Any](), dict[str, str]()
        for table in self.tables:
            definition = table.definition
            needed = (definition.timestamp_column, *definition.columns)
            found = respelled(needed, names)
            found = {name: None for name in definition.optional_columns if name not in names} | found
            missing = [name for name in needed if name not in names and name not in found]
            keyless = [name for name in missing if name in definition.keys]
            if definition.timestamp_column in missing:
                raise lacking(what, f"timestamp column {definition.timestamp_column!r}", names)
            if missing and not keyless:
                raise lacking(what, f"column {missing[0]!r}, which '{definition.name}' reads", names)
            if keyless:
                skipped[definition.entity] = keyless[0]
            else:
                by_entity.setdefault(definition.entity, []).append(table)
                spellings |= found
        if skipped and not by_entity:
            raise lacking(
                what, f"key column {' or '.join(map(repr, dict.fromkeys(skipped.values())))}", names
            )
        for entity, key in skipped.items():
            if what != "row" or entity not in self._warned:
                self._warned.add(entity)
                logger.warning("the %s has no key column %r, so '%s' is skipped", what, key, entity)
        route = Route([(self._entities[name], tables) for name, tables in by_entity.items()], spellings)
        if len(self._routes) < _MOST_ROUTES:
            self._routes[tuple(names)] = route
        return route


def lacking(what: str, column: str, names: Collection[Any]) -> ValueError:
    return ValueError(f"the {what} has no {column}; it has {', '.join(map(repr, names)) or 'no columns'}")
