"""Writes the project that `init` starts from."""

import csv
import random
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

_HERE = Path(__file__).parent
_EVENTS = 200


def write_project(directory: Path) -> None:
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise ValueError(f"{directory} is not an empty folder; give a new one")
    # A wheel holds the dbt package. In a checkout, it is the repository itself.
    bundled = _HERE.parent / "dbt_package"
    package = bundled if bundled.is_dir() else _HERE.parents[2]
    vendored = directory / "vendor" / "feature_store"
    _copy(_HERE / "template", directory)
    _copy(package / "macros", vendored / "macros")
    shutil.copyfile(package / "dbt_project.yml", vendored / "dbt_project.yml")
    _write_events(directory / "seeds" / "events.csv")


def _copy(folder: Path, to: Path) -> None:
    """Without the permissions, since an installation may be read-only."""
    for file in filter(Path.is_file, folder.rglob("*")):
        copy = to / file.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def _write_events(path: Path) -> None:
    """The events lead up to now, so that a first lookup finds some in its windows."""
    chance = random.Random(0)
    now = datetime.now(UTC).replace(tzinfo=None, microsecond=0)
    ages = sorted((chance.randrange(60, 14 * 86_400) for _ in range(_EVENTS)), reverse=True)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["event_id", "user_id", "ts", "event_type", "price"])
        for event_id, age in enumerate(ages, 1):
            kind = chance.choice(["view", "view", "purchase"])
            price = chance.randrange(500, 10_000) / 100
            writer.writerow([event_id, chance.randint(1, 5), now - timedelta(seconds=age), kind, price])
