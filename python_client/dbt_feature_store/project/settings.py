"""What dbt_project.yml and dbt's environment variables say, read without dbt."""

import os
from pathlib import Path
from typing import Any

import yaml
from dotenv import dotenv_values
from jinja2 import StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from ..errors import ProjectError


class Settings:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._file = directory / "dbt_project.yml"
        from_file = {name: value for name, value in dotenv_values(directory / ".env").items() if value}
        self.environment = from_file | dict(os.environ)

    def flag(self, name: str) -> str | None:
        """One of dbt's options, from the environment."""
        return self.environment.get(f"DBT_ENGINE_{name}") or self.environment.get(f"DBT_{name}")

    @property
    def profile(self) -> str:
        """The profile's name, which may still hold Jinja."""
        if not self._file.is_file():
            raise ProjectError(f"{self.directory} has no dbt_project.yml; give the folder of a dbt project")
        name = self.flag("PROFILE") or self._read().get("profile")
        if not name:
            raise ProjectError(f"{self._file} names no profile; add `profile:` to it")
        return str(name)

    def target_path(self, target_name: str) -> Path:
        """Where dbt writes the manifest."""
        if path := self.flag("TARGET_PATH"):
            return self.directory / path
        template = str(self._read().get("target-path", "target"))
        context = {"env_var": self._env_var, "target": {"name": target_name}}
        try:
            path = SandboxedEnvironment(undefined=StrictUndefined).from_string(template).render(context)
        except (TemplateError, KeyError) as error:
            raise ProjectError(
                f"target-path in {self._file} cannot be read ({error}); set DBT_TARGET_PATH"
            ) from None
        return self.directory / path

    def _read(self) -> dict[str, Any]:
        try:
            content = yaml.safe_load(self._file.read_bytes()) if self._file.is_file() else {}
        except yaml.YAMLError:
            content = None
        if not isinstance(content, dict):
            raise ProjectError(f"{self._file} is not valid; run `dbt debug` to see why")
        return content

    def _env_var(self, name: str, default: str | None = None) -> str:
        return self.environment[name] if default is None else self.environment.get(name, default)
