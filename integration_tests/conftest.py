import os

import pytest
from projects import Project
from shop import built_shop, shop  # noqa: F401
from warehouses import WAREHOUSES

os.environ["DO_NOT_TRACK"] = "1"


def pytest_addoption(parser):
    parser.addoption("--warehouse", choices=list(WAREHOUSES), default="duckdb", help="where dbt builds")


@pytest.fixture(scope="session")
def new_project(request, tmp_path_factory):
    """Makes empty projects: for fixtures that put a whole module's models in one dbt run."""
    warehouse = WAREHOUSES[request.config.getoption("warehouse")]
    return lambda: Project(tmp_path_factory.mktemp("project"), warehouse)


@pytest.fixture
def project(new_project):
    """An empty project for one test."""
    return new_project()
