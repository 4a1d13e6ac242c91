"""An engine's tables, arranged by the source that feeds them and by the entity that they describe."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from ..definitions import Feature
from ..streaming import NEVER, Checked, LiveTable
from ..streaming.program import Values
from ..values import from_micros
from .inbox import Inbox

logger = logging.getLogger("dbt_feature_store")


class Feed:
    """The tables that take one source's rows."""

    def __init__(self, tables: Sequence[LiveTable], source: str | None) -> None:
        self.tables = tables
        self.source = source
        self.stream = Inbox.stream(source or "")
        self.warned: set[str] = set()

    def check(self, row: dict[str, Any]) -> list[Checked]:
        """The tables that will take the row. Raises ValueError, having changed nothing, if one cannot."""
        takers = []
        try:
            for table in self.tables:
                if checked := table.check(row):
                    takers.append(checked)
        except KeyError:
            tables, spellings = self.match(row, "row")
            row = row | {name: row[spelling] for name, spelling in spellings.items()}
            return [checked for table in tables if (checked := table.check(row))]
        return takers

    def match(self, names: Collection[Any], what: str) -> tuple[list[LiveTable], dict[str, Any]]:
        """The tables whose keys are among the columns, and the columns that are spelled in another case."""
        tables, spellings, skipped = [], dict[str, Any](), {}
        for table in self.tables:
            definition = table.definition
            needed = (definition.timestamp_column, *definition.columns)
            found = respelled(needed, names)
            missing = [name for name in needed if name not in names and name not in found]
            keyless = [name for name in missing if name in definition.keys]
            if definition.timestamp_column in missing:
                raise ValueError(f"the {what} has no timestamp column {definition.timestamp_column!r}")
            if missing and not keyless:
                raise ValueError(f"the {what} has no column {missing[0]!r}, which '{definition.name}' reads")
            if not keyless:
                tables.append(table)
                spellings |= found
            else:
                skipped[definition.entity] = keyless[0]
        for entity, key in skipped.items():
            if self.source and not tables:  # to acknowledge it would be to lose it
                raise ValueError(f"the {what} has no key column {key!r}, which rows of '{self.source}' have")
            if what != "row" or entity not in self.warned:
                self.warned.add(entity)
                logger.warning("the %s has no key column %r, so '%s' is skipped", what, key, entity)
        return tables, spellings


class Subject:
    """The tables of one entity, which answer together."""

    def __init__(self, name: str, tables: Sequence[LiveTable]) -> None:
        self.name = name
        self.tables = tables
        self.keys = tables[0].definition.keys
        self.features: list[str] = []
        for table in tables:
            definition = table.definition
            _check_together(name, self.keys, definition.keys, self.features, definition.served)
            self.features += definition.served
        self._key_set = set(self.keys)

    def read(self, parts: Mapping[str, object], now: int, as_of: int | None) -> Values:
        """At `as_of`, or else at `now` or the key's newest event, whichever is later."""
        if parts.keys() != self._key_set:
            parts = key_parts(self.name, self.keys, parts)
        found = []
        for table in self.tables:
            key = table.program.key(parts) if len(self.tables) == 1 else self._key_in(table, parts)
            if key is None:
                return dict.fromkeys(self.features)  # as for a label with a null key
            state = table.states.get(key) or table.find(key)
            if state is not None:
                if as_of is not None and as_of < state.newest:
                    raise ValueError(
                        f"as_of {from_micros(as_of)} is before this key's newest event, at "
                        f"{from_micros(state.newest)}; for the past, use create_dataset in dbt"
                    )
                if state.moment > now:
                    now = state.moment
            found.append(state)
        if as_of is not None:
            now = as_of
        if len(found) == 1:
            return table.read(state, now)
        values: Values = {}
        for table, state in zip(self.tables, found, strict=True):
            values |= table.read(state, now)
        return values

    def count_keys(self) -> int:
        return len(set().union(*(table.keys() for table in self.tables)))

    def _key_in(self, table: LiveTable, parts: Mapping[str, object]) -> object:
        """Tables may type a key differently. One that only some can hold is unseen in the others."""
        errors = []
        for other in (table, *self.tables):
            spellings = respelled(other.definition.keys, parts)
            try:
                key = other.program.key(
                    {**parts, **{name: parts[given] for name, given in spellings.items()}}
                )
                return key if other is table else object()
            except ValueError as error:
                errors.append(error)
        raise errors[0]


class Roster:
    def __init__(self, tables: Iterable[LiveTable] = ()) -> None:
        self.tables = list(tables)
        entities = dict.fromkeys(table.definition.entity for table in self.tables)
        self.subjects = {
            name: Subject(name, [table for table in self.tables if table.definition.entity == name])
            for name in entities
        }
        self.sources = list(dict.fromkeys(filter(None, (table.definition.source for table in self.tables))))
        self.feeds: dict[str | None, Feed] = {
            source: Feed([table for table in self.tables if table.definition.source == source], source)
            for source in self.sources
        }
        if len(self.sources) <= 1:  # tables declared in Python then take the same rows
            source = self.sources[0] if self.sources else None
            self.feeds[None] = self.feeds[source] = Feed(self.tables, source)
        self.moment = max((table.moment for table in self.tables), default=NEVER)
        self.has_shared_entities = len(self.subjects) < len(self.tables)

    def answer_together(self, takers: Iterable[Checked]) -> dict[str, Values]:
        """For entities with several tables: all their features, at the key's newest event in any."""
        answers = {}
        for table, _, (_, _, inputs), _ in takers:
            subject = self.subjects[table.definition.entity]
            if len(subject.tables) > 1 and subject.name not in answers:
                answers[subject.name] = subject.read(dict(zip(table.definition.keys, inputs)), NEVER, None)  # noqa: B905
        return answers

    def check_room_for(self, feature: Feature) -> None:
        """Refuses a feature that cannot be served beside the project's."""
        if len(self.sources) > 1:
            raise ValueError("features registered in Python need a project with one source of events")
        for table in self.tables:
            definition = table.definition
            if definition.in_dbt and definition.entity == feature.entity.name:
                _check_together(
                    definition.entity, definition.keys, feature.entity.keys, definition.served, [feature.name]
                )

    def feed(self, source: str | None) -> Feed:
        if source in self.feeds:
            return self.feeds[source]
        if not self.sources:
            raise ValueError(f"source={source!r} is for engines that serve a dbt project; leave it out")
        problem = "this engine has several sources" if source is None else f"source {source!r} is unknown"
        raise ValueError(f"{problem}; pass source= one of {', '.join(self.sources)}")

    def subject(self, entity: str) -> Subject:
        if entity not in self.subjects:
            known = f"use one of {', '.join(self.subjects)}" if self.subjects else "register a feature first"
            raise ValueError(f"entity {entity!r} is unknown; {known}")
        return self.subjects[entity]


def _check_together(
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


def respelled(wanted: Iterable[str], given: Collection[Any]) -> dict[str, Any]:
    """The given name for each wanted one that differs from it only in case, as SQL names may."""
    absent = [name for name in wanted if name not in given]
    lowered = {name.lower(): name for name in given if isinstance(name, str)} if absent else {}
    return {name: lowered[name.lower()] for name in absent if name.lower() in lowered}


def as_dict(row: Any) -> dict[str, Any]:
    if hasattr(row, "_asdict"):
        return dict(row._asdict())
    if isinstance(row, Mapping):
        return dict(row)
    if type(row).__name__ == "Series" and hasattr(row, "index"):
        return dict(zip(row.index.tolist(), row.tolist(), strict=True))
    raise ValueError(f"a row is a dict or a pandas row, not a {type(row).__name__}")
