"""Decides which feature tables a project serves, and under what names."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import count

from ..definitions import HistoryTable, PlainTable
from ..errors import ProjectError
from .latest import Call, NotServable, find_call
from .manifest import Manifest, Node
from .meta import define
from .relations import Relation
from .warehouses import Warehouse

logger = logging.getLogger("dbt_feature_store")


@dataclass(frozen=True)
class ServedTable:
    """A definition, and its relations. For a plain table, `table` and `source` are the same."""

    definition: HistoryTable | PlainTable
    latest: Relation
    table: Relation
    source: Relation


def find_served(manifest: Manifest, warehouse: Warehouse) -> list[ServedTable]:
    relation = cache(lambda node: Relation(node, manifest, warehouse))
    skipped: dict[Node, str] = {}
    calls = []
    for model in manifest.latest_models:
        try:
            if model.is_ephemeral:
                raise NotServable("it is ephemeral; materialize it as a table")
            call = find_call(relation(model), manifest)
            _check_columns(_serve(call, relation, call.table.name, call.source.name))
            calls.append(call)
        except NotServable as reason:
            skipped[model] = f"{model.name} is not served: {reason}"
    if not calls:
        advice = "add a model with {{ feature_store.latest_timestamp(...) }}, and run `dbt build`"
        raise ProjectError(f"there is nothing to serve; {'; '.join(skipped.values()) or advice}")
    names = _unique_names(call.table for call in calls)
    sources = _unique_names(call.source for call in calls)
    for model, message in skipped.items():
        parents = manifest.parents(model)
        if not set(parents) & set(names) or any(parent.meta and parent not in names for parent in parents):
            logger.warning(message)
    tables = _merge([_serve(call, relation, names[call.table], sources[call.source]) for call in calls])
    _check_entities(tables)
    return tables


def _serve(call: Call, relation: Callable[[Node], Relation], name: str, source_name: str) -> ServedTable:
    source = relation(call.source)
    return ServedTable(define(call, source, name, source_name), call.latest, relation(call.table), source)


def _check_columns(served: ServedTable) -> None:
    table = served.definition
    needed = ["newest", *(["ids"] if table.event_id_column else [])]
    if isinstance(table, PlainTable):
        needed += ["moment", "times", *(name if name == "created" else f"in_{name}" for name in table.inputs)]
        needed += ["known_ids", "known_at"] if table.event_id_column else []
    else:
        needed += ["rows", *(["times"] if table.widest or table.event_id_column else [])]
        needed += [f"in_{id}" for id in table.kept_inputs]
        needed += [f"state_{feature.state_id}_0" for feature in table.aggregates if not feature.window]
    for name in (*table.keys, *(f"__f__{name}" for name in needed)):
        if not served.latest.spelling(name):
            raise NotServable(f"it drops the column {name}; select * from latest_timestamp")


def _unique_names(nodes: Iterable[Node]) -> dict[Node, str]:
    """The shortest name of each node that no other needs."""
    names: dict[Node, str] = {}
    waiting = set(nodes)
    for length in count():
        uses = Counter([*names.values(), *(node.names[length] for node in waiting)])
        names |= {node: node.names[length] for node in waiting if uses[node.names[length]] == 1}
        if not (waiting := waiting - names.keys()):
            break
    return names


def _merge(tables: list[ServedTable]) -> list[ServedTable]:
    """Serve each feature once, however many latest models hold it."""
    merged: list[ServedTable] = []
    for new in sorted(tables, key=lambda table: (table.definition.name, -len(table.definition.served))):
        definition = new.definition
        twins = [old for old in merged if _meaning(old) == _meaning(new)]
        known = {pair for twin in twins for pair in twin.definition.served.items()}
        served = {name: of for name, of in definition.served.items() if (name, of) not in known}
        if twins and not served:
            continue
        # Every latest model of a history table has the state of all its features.
        if twins and isinstance(definition, HistoryTable) and not served.keys() & twins[0].definition.served:
            both = replace(
                definition, name=twins[0].definition.name, served={**twins[0].definition.served, **served}
            )
            merged[merged.index(twins[0])] = replace(twins[0], definition=both)
            continue
        taken = any(old.definition.name == definition.name for old in merged)
        name = f"{definition.name}.{new.latest.node.names[1]}" if taken else definition.name
        merged.append(replace(new, definition=replace(definition, name=name, served=served)))
    return merged


def _meaning(served: ServedTable) -> tuple[object, ...]:
    """Equal for latest models that differ only in the columns that they list, and in their prefix."""
    table = served.definition
    visibility = (table.ttl, table.created_column) if isinstance(table, PlainTable) else None
    return (
        served.table.node,
        table.entity,
        table.keys,
        table.timestamp_column,
        table.event_id_column,
        visibility,
    )


def _check_entities(tables: list[ServedTable]) -> None:
    firsts: dict[str, HistoryTable | PlainTable] = {}
    owners: dict[tuple[str, str], str] = {}
    for table in (served.definition for served in tables):
        first = firsts.setdefault(table.entity, table)
        if set(first.keys) != set(table.keys):
            raise ValueError(
                f"{first.name} and {table.name} share the entity {table.entity}, but their keys are "
                f"({', '.join(first.keys)}) and ({', '.join(table.keys)}); rename a key column or an entity"
            )
        for name in table.served:
            if (owner := owners.setdefault((table.entity, name), table.name)) != table.name:
                raise ValueError(
                    f"{owner} and {table.name} both give the entity {table.entity} a feature {name}; "
                    "rename one, or give its latest_timestamp call a prefix"
                )
