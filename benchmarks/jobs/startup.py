"""Whole processes, from start to exit, on a small project. Their memory is not measured."""

import json

import pyarrow as pa

from .. import ours
from ..contest import Contest, Entry
from ..peers import sql
from ..stopwatch import Stopwatch
from ..workload import MANY_FEATURES, Workload

IMPORT = "from dbt_feature_store import Entity, Feature, FeatureEngine"
ENGINE = f"""{IMPORT}
engine = FeatureEngine(offline_path=None)
for name, *rest in {{features}}:
    engine.register(Feature(name, Entity("user", key="user_id"), *rest))
"""
UPDATE = (
    ENGINE + "engine.update(dict(user_id=1, ts='2020-01-01', product_id=1, price=5.0, event_type='view'))"
)
COMPUTE = ENGINE + "import pandas; engine.compute(pandas.read_parquet({events!r}))"
NO_CACHE = "import os, tempfile; os.environ['NUMBA_CACHE_DIR'] = tempfile.mkdtemp(dir=os.getcwd())\n"


def _process(watch: Stopwatch, *command: str, folder=None, warm: bool = False) -> str:
    if warm:
        ours.command(*command, folder=folder)
    output = watch.best_of(lambda: ours.command(*command, folder=folder))
    watch.memory = None
    return output


def python(data: Workload, watch: Stopwatch, script: str, cached: bool = True) -> None:
    script = script.format(features=[*map(tuple, data.features)], events=str(data.path("events")))
    if not cached:
        script = NO_CACHE + script
    _process(watch, "python", "-c", script, warm=cached)


def dbt_compile(data: Workload, watch: Stopwatch) -> None:
    folder = ours.built(data, "history", "labels")
    _process(watch, "dbt", "compile", "--profiles-dir", ".", "--select", "history+", folder=folder)


def command_line(data: Workload, watch: Stopwatch, *arguments: str) -> None:
    _process(watch, "dbt-feature-store", *arguments, folder=ours.built(data, "latest"))


def get(data: Workload, watch: Stopwatch) -> pa.Table:
    arguments = ["get", "user", "user_id=0", "--clock", "event", "--json"]
    output = _process(watch, "dbt-feature-store", *arguments, folder=ours.built(data, "latest"))
    return pa.Table.from_pylist([{"user_id": 0, **json.loads(output)}])


def first_user(data: Workload) -> str:
    return f"from ({sql.latest(data)}) where user_id = 0"


def contests():
    data, many = Workload("skewed", 20_000), Workload("skewed", 1000, MANY_FEATURES)
    scripts = {
        "import": (IMPORT,),
        "import, first update()": (UPDATE,),
        "import, first compute()": (COMPUTE,),
        "import, first compute(), no Numba cache": (COMPUTE, False),
    }
    for case, arguments in scripts.items():
        yield Contest(case, Entry("ours", python, data, arguments))
    yield Contest("dbt compile, 14 features", Entry("ours", dbt_compile, data))
    yield Contest("dbt compile, 200 features", Entry("ours", dbt_compile, many))
    yield Contest("command line: get", Entry("ours", get, data), reference=sql.reference(data, first_user))
    for arguments in (("--help",), ("list",), ("explain", "user", "spent_7d", "user_id=0"), ("verify",)):
        yield Contest(f"command line: {arguments[0]}", Entry("ours", command_line, data, arguments))
