"""The `dbt-feature-store` command."""

import json
import subprocess
import sys
import tarfile
import zipfile
from importlib.metadata import entry_points

import pytest
from click.testing import CliRunner
from dbt.deprecations import reset_deprecations
from projects import PACKAGE, Project
from shop import HOUR, START
from warehouses import DuckDB

[COMMAND] = entry_points(group="console_scripts", name="dbt-feature-store")
AS_OF = f"--as-of={START + 102 * HOUR}"


@pytest.fixture
def command(shop, monkeypatch):
    monkeypatch.chdir(shop.path / "models")  # as with dbt, any folder of the project will do
    return run


def run(*arguments, code=0):
    result = CliRunner().invoke(COMMAND.load(), list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output if code else result.stdout


def lines(output):
    return [" ".join(line.split()) for line in output.splitlines()]


def test_list(command):
    shown = lines(command("list"))
    assert {"user (user_id), from spending", "events count All events [so far]."} <= set(shown)
    assert f"Newest event: {START + 102 * HOUR} UTC, 4d ago" in shown
    assert json.loads(command("list", "--json"))[0]["newest_event"] == f"{(START + 102 * HOUR).isoformat()}Z"


def test_get_writes_nothing(command, shop):
    assert {"spent_2h 70", "tier gold"} <= set(lines(command("get", "user", "user_id=1", AS_OF)))
    assert json.loads(command("get", "user", "user_id=9", "--json"))["dearest"] is None
    assert json.loads(command("get", "user", "user_id=1", "--json", "--clock=event"))["spent_2h"] == 70
    assert not (shop.path / "offline_store").exists()


def test_explain(command):
    shown = lines(command("explain", "user", "spent_2h", "user_id=1", AS_OF, "--limit=1"))
    assert shown[:4] == [
        "spent_2h = 70",
        "Definition: sum(PRICE) where kind = 'buy'",
        f"Window: from {START + 100 * HOUR} to {START + 102 * HOUR} UTC, inclusive",
        "Events: 2; the newest 1 shown; 1 more fail the condition",
    ]
    assert f"{START + 102 * HOUR} d buy 40" in shown
    assert json.loads(command("explain", "user", "per_event", "user_id=1", AS_OF, "--json"))["value"] == 17.5


def test_verify_fails_on_a_difference_and_shows_it(command, shop):
    assert json.loads(command("verify", "--all", "--json"))["ok"] is True
    shop.query("update spending set dearest = 1 where id = 'e'")
    assert f"spending user_id=2 {START + 50 * HOUR} dearest 1 5" in lines(command("verify", code=1))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("get nobody user_id=1", "'nobody' is unknown"),
        ("get user 1", "as in user_id=7"),
        ("get user id=1", "looked up by user_id"),
        ("get user user_id=1 --as-of soon", "'soon'"),
        ("explain user nothing user_id=1", "use one of events"),
        ("explain user events user_id=1;drop", "'1;drop'"),
        ("explain user events", "looked up by user_id"),
        ("list --target prod", "no target 'prod'"),
        ("list --project-dir nowhere", "no dbt_project.yml"),
        ("list --profiles-dir nowhere", "no profiles.yml"),
        ("serve --refresh-every often", "--refresh-every 'often'"),
        ("init .", "not an empty folder"),
    ],
)
def test_an_expected_error_is_one_line(command, arguments, cause):
    [line] = command(*arguments.split(), code=1).splitlines()
    assert line.startswith("Error: ") and cause in line


def test_another_address_needs_a_token(tmp_path, monkeypatch):
    monkeypatch.setenv("DBT_FEATURE_STORE_TOKEN", " ")
    # With no project there, nothing could listen even if the check were gone.
    refusal = run("serve", "--host", "0.0.0.0", "--project-dir", tmp_path, code=1)
    assert "set DBT_FEATURE_STORE_TOKEN" in refusal


def test_help_imports_nothing_heavy():
    code = f"""
import sys, {COMMAND.module} as module
module.{COMMAND.attr}(["--help"], standalone_mode=False)
assert not {{"pyarrow", "numpy", "dbt", "rich"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def test_init_from_a_wheel_gives_a_project_that_builds_and_verifies(tmp_path):
    def python(folder, *arguments):
        subprocess.run([sys.executable, "-m", *arguments], cwd=folder, check=True, capture_output=True)

    python(PACKAGE, "hatchling", "build", "-t", "sdist", "-d", tmp_path)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist:
        sdist.extractall(tmp_path / "sdist", filter="data")
    python(next((tmp_path / "sdist").iterdir()), "hatchling", "build", "-t", "wheel", "-d", tmp_path)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    python(tmp_path / "site", COMMAND.module, "init", tmp_path / "new")
    run("init", tmp_path / "from_checkout")
    assert files(tmp_path / "new") == files(tmp_path / "from_checkout")

    project = Project.__new__(Project)
    project.path, project.warehouse = tmp_path / "new", DuckDB(tmp_path / "new")
    reset_deprecations()  # dbt remembers those of other projects in this process
    project.dbt("deps")
    assert "WARNING" not in project.dbt("build").output
    assert (
        json.loads(run("get", "user", "user_id=1", "--json", "--project-dir", project.path))["spent_7d"] > 0
    )
    run("verify", "--project-dir", project.path)
