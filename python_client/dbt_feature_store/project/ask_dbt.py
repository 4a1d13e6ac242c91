"""A program that prints a pickle of the target that dbt finds, or of why there is none.

It has a process of its own, since dbt looks from the working folder and loads `.env` into the environment.
dbt's messages quote profiles.yml, passwords and all, so none is passed on.
"""

import os
import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from click import BadParameter
from dotenv import find_dotenv
lazy from dbt.cli import main, requires
lazy from dbt.config.project import load_raw_project, vars_data_from_root
lazy from dbt.config.renderer import DbtProjectYamlRenderer

_QUIET = ["--log-level=none", "--log-level-file=none", "--log-path=.", "--no-send-anonymous-usage-stats"]
_OPTIONAL_FILES = ("profiles.yml", ".env", "vars.yml")
_NO_PROFILES = "there is no profiles.yml where dbt looks ({}); name its folder with profiles_dir"
_CAUSES = {
    r"Env var required but not provided: '(\w+)'": "set the variable {}",
    r"Could not find profile named '(.*)'": "there is no profile {!r}; add it, or give another profiles_dir",
    r"target named '(.*)'\. The valid target names .*:\n((?s:.*))": "there is no target {!r}; use one of {}",
    r"Could not find adapter type (\w+)!": "it needs dbt's {0} adapter; install dbt-{0}",
    r"Syntax error near line (\d+)": "it is not valid near line {}; run `dbt debug` to see why",
    r"codec can't decode": "it is not UTF-8; save it as that",
}


class Refusal(Exception):
    """Its message is safe to show."""


def find_target(arguments: list[str]) -> dict[str, Any]:
    dotenv, project_file = Path(find_dotenv(usecwd=True) or ".env"), Path("dbt_project.yml").resolve()
    with _reading(dotenv):
        command = main.parse  # importing it loads the file
    with _reading(project_file):
        project = load_raw_project(".")
    try:
        context = command.make_context("parse", [*arguments, "--project-dir=.", *_QUIET])
    except BadParameter as error:
        if error.param and error.param.name == "profiles_dir":
            raise Refusal(_NO_PROFILES.format(error.message.rstrip("."))) from None
        raise Refusal(f"dbt's variables: {error.format_message()}") from None
    profiles = Path(context.params["profiles_dir"], "profiles.yml").resolve()
    if not profiles.is_file():
        raise Refusal(_NO_PROFILES.format(profiles.parent))
    if not (context.params["profile"] or project.get("profile")):
        raise Refusal(f"{project_file} names no profile; add `profile:` to it")
    with _reading(profiles), context:
        requires.preflight(requires.profile(lambda _: None))(context)  # type: ignore[no-untyped-call]
    profile = context.obj["profile"]
    # The rest of the project is not rendered, as it may need variables that only a build has.
    with _reading(project_file):
        renderer = DbtProjectYamlRenderer(profile, vars_data_from_root("."))
        path = context.obj["flags"].TARGET_PATH or renderer.render_value(project.get("target-path"))
    known = profile.to_target_dict()
    return {
        "name": profile.target_name,
        "label": ":".join(
            str(known.get(part) or "") for part in ("name", "profile_name", "database", "schema")
        ),
        "path": Path(path or "target").resolve(),
        "profiles": profiles,
        "files": [Path(file).resolve() for file in (profiles, project_file, dotenv, *_OPTIONAL_FILES)],
        "credentials": profile.credentials,
    }


@contextmanager
def _reading(what: object) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise Refusal(f"{what}: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    for pattern, cause in _CAUSES.items():
        if found := re.search(pattern, str(error)):
            return cause.format(*(re.sub(r"\n *- ", ", ", part.strip(" -\n")) for part in found.groups()))
    if isinstance(error, OSError):
        return f"it cannot be read ({error.strerror})"
    if type(error).__module__.startswith("dbt"):
        return "it is not valid; run `dbt debug` to see why"
    return f"dbt failed with {type(error).__name__}; run `dbt debug` to see why"


if __name__ == "__main__":
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)  # whatever dbt prints stays out of the answer
        try:
            pickle.dump(find_target(sys.argv[1:]), answer)
        except Refusal as refusal:
            pickle.dump(str(refusal), answer)
