"""What each command does."""

import logging
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..errors import FeatureStoreError
from ..json_text import to_json
from . import options

# Lazy, so that each command loads only what it needs.
lazy from .. import inspection
lazy from ..engine import FeatureEngine
lazy from ..features import parse_duration
lazy from .display import show_explanation, show_features, show_values, show_verification
lazy from .starter import write_project


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except BrokenPipeError:
            raise  # click ends quietly, as after `| head`
        except (ValueError, FeatureStoreError, OSError) as error:
            raise click.ClickException(" ".join(str(error).splitlines())) from None
        except click.UsageError as error:
            error.ctx = None  # without the usage lines
            raise


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="dbt-feature-store")
def main() -> None:
    """Look into, check and serve the features of a dbt project."""
    logging.basicConfig(format="%(levelname)s: %(message)s")


@main.command()
@click.argument("directory", type=click.Path(path_type=Path))
@options.as_json
def init(directory: Path, as_json: bool) -> None:
    """Write a small working DuckDB project to DIRECTORY."""
    write_project(directory)
    steps = [
        f"cd {shlex.quote(str(directory))}",
        "dbt deps && dbt build",
        "dbt-feature-store get user user_id=1",
    ]
    text = "\n  ".join([f"Created {directory}. Next:", *steps])
    click.echo(to_json({"directory": directory.resolve(), "next": steps}) if as_json else text)


@main.command("list")
@options.project
@options.as_json
def list_(as_json: bool, **project: Any) -> None:
    """List entities and features, and how fresh each table is."""
    _print(inspection.list_features(**project), show_features, as_json)


@main.command()
@click.argument("entity")
@options.key
@options.as_of
@options.clock
@options.offline_path
@options.project
@options.as_json
def get(entity: str, key: dict[str, str], as_of: str | None, as_json: bool, **settings: Any) -> None:
    """Look up one key's features, counting the events that the server has received."""
    with FeatureEngine.from_dbt(**_given(settings)) as engine:
        [features] = engine.get_online_features_many(entity, [key], as_of=as_of)
    _print(features, show_values, as_json)


@main.command()
@click.argument("entity")
@click.argument("feature")
@options.key
@options.as_of
@click.option(
    "--limit",
    type=click.IntRange(0),
    default=20,
    show_default=True,
    help="How many of the newest events a table shows. JSON has them all.",
)
@options.offline_path
@options.project
@options.as_json
def explain(limit: int, as_json: bool, **arguments: Any) -> None:
    """Show a feature's definition, its window, the events inside it and the value."""
    _print(inspection.explain(**_given(arguments)), lambda found: show_explanation(found, limit), as_json)


@main.command()
@click.option(
    "--keys", type=click.IntRange(1), default=100, show_default=True, help="Keys to sample per table."
)
@click.option("--all", "every_key", is_flag=True, help="Check every key.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Picks the sample.")
@options.project
@options.as_json
def verify(keys: int, every_key: bool, as_json: bool, **arguments: Any) -> None:
    """Check that Python computes what dbt built. Exits with 1 if anything differs."""
    result = inspection.verify(keys=None if every_key else keys, **arguments)
    _print(result, show_verification, as_json)
    raise SystemExit(0 if result.ok else 1)


@main.command()
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="Any address but loopback needs a bearer token in DBT_FEATURE_STORE_TOKEN.",
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one."
)
@click.option("--refresh-every", metavar="DURATION", help="Take up dbt's newest build this often, as in 10m.")
@click.option(
    "--max-future",
    metavar="DURATION",
    help="Refuse events further ahead of now. Default: 5m, or 1d on the event clock.",
)
@options.clock
@options.offline_path
@options.project
def serve(host: str, port: int, refresh_every: str | None, **settings: Any) -> None:
    """Take events and answer lookups over HTTP."""
    try:
        from .. import server
    except ImportError as error:
        raise FeatureStoreError(f"{error.name} is missing; install dbt-feature-store[serve]") from None

    token = server.token_for(host)
    seconds = None if refresh_every is None else parse_duration(refresh_every, "--refresh-every") / 1e6
    with FeatureEngine.from_dbt(**_given(settings)) as engine:
        engine.lock_store()
        server.run(server.create_app(engine, token=token, refresh_every=seconds), host, port)


def _given(arguments: dict[str, Any]) -> dict[str, Any]:
    """Leaves defaults to the function called, for which None may mean something else."""
    return {name: value for name, value in arguments.items() if value is not None}


def _print(result: Any, show: Callable[[Any], None], as_json: bool) -> None:
    if as_json:
        click.echo(to_json(result))
    else:
        show(result)
