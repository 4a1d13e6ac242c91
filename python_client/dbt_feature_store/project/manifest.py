"""The parts of dbt's manifest that the client reads."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import ProjectError
from .profiles import Target

Meta = dict[str, Any]


@dataclass(frozen=True)
class Node:
    """A model, seed, snapshot or source."""

    id: str
    raw: dict[str, Any] = field(compare=False, repr=False)

    @property
    def name(self) -> str:
        return str(self.raw["name"])

    @property
    def names(self) -> list[str]:
        """What it can be called, from the shortest to one that no other node has."""
        if "source_name" in self.raw:
            return [self.name, f"{self.raw['source_name']}.{self.name}", self.id]
        version = self.raw.get("version")
        versioned = self.name if version is None else f"{self.name}_v{version}"
        return [self.name, versioned, f"{self.raw['package_name']}.{versioned}", self.id]

    @property
    def is_source(self) -> bool:
        return bool(self.raw["resource_type"] == "source")

    @property
    def is_ephemeral(self) -> bool:
        return bool(self.raw["config"].get("materialized") == "ephemeral")

    @property
    def meta(self) -> Meta:
        """Its `feature_store` meta, as written."""
        for meta in (self.raw["config"].get("meta"), self.raw.get("meta"), self.raw.get("source_meta")):
            for holder in (meta, meta and meta.get("fal")):
                if isinstance(holder, dict) and isinstance(holder.get("feature_store"), dict):
                    return dict(holder["feature_store"])
        return {}

    @property
    def latest_calls(self) -> list[Meta]:
        """The argument of each `latest_timestamp` call in its SQL."""
        meta = self.raw["config"].get("meta") or {}
        return [value for key, value in meta.items() if key.startswith("feature_store_latest_")]


class Manifest:
    def __init__(self, target_path: Path) -> None:
        self._folder = target_path
        self.path = target_path / "manifest.json"
        try:
            content = json.loads(self.path.read_bytes())
            self.adapter: str = content["metadata"]["adapter_type"]
            self._nodes = {id: Node(id, raw) for id, raw in (content["nodes"] | content["sources"]).items()}
            self._own_macros = {m["name"] for m in content["macros"].values() if m["package_name"] != "dbt"}
        except FileNotFoundError:
            raise ProjectError(f"there is no {self.path}; run `dbt build`") from None
        except ValueError, KeyError, TypeError:
            raise ProjectError(f"{self.path} is incomplete; let dbt finish, or run `dbt parse`") from None

    @property
    def latest_models(self) -> list[Node]:
        models = (node for node in self._nodes.values() if node.raw["resource_type"] == "model")
        return sorted((model for model in models if model.latest_calls), key=lambda model: model.id)

    def parents(self, node: Node) -> list[Node]:
        ids = node.raw.get("depends_on", {}).get("nodes", [])
        return [self._nodes[id] for id in ids if id in self._nodes]

    def sql(self, node: Node) -> str:
        """What follows `from` to read the node."""
        if not node.is_ephemeral:
            return str(node.raw["relation_name"])
        # The manifest has compiled SQL only for the nodes that dbt's last command reached.
        file = self._folder / "compiled" / node.raw["package_name"] / node.raw["original_file_path"]
        code = node.raw.get("compiled_code") or (file.is_file() and file.read_text("utf-8"))
        if not code:
            raise ProjectError(f"the ephemeral model {node.name} is not compiled; run `dbt compile`")
        return f"(\n{code}\n)"

    def check_target(self, target: Target) -> None:
        """Refuse a manifest that names another target's tables, as far as dbt's default names show it."""
        credentials = target.credentials
        fits = self.adapter == credentials.type
        for model in self.latest_models:
            config = model.raw["config"]
            if "generate_schema_name" not in self._own_macros:
                schema = "_".join(filter(None, [credentials.schema, (config.get("schema") or "").strip()]))
                fits &= model.raw["schema"] == schema
            if "generate_database_name" not in self._own_macros and not config.get("database"):
                fits &= model.raw["database"] in (None, credentials.database)
        if not fits:
            raise ProjectError(
                f"{self.path} was written for another target; run `dbt compile --target {target.name}`"
            )
