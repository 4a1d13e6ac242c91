"""Finds which feature table a latest model reads, by the hash in docs/latest-models.md."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import md5

from ..errors import ProjectError
from .manifest import Manifest, Meta, Node
from .relations import Relation

_HASH_PREFIX = "__f__definition_"
_CONTRACT = "2_"  # its version


class NotServable(Exception):
    """A model calls `latest_timestamp` for some purpose other than serving. The message says how."""


@dataclass(frozen=True)
class Call:
    """A `latest_timestamp` call whose result is in the warehouse, built from the manifest's definitions."""

    latest: Relation
    table: Node
    parent: Node | None
    argument: Meta

    @property
    def source(self) -> Node:
        """The relation whose rows `update()` takes."""
        return self.parent or self.table

    @property
    def settings(self) -> Meta:
        return self.table.meta | self.argument


def find_call(latest: Relation, manifest: Manifest) -> Call:
    model = latest.node
    names = (name.lower() for name in latest.types)
    hashes = [name.removeprefix(_HASH_PREFIX) for name in names if name.startswith(_HASH_PREFIX)]
    if not hashes:
        raise NotServable("it has no private columns; select * from latest_timestamp")
    if len(hashes) > 1:
        raise NotServable("it joins several latest_timestamp calls; give each a model of its own")
    if not hashes[0].startswith(_CONTRACT):
        raise ProjectError(
            f"{model.name} was built by another release of the feature_store package; "
            "give dbt and the client the same one, and run `dbt deps && dbt build`"
        )
    for argument in model.latest_calls:
        if _hash(None, None, argument) == hashes[0]:
            raise NotServable("it reads a CTE; give latest_timestamp a ref or a source")
        for table, parent in _candidates(model, manifest):
            if _hash(table, parent, argument) == hashes[0]:
                return Call(latest, table, parent, argument)
    raise ProjectError(
        f"{model.name} was built from other definitions than the manifest's; "
        f"run `dbt build --select +{model.name}`"
    )


def _candidates(model: Node, manifest: Manifest) -> Iterator[tuple[Node, Node | None]]:
    for table in manifest.parents(model):
        yield table, None
        for parent in manifest.parents(table):
            yield table, parent


def _hash(table: Node | None, parent: Node | None, argument: Meta) -> str:
    meta = _without(table.meta, "entity") if table else {}
    if isinstance(meta.get("features"), list):
        meta["features"] = [
            _without(f, "description") if isinstance(f, dict) else f for f in meta["features"]
        ]
    text = json.dumps([table and table.id, parent and parent.id, meta, argument], sort_keys=True)
    return _CONTRACT + md5(text.encode(), usedforsecurity=False).hexdigest()[:12]


def _without(meta: Meta, key: str) -> Meta:
    return {name: value for name, value in meta.items() if name != key}
