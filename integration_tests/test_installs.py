"""The product, installed outside the checkout as a user would. These tests download packages."""

import shutil
import subprocess
import sys

import pytest
from projects import PACKAGE
from test_docs import blocks

pytestmark = pytest.mark.installs

UV = PACKAGE / ".tools/bin/uv"
PREBUILT = ["--only-binary", "dbt-core-experimental-parser"]
SERVE = """
from datetime import UTC, datetime
from dbt_feature_store import FeatureEngine

with FeatureEngine.from_dbt(".") as engine:
    before = engine.get_online_features("user", user_id=1)
    engine.update(dict(event_id=0, user_id=1, ts=datetime.now(UTC), event_type="purchase", price=1000))
    after = engine.get_online_features("user", user_id=1)
    assert round(after["spent_7d"] - before["spent_7d"], 6) == 1000, (before, after)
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


def installed(folder, *arguments, python=sys.executable):
    run(folder, UV, "venv", "--python", python)
    run(folder, UV, "pip", "install", "--python", ".venv", *PREBUILT, *arguments)
    return folder / ".venv/bin"


def start_build_and_serve(programs, folder, packages=None):
    project = folder / "shop"
    run(folder, programs / "dbt-feature-store", "init", project)
    if packages:
        shutil.rmtree(project / "vendor")
        (project / "packages.yml").write_text(packages)
    run(project, programs / "dbt", "deps")
    assert "WARN=0" in run(project, programs / "dbt", "build")
    run(project, programs / "dbt-feature-store", "verify")
    run(project, programs / "python", "-c", SERVE)
    return project


def run_quick_start(programs, folder):
    run(folder, programs / "python", "-c", blocks("docs/python.md")[1][1])


def test_a_wheel_by_pip(wheel, tmp_path):
    run(tmp_path, sys.executable, "-m", "venv", ".venv")
    run(tmp_path, ".venv/bin/pip", "install", "--no-compile", *PREBUILT, f"{wheel}[duckdb]")
    start_build_and_serve(tmp_path / ".venv/bin", tmp_path)


def test_the_client_and_the_package_from_git(repository, tmp_path):
    programs = installed(tmp_path, f"dbt-feature-store[duckdb] @ git+{repository.as_uri()}")
    packages = f"packages: [{{git: '{repository.as_uri()}', revision: main, warn-unpinned: false}}]"
    project = start_build_and_serve(programs, tmp_path, packages)
    assert "nyc13" not in run(project, programs / "dbt", "ls")


def test_the_client_alone(wheel, tmp_path):
    programs = installed(tmp_path, wheel)
    assert not (programs / "dbt").exists()
    run_quick_start(programs, tmp_path)


@pytest.mark.parametrize(
    ("python", "pins"),
    [
        ("3.11", "--resolution=lowest-direct"),
        ("3.11", "dbt-core==1.11.* pandas==2.* duckdb==2.*"),
        ("3.13", "dbt-core==1.10.* pandas==3.* duckdb==1.4.*"),
        ("3.13", "dbt-core==1.12.* pandas==3.* duckdb==2.*"),
    ],
)
def test_other_versions(repository, tmp_path, python, pins):
    requirements = ["--requirements", repository / "pyproject.toml", "--extra=duckdb", "--extra=serve"]
    programs = installed(tmp_path, repository, *requirements, *pins.split(), python=python)
    start_build_and_serve(programs, tmp_path)
    run_quick_start(programs, tmp_path)
