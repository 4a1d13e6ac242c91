"""The client finds the profile and target that dbt finds, and serves only that target's tables."""

import os
import shutil
import subprocess
import sys
import traceback
from pathlib import Path

import duckdb
import pytest
import yaml
from dbt_feature_store import FeatureEngine, ProjectError, explain, list_features, verify
from shop import copy_of, set_profile

pytestmark = pytest.mark.only("duckdb")

# Names by the target, in all the ways that dbt allows.
NAMING = """
{% macro generate_schema_name(name, node) %}{{ 'main' if node.resource_type == 'source' else target.name }}{% endmacro %}
{% macro generate_database_name(name, node) %}{{ target.database }}{% endmacro %}
{% macro generate_alias_name(name, node) %}{{ target.name }}_{{ node.name }}{% endmacro %}
"""  # noqa: E501


def profiles(project, default, **others):
    outputs = dict.fromkeys(["dev", "prod"], project.warehouse.profile()) | others
    return yaml.safe_dump({"integration_tests": {"target": default, "outputs": outputs}})


@pytest.fixture(scope="module")
def two_targets(built_shop, tmp_path_factory):
    """User 1 has 4 events in prod. Then dev was built, where it has 3."""
    project = copy_of(built_shop, tmp_path_factory.mktemp("targets"))
    project.write("profiles.yml", profiles(project, "dev"))
    project.write("macros/naming.sql", NAMING)
    project.dbt("run", "--target", "prod")
    shutil.copytree(project.path / "target", project.path / "production")
    project.query("delete from events where id = 'a'")
    project.dbt("run")
    return project


@pytest.fixture
def both(two_targets, tmp_path):
    project = copy_of(two_targets, tmp_path / "both")
    project.write("profiles.yml", profiles(project, "dev"))
    return project


def engine_of(project, **options):
    return FeatureEngine.from_dbt(project.path, offline_path=None, **options)


def events(engine):
    return engine.get_online_features("user", user_id=1)["events"]


def refused(project, pattern, **options):
    with pytest.raises(ProjectError, match=pattern) as caught:
        engine_of(project, **options)
    assert "\n" not in str(caught.value)
    return "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "read",
    [
        FeatureEngine.from_dbt,
        list_features,
        verify,
        lambda path, **options: explain("user", "events", {"user_id": 1}, project_dir=path, **options),
    ],
)
def test_the_tables_of_another_target_are_refused(two_targets, read):
    with pytest.raises(ProjectError, match="another target; run `dbt compile --target prod`"):
        read(two_targets.path, target="prod")


def test_an_engine_keeps_to_its_target(both):
    both.dbt("compile", "--target", "prod")
    engine = engine_of(both, target="prod")
    both.dbt("parse")
    with pytest.raises(ProjectError, match="another target"):
        engine.refresh()
    assert events(engine) == 4


def test_a_connection_keeps_to_its_target_too(both):
    with duckdb.connect(both.warehouse.path) as connection:
        refused(both, "another target", target="prod", connection=connection)
        engine = engine_of(both, connection=connection)
        shutil.copy(both.path / "production/manifest.json", both.path / "target")
        with pytest.raises(ProjectError, match="another target"):
            engine.refresh()
        assert (events(engine), events(engine_of(both, connection=connection))) == (3, 4)


def test_a_target_that_has_moved_is_another(shop):
    engine = engine_of(shop)
    set_profile(shop, schema="elsewhere")
    with pytest.raises(ProjectError, match="another target; run `dbt compile --target test`"):
        engine.refresh()


def test_a_manifest_that_names_no_target_is_refused(shop):
    manifest = shop.path / "target/manifest.json"
    manifest.write_text(manifest.read_text().replace("feature_store_target:", "other:"))
    refused(shop, "older feature_store package")


def test_no_model_is_modified_by_its_target_alone(both):
    assert not both.dbt("compile", "--select", "state:modified", "--state", "production").nodes


def test_dbts_variable_comes_before_the_projects_profiles(both, tmp_path, monkeypatch):
    (tmp_path / "profiles.yml").write_text(profiles(both, "prod"))
    monkeypatch.setenv("DBT_PROFILES_DIR", "..")
    monkeypatch.setenv("DBT_ENGINE_TARGET_PATH", "production")
    assert events(engine_of(both)) == 4


def test_the_home_folder_is_the_last_resort_and_the_working_folder_none(both, tmp_path, monkeypatch):
    (tmp_path / ".dbt").mkdir()
    (both.path / "profiles.yml").rename(tmp_path / ".dbt/profiles.yml")
    (tmp_path / "profiles.yml").write_text(profiles(both, "prod"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert events(engine_of(both)) == 3


@pytest.mark.parametrize("name", ["'STAGE'", "'STA' ~ 'GE'"])
def test_a_variable_that_the_profile_reads_may_change(both, monkeypatch, name):
    both.write("profiles.yml", profiles(both, "TARGET").replace("TARGET", f'"{{{{ env_var({name}) }}}}"'))
    monkeypatch.setenv("STAGE", "dev")
    assert events(engine_of(both)) == 3
    monkeypatch.setenv("STAGE", "prod")
    refused(both, "written for another target")


def test_dbt_is_not_asked_again_for_a_variable_that_it_cannot_read(both, monkeypatch):
    engine = engine_of(both)
    monkeypatch.setenv("UNRELATED", "1")
    monkeypatch.delattr(subprocess, "run")
    engine.refresh()
    assert events(engine) == events(engine_of(both)) == 3


def test_a_parents_dotenv_is_read_and_leaves_no_trace(both, tmp_path, monkeypatch):
    secret = both.warehouse.profile() | {"path": "{{ env_var('DBT_ENV_SECRET_FILE') }}"}
    both.write("profiles.yml", profiles(both, "dev", prod=secret))
    refused(both, "set the variable DBT_ENV_SECRET_FILE", target="prod")
    variables = "NAME=wrong\nDBT_ENV_SECRET_FILE=${NAME}.duckdb\nDBT_TARGET=prod\nDBT_TARGET_PATH=production"
    (tmp_path / ".env").write_text(variables)
    monkeypatch.setenv("NAME", "warehouse")
    before = dict(os.environ), Path.cwd(), set(both.path.iterdir())
    assert events(engine_of(both)) == 4
    with duckdb.connect(both.warehouse.path) as connection:
        assert events(engine_of(both, connection=connection)) == 4
    assert (dict(os.environ), Path.cwd(), set(both.path.iterdir())) == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"keep_open": "hunter2"}, "profiles.yml: it is not valid; run `dbt debug`"),
        ({"settings": {"threads": "hunter2"}}, "cannot connect to DuckDB"),
        ({"schema": "{{ hunter2( }}"}, "profiles.yml: it is not valid; run `dbt debug`"),
        ({"type": "abacus", "password": "hunter2"}, "install dbt-abacus"),
        ("a:\n  password: hunter2\n b: [", "profiles.yml: it is not valid near line 3"),
        ("a: {password: hunter2}", "no profile 'integration_tests'"),
    ],
)
def test_an_error_gives_the_cause_and_never_quotes_the_profile(shop, change, cause):
    set_profile(shop, **change) if isinstance(change, dict) else shop.write("profiles.yml", change)
    assert "hunter2" not in refused(shop, cause)


def test_a_warning_that_is_an_error_is_not_blamed_on_the_profile(built_shop):
    code = f"import dbt_feature_store as store; store.list_features({str(built_shop.path)!r})"
    environment = os.environ | {"PYTHONWARNINGS": "error::DeprecationWarning"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert not done.returncode or "ProjectError: warnings are errors" in done.stderr, done.stderr


def test_attached_databases(shop, tmp_path, monkeypatch):
    duckdb.connect(shop.path / "beside.duckdb").close()
    paths = [":memory:", "beside.duckdb", "absent.duckdb"]
    set_profile(shop, attach=[{"path": path, "alias": f"db{n}"} for n, path in enumerate(paths)])
    monkeypatch.chdir(tmp_path)
    assert events(engine_of(shop)) == 4
    assert [path.name for path in tmp_path.iterdir()] == ["shop"]
