"""The product, installed outside the checkout as a user would. These tests download packages."""

import shutil
import subprocess
import sys

import pytest
from projects import PACKAGE
from test_docs import blocks

pytestmark = pytest.mark.installs

UV = PACKAGE / ".tools/bin/uv"
DOWNLOADER = "dbt-core-experimental-parser"  # its source releases download as they build
FIRST, *PIP_COMMANDS, START = blocks("README.md")[-1][1].splitlines()
SERVE = """
from datetime import UTC, datetime
from dbt_feature_store import FeatureEngine

with FeatureEngine.from_dbt(".") as engine:
    before = engine.get_online_features("user", user_id=1)
    engine.update(dict(event_id=0, user_id=1, ts=datetime.now(UTC), event_type="purchase", price=1000))
    after = engine.get_online_features("user", user_id=1)
    assert round(after["spent_7d"] - before["spent_7d"], 6) == 1000, (before, after)
"""
COMPUTE = """
import pandas as pd
from dbt_feature_store import Entity, Feature, FeatureEngine

times = pd.date_range("2024-01-01", periods=300_000, freq="s")
events = pd.DataFrame({"user_id": 7, "ts": times, "price": 2.0})
with FeatureEngine(timestamp_col="ts", offline_path="store") as engine:
    engine.register(Feature("spent", Entity("user", key="user_id"), "sum", on="price", window="1h"))
    engine.compute(events)
    assert events["user:spent"].iloc[-1] == 7202
    assert engine.update({"user_id": 7, "ts": times[-1], "price": 1.0}) == {"user": {"spent": 7203}}
    assert engine.get_online_features("user", user_id=7, as_of=times[-1]) == {"spent": 7203}
"""


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed."""
    folder = tmp_path_factory.mktemp("repository")
    ignored = shutil.ignore_patterns(".git", ".venv*", ".tools", "dbt_packages", "target")
    shutil.copytree(PACKAGE, folder, ignore=ignored, dirs_exist_ok=True)
    run(folder, "git", "init", "--initial-branch=main")
    run(folder, "git", "add", ".")
    run(folder, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "All")
    return folder


@pytest.fixture(scope="module")
def wheel(repository):
    run(repository, UV, "build")
    return next(repository.glob("dist/*.whl"))


def installed(folder, requirement):
    run(folder, UV, "venv", "--python", sys.executable)
    run(folder, UV, "pip", "install", "--python", ".venv", "--only-binary", DOWNLOADER, requirement)
    return folder / ".venv/bin"


def build(programs, project):
    run(project, programs / "dbt", "deps")
    assert "WARN=0" in run(project, programs / "dbt", "build")


def serve(programs, project):
    run(project, programs / "dbt-feature-store", "verify")
    run(project, programs / "python", "-c", SERVE)


@pytest.mark.parametrize("command", PIP_COMMANDS, ids=["clone", "git", "offline"])
def test_the_readmes_commands(repository, tmp_path, monkeypatch, command):
    # The tests may have no internet access either. The offline command gets no such help.
    monkeypatch.setenv("PIP_ONLY_BINARY", "" if "--only-binary" in command else DOWNLOADER)
    clone, programs = tmp_path / "clone", tmp_path / ".venv/bin"
    run(tmp_path, "git", "clone", repository, clone)
    run(tmp_path, sys.executable, "-m", "venv", ".venv")
    script = [f". {programs}/activate", FIRST, command.replace("<git URL>", repository.as_uri()), START]
    run(clone, "bash", "-ec", "\n".join(script))
    version = run(clone, programs / "python", "-c", "import dbt.version as v; print(v.__version__)")
    assert tuple(map(int, version.split(".")[:2])) >= (1, 12)
    serve(programs, clone / "shop")


def test_the_package_from_git(repository, wheel, tmp_path):
    programs, project = installed(tmp_path, f"{wheel}[duckdb]"), tmp_path / "shop"
    run(tmp_path, programs / "dbt-feature-store", "init", project)
    shutil.rmtree(project / "vendor")
    packages = f"packages: [{{git: '{repository.as_uri()}', revision: main, warn-unpinned: false}}]"
    (project / "packages.yml").write_text(packages)
    build(programs, project)
    serve(programs, project)
    assert "nyc13" not in run(project, programs / "dbt", "ls")


def test_the_client_alone(wheel, tmp_path):
    programs = installed(tmp_path, wheel)
    assert not (programs / "dbt").exists()
    run(tmp_path, programs / "python", "-c", blocks("docs/python.md")[1][1])


def test_the_client_runs_from_bytecode(wheel, tmp_path):
    programs, project = installed(tmp_path, f"{wheel}[duckdb]"), tmp_path / "shop"
    [package] = tmp_path.glob(".venv/lib/*/site-packages/dbt_feature_store")
    run(tmp_path, programs / "python", "-m", "compileall", "-b", package)
    for source in package.rglob("*.py"):
        source.unlink()
    run(tmp_path, programs / "dbt-feature-store", "init", project)
    build(programs, project)
    run(project, programs / "dbt-feature-store", "list")
    run(tmp_path, programs / "python", "-c", COMPUTE)
    serve(programs, project)
