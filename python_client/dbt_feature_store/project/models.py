"""Decides which feature tables a project serves, and under what names."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import count

from ..errors import ProjectError
from ..features import HistoryTable, PlainTable
from .latest import Call, NotServable, find_call
from .manifest import Manifest, Node
from .meta import define
from .relations import Relation
from .row_ends import versions_that_held
from .warehouses import Warehouse

logger = logging.getLogger("dbt_feature_store")


@dataclass(frozen=True)
class TableModels:
    """A definition, and its relations. For a plain table, `table` and `source` are the same."""

    definition: HistoryTable | PlainTable
    latest: Relation
    table: Relation
    source: Relation


def find_models(manifest: Manifest, warehouse: Warehouse) -> list[TableModels]:
    relation = cache(lambda node: Relation(node, manifest, warehouse))
    skipped: dict[Node, str] = {}
    calls = []
    for model in manifest.latest_models:
        try:
            if model.is_ephemeral:
                raise NotServable("it is ephemeral; materialize it as a table")
            call = find_call(relation(model), manifest)
            _check_columns(_models(call, relation, call.table.name, call.source.name))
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
    tables = _merge([_models(call, relation, names[call.table], sources[call.source]) for call in calls])
    _check_entities(tables)
    return tables


def _models(call: Call, relation: Callable[[Node], Relation], name: str, source_name: str) -> TableModels:
    source = relation(call.source)
    definition = define(call, source, name, source_name)
    if call.parent:
        return TableModels(definition, call.latest, relation(call.table), source)
    rows = versions_that_held(source, definition.keys)
    return TableModels(definition, call.latest, rows, rows)


def list_name(input_id: str) -> str:
    """What a latest model calls the list of an input's values, after `__f__`."""
    return input_id if input_id in ("created", "valid_to") else f"in_{input_id}"


def _check_columns(models: TableModels) -> None:
    table = models.definition
    lists = [*(["ids"] if table.event_id_column else []), *map(list_name, table.inputs)]
    needed = ["built_at", "key_count", "newest", "oldest", "rows", "older_until", "times", *lists]
    needed += [f"has_{name}" for name in lists]
    if isinstance(table, PlainTable):
        needed += ["moment", *(["known_ids"] if table.event_id_column else [])]
    else:
        needed += [
            f"state_{feature.state_id}_0" for feature in table.aggregates if feature.window.is_lifetime
        ]
    for name in (*table.keys, *(f"__f__{name}" for name in needed)):
        if not models.latest.spelling(name):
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


def _merge(tables: list[TableModels]) -> list[TableModels]:
    """Serve each feature once, however many latest models hold it."""
    merged: list[TableModels] = []
    for new in sorted(tables, key=lambda table: (table.definition.name, -len(table.definition.outputs))):
        definition = new.definition
        twins = [old for old in merged if _meaning(old) == _meaning(new)]
        known = {pair for twin in twins for pair in twin.definition.outputs.items()}
        outputs = {name: of for name, of in definition.outputs.items() if (name, of) not in known}
        if twins and not outputs:
            continue
        # Every latest model of a history table has the state of all its features.
        if (
            twins
            and isinstance(definition, HistoryTable)
            and not outputs.keys() & twins[0].definition.outputs
        ):
            both = replace(
                definition, name=twins[0].definition.name, outputs={**twins[0].definition.outputs, **outputs}
            )
            merged[merged.index(twins[0])] = replace(twins[0], definition=both)
            continue
        taken = any(old.definition.name == definition.name for old in merged)
        name = f"{definition.name}.{new.latest.node.names[1]}" if taken else definition.name
        merged.append(replace(new, definition=replace(definition, name=name, outputs=outputs)))
    return merged


def _meaning(models: TableModels) -> tuple[object, ...]:
    """Equal for latest models that differ only in the columns that they list, and in their prefix."""
    table = models.definition
    visibility = (table.ttl, table.created_column, table.valid_to) if isinstance(table, PlainTable) else None
    return (
        models.table.node,
        table.entity,
        table.keys,
        table.timestamp_column,
        table.event_id_column,
        visibility,
    )


def _check_entities(tables: list[TableModels]) -> None:
    firsts: dict[str, HistoryTable | PlainTable] = {}
    owners: dict[tuple[str, str], str] = {}
    for table in (models.definition for models in tables):
        first = firsts.setdefault(table.entity, table)
        if set(first.keys) != set(table.keys):
            raise ValueError(
                f"{first.name} and {table.name} share the entity {table.entity}, but their keys are "
                f"({', '.join(first.keys)}) and ({', '.join(table.keys)}); rename a key column or an entity"
            )
        for name in table.outputs:
            if (owner := owners.setdefault((table.entity, name), table.name)) != table.name:
                raise ValueError(
                    f"{owner} and {table.name} both give the entity {table.entity} a feature {name}; "
                    "rename one, or give its latest_timestamp call a prefix"
                )
