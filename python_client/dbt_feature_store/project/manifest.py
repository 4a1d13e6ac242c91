"""The parts of dbt's manifest that the client reads."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import ProjectError

type Meta = dict[str, Any]

_TARGET_TAG = "feature_store_target:"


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
    def is_snapshot(self) -> bool:
        return bool(self.raw["resource_type"] == "snapshot")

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

    @property
    def target_label(self) -> str | None:
        """Of a latest model: its target's name, profile, database and schema, between colons."""
        tags = (tag for tag in self.raw["tags"] if tag.startswith(_TARGET_TAG))
        return next((tag.removeprefix(_TARGET_TAG) for tag in tags), None)


class Manifest:
    def __init__(self, target_path: Path) -> None:
        self._folder = target_path
        self.path = target_path / "manifest.json"
        try:
            content = json.loads(self.path.read_bytes())
            self.adapter: str = content["metadata"]["adapter_type"]
            self._nodes = {id: Node(id, raw) for id, raw in (content["nodes"] | content["sources"]).items()}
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

    @property
    def target_name(self) -> str | None:
        """The target that dbt wrote it for, as the latest models record it."""
        labels = (model.target_label for model in self.latest_models)
        return next((label.rsplit(":", 3)[0] for label in labels if label), None)

    @property
    def has_integer_division(self) -> bool:
        """Whether that target has DuckDB's setting, under which 901 / 2 is 450."""
        return any("feature_store_integer_division" in model.raw["tags"] for model in self.latest_models)

    def check_target(self, name: str, label: str | None = None) -> None:
        """Refuse a manifest that names another target's tables. Without a profile, there is no `label`."""
        for model in self.latest_models:
            if not model.target_label:
                raise ProjectError(
                    f"{self.path} was written by an older feature_store package; "
                    f"upgrade that, and run `dbt deps && dbt build --target {name}`"
                )
            if not (model.target_label == label if label else model.target_label.startswith(f"{name}:")):
                raise ProjectError(
                    f"{self.path} was written for another target; run `dbt compile --target {name}`"
                )
