import os
from functools import partial

import pytest
from projects import Project
from shop import built_shop, shop  # noqa: F401
from warehouses import WAREHOUSES

os.environ["DO_NOT_TRACK"] = "1"


def pytest_addoption(parser):
    parser.addoption("--warehouse", choices=list(WAREHOUSES), default="duckdb", help="where dbt builds")


def pytest_collection_modifyitems(config, items):
    chosen = config.getoption("warehouse")
    others = [item for item in items if any(chosen not in only.args for only in item.iter_markers("only"))]
    config.hook.pytest_deselected(items=others)
    items[:] = [item for item in items if item not in others]


@pytest.fixture(scope="session")
def server(request):
    with WAREHOUSES[request.config.getoption("warehouse")].serve() as started:
        yield started


@pytest.fixture(scope="session")
def new_project(request, server, tmp_path_factory):
    """Makes empty projects: for fixtures that put a whole module's models in one dbt run."""
    warehouse = partial(WAREHOUSES[request.config.getoption("warehouse")], server=server)
    return lambda: Project(tmp_path_factory.mktemp("project"), warehouse)


@pytest.fixture
def project(new_project):
    """An empty project for one test."""
    return new_project()
