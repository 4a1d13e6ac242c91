"""A dbt project, and the way to its warehouse."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from os import PathLike
from pathlib import Path

from .build import Build
from .manifest import Manifest
from .settings import Settings
from .target import Target, find_target
from .warehouses import Warehouse, warehouse_class

type _Opening = tuple[Manifest, AbstractContextManager[Warehouse]]


class Project:
    """With a `connection`, only the manifest is read, and dbt need not be installed.

    It keeps to its first target, so that no later build or change of default can switch warehouses.
    """

    def __init__(
        self,
        project_dir: str | PathLike[str],
        *,
        target: str | None = None,
        profiles_dir: str | PathLike[str] | None = None,
        connection: object = None,
    ) -> None:
        self.directory = Path(project_dir).expanduser().resolve()
        self._connection = connection
        self._target: Target | None = None
        if connection is None:
            folder = None if profiles_dir is None else Path(profiles_dir).expanduser().resolve()
            self._target = find_target(self.directory, folder, target)
            target = self._target.name
        self._target_name = target or Settings(self.directory).flag("TARGET")
        # Where an engine keeps its offline store, unless told otherwise.
        self.offline_path = self.directory / "offline_store" / (target or "default")

    @contextmanager
    def open(self) -> Iterator[Build]:
        """The current build, read in one transaction. Nothing stays open or locked after the block."""
        manifest, session = self._connect(self._target) if self._target else self._borrow()
        with session as warehouse:
            if manifest.has_integer_division:  # though a user's connection may not
                warehouse.settings = {**warehouse.settings, "integer_division": True}
            yield Build(manifest, warehouse)

    def _connect(self, target: Target) -> _Opening:
        target = find_target(self.directory, target.profiles.parent, target.name)
        manifest = Manifest(target.path)
        manifest.check_target(target.name, target.label)
        return manifest, warehouse_class(target.credentials.type).connect(target.credentials, self.directory)

    def _borrow(self) -> _Opening:
        manifest = Manifest(Settings(self.directory).target_path(self._target_name or "default"))
        self._target_name = self._target_name or manifest.target_name
        if self._target_name:
            manifest.check_target(self._target_name)
        return manifest, warehouse_class(manifest.adapter).borrow(self._connection, self.directory)
