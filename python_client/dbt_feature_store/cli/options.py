"""Options and arguments that several commands take. Their names are those of the Python functions."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

type Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


def _nearest_project() -> Path:
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / "dbt_project.yml").is_file()), here)


def _read_key(context: click.Context, parameter: click.Parameter, parts: tuple[str, ...]) -> dict[str, str]:
    key: dict[str, str] = {}
    for part in parts:
        name, equals, value = part.partition("=")
        if not equals or not name or name in key:
            raise ValueError(f"{part!r} is not a key column's value; give each once, as in user_id=7")
        key[name] = value
    return key


project = _together(
    click.option(
        "--project-dir",
        type=click.Path(),
        default=_nearest_project,
        envvar=["DBT_ENGINE_PROJECT_DIR", "DBT_PROJECT_DIR"],
        help="The dbt project. Default: this folder, or the nearest above it.",
    ),
    click.option("--profiles-dir", type=click.Path(), help="The folder of profiles.yml."),
    click.option("--target", "-t", help="The target in profiles.yml."),
)
offline_path = click.option(
    "--offline-path",
    type=click.Path(),
    help="Where the server keeps received events. Default: offline_store/TARGET in the project.",
)
clock = click.option(
    "--clock",
    type=click.Choice(["wall", "event"]),
    default="wall",
    show_default=True,
    help="Answer for now, or for the newest event.",
)
key = click.argument("key", nargs=-1, metavar="COLUMN=VALUE...", callback=_read_key)
as_of = click.option("--as-of", metavar="TIME", help="The moment to answer for, in ISO 8601. Default: now.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
