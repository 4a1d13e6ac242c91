"""Finds dbt's output without dbt, for a project that is read through a user's connection."""

import os
from pathlib import Path

import yaml
from dotenv.main import DotEnv
from jinja2 import StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from ..errors import ProjectError


class Settings:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        files = (folder / ".env" for folder in (directory, *directory.parents))
        nearest = next(filter(Path.is_file, files), None)
        self._environment = DotEnv(nearest, encoding="utf-8", override=False).dict() | dict(os.environ)

    def flag(self, name: str) -> str | None:
        """One of dbt's options, from the environment."""
        return self._environment.get(f"DBT_ENGINE_{name}") or self._environment.get(f"DBT_{name}")

    def target_path(self, target_name: str) -> Path:
        if path := self.flag("TARGET_PATH"):
            return self._directory / path
        file = self._directory / "dbt_project.yml"
        context = {"env_var": self._env_var, "target": {"name": target_name}}
        try:
            project = yaml.safe_load(file.read_bytes()) if file.is_file() else {}
            template = project.get("target-path") or "target"
            path = SandboxedEnvironment(undefined=StrictUndefined).from_string(template).render(context)
        except yaml.YAMLError, AttributeError, TemplateError, KeyError:
            raise ProjectError(f"the target-path of {file} cannot be read; set DBT_TARGET_PATH") from None
        return self._directory / path

    def _env_var(self, name: str, default: str | None = None) -> str | None:
        return self._environment[name] if default is None else self._environment.get(name, default)
