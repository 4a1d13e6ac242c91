"""Reads a target from profiles.yml through dbt's own code.

dbt's messages quote the file, passwords and all, so none is passed on.
"""

from contextvars import copy_context
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import ProjectError
from .settings import Settings


@dataclass(frozen=True)
class Target:
    name: str
    profiles_dir: Path
    credentials: Any = field(repr=False)


def read_target(settings: Settings, profiles_dir: Path | None, name: str | None) -> Target:
    profile = settings.profile
    name = name or settings.flag("TARGET")
    folder = _find_profiles(settings, profiles_dir)
    try:
        # dbt keeps the environment in a context variable, which a dbt command in this thread may be using.
        return copy_context().run(_render, settings, folder, profile, name)
    except ProjectError:
        raise
    except ImportError:
        problem = "reading it needs dbt; install dbt-feature-store[duckdb], or pass connection="
    except Exception as error:
        missing = getattr(error, "var", None)
        problem = f"set the variable {missing}" if missing else "it is not valid; run `dbt debug` to see why"
    raise ProjectError(f"{folder / 'profiles.yml'}: {problem}")


def _find_profiles(settings: Settings, given: Path | None) -> Path:
    variable = settings.flag("PROFILES_DIR")
    where_dbt_looks = [Path(variable).expanduser()] if variable else [Path.cwd(), Path.home() / ".dbt"]
    folders = [given] if given else [settings.directory, *where_dbt_looks]
    for folder in folders:
        if (folder / "profiles.yml").is_file():
            return folder.resolve()
    looked = ", ".join(map(str, dict.fromkeys(folders)))
    raise ProjectError(f"there is no profiles.yml in {looked}; name its folder with profiles_dir")


def _render(settings: Settings, folder: Path, profile_name: str, name: str | None) -> Target:
    from dbt.adapters.factory import load_plugin
    from dbt.config.profile import Profile, read_profile
    from dbt.config.renderer import ProfileRenderer
    from dbt_common.context import set_invocation_context
    from dbt_common.exceptions import DbtRuntimeError

    file = folder / "profiles.yml"
    set_invocation_context(settings.environment)
    renderer = ProfileRenderer({})
    profile_name = renderer.render_value(profile_name)
    profile = read_profile(str(folder)).get(profile_name)
    if not profile:
        raise ProjectError(f"{file} has no profile {profile_name!r}; add it, or give another profiles_dir")
    name = name or renderer.render_value(profile.get("target", "default"))
    if name not in profile["outputs"]:
        raise ProjectError(f"{file} has no target {name!r}; use one of {', '.join(profile['outputs'])}")
    name, options = Profile.render_profile(profile, profile_name, name, renderer)
    adapter = options.pop("type")
    options.pop("threads", None)
    try:
        credentials = load_plugin(adapter)
    except DbtRuntimeError:
        raise ProjectError(f"target {name!r} needs dbt's {adapter} adapter; install dbt-{adapter}") from None
    options = credentials.translate_aliases(options)
    credentials.validate(options)
    return Target(name, folder, credentials.from_dict(options))
