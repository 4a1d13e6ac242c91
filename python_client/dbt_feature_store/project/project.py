"""A dbt project, and the way to its warehouse."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from .build import Build
from .manifest import Manifest
from .profiles import read_target
from .settings import Settings
from .warehouses import warehouse_class


class Project:
    """With a `connection`, only the manifest is read, and dbt need not be installed."""

    def __init__(
        self,
        project_dir: str | PathLike[str],
        *,
        target: str | None = None,
        profiles_dir: str | PathLike[str] | None = None,
        connection: object = None,
    ) -> None:
        self.directory = Path(project_dir).expanduser().resolve()
        self._profiles_dir = None if profiles_dir is None else Path(profiles_dir).expanduser().resolve()
        self._connection = connection
        self.target_name = target or "default"
        if connection is None:
            found = read_target(Settings(self.directory), self._profiles_dir, target)
            # Pinned, so that a later change of folder or of default target cannot switch warehouses.
            self.target_name, self._profiles_dir = found.name, found.profiles_dir

    @property
    def offline_path(self) -> Path:
        """Where an engine keeps its offline store, unless told otherwise."""
        return self.directory / "offline_store" / self.target_name

    @contextmanager
    def open(self) -> Iterator[Build]:
        """The current build, read in one transaction. Nothing stays open or locked after the block."""
        settings = Settings(self.directory)
        manifest = Manifest(settings.target_path(self.target_name))
        if self._connection is None:
            target = read_target(settings, self._profiles_dir, self.target_name)
            manifest.check_target(target)
            session = warehouse_class(manifest.adapter).connect(target.credentials, self.directory)
        else:
            session = warehouse_class(manifest.adapter).borrow(self._connection, self.directory)
        with session as warehouse:
            yield Build(manifest, warehouse)
