"""The target that dbt would use from a project's folder."""

import os
import pickle
import re
import subprocess
import sys
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..errors import ProjectError
from . import ask_dbt

_COMPUTED_NAME = re.compile(r"""\benv_var\b(?!\(\s*(['"])\w+\1\s*[,)])""")


@dataclass
class Target:
    name: str
    label: str  # as macros/spec/nodes.sql records it
    path: Path  # of dbt's output
    profiles: Path
    files: list[Path]  # that it was read from, or would be if they were there
    credentials: Any = field(repr=False)

    def __post_init__(self) -> None:
        self._read_from = self._inputs()

    @property
    def is_stale(self) -> bool:
        """Whether to ask again, which takes as long as dbt takes to start."""
        return self._read_from != self._inputs()

    def _inputs(self) -> object:
        texts = [file.read_bytes() if file.is_file() else None for file in self.files]
        return texts, _variables_read(b"\n".join(filter(None, texts)).decode(errors="replace"))


def _variables_read(text: str) -> dict[str, str]:
    """The part of the environment that dbt could read along with this text."""
    if _COMPUTED_NAME.search(text):
        return dict(os.environ)
    words = {*re.findall(r"\w+", text.upper()), "HOME", "USERPROFILE"}
    return {name: value for name, value in os.environ.items() if name.upper() in words or "DBT_" in name}


_found: dict[tuple[Path, Path | None, str | None], Target] = {}


def find_target(directory: Path, profiles_dir: Path | None, name: str | None) -> Target:
    """dbt is asked again only once a file or a variable has changed."""
    asked = (directory, profiles_dir, name)
    if asked not in _found or _found[asked].is_stale:
        target = _ask_dbt(*asked)
        _found[asked] = _found[directory, target.profiles.parent, target.name] = target
    return _found[asked]


def _ask_dbt(directory: Path, profiles_dir: Path | None, name: str | None) -> Target:
    if not (directory / "dbt_project.yml").is_file():
        raise ProjectError(f"{directory} has no dbt_project.yml; give the folder of a dbt project")
    if not (find_spec("dbt") and find_spec("dbt.cli")):
        raise ProjectError(
            "reading a profile needs dbt; install dbt-feature-store[duckdb], or pass connection="
        )
    given = {"profiles-dir": profiles_dir, "target": name}
    arguments = [f"--{option}={value}" for option, value in given.items() if value]
    done = subprocess.run(
        [sys.executable, "-P", "-W", "ignore", ask_dbt.__file__, *arguments],
        cwd=directory,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode:
        raise ProjectError(
            f"dbt ended with status {done.returncode} in {directory}; run `dbt debug` to see why"
        )
    try:
        answer = pickle.loads(done.stdout)  # which imports the adapter
    except Warning as warning:
        raise ProjectError(
            f"warnings are errors, and importing dbt's adapter gave a {type(warning).__name__}: {warning}; "
            "ignore that warning, or pass connection="
        ) from None
    if isinstance(answer, str):
        raise ProjectError(answer)
    return Target(**answer)
