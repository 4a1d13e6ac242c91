"""Lookups over HTTP, beside an endpoint that does nothing. Needs wrk.

    python benchmarks/http_lookups.py

Short runs are interleaved and compared round by round, so that other work on the machine cancels out.
"""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

import yaml

KEYS, EVENTS, ROUNDS, SECONDS = 10_000, 200_000, 21, 1
ENDPOINTS = {"lookup": "/features/user", "empty, same stack": "/empty", "empty, bare Starlette": "/empty"}
BOUGHT = "event_type = 'purchase'"
FEATURES = [
    {"name": "events", "aggregation": "count"},
    {"name": "spent", "aggregation": "sum", "column": "price", "where": BOUGHT},
    {"name": "events", "aggregation": "count", "window": ["1h", "7d", "30d"]},
    {"name": "purchases_30d", "aggregation": "count", "window": "30d", "where": BOUGHT},
    {"name": "spent_7d", "aggregation": "sum", "column": "price", "window": "7d", "where": BOUGHT},
    {"name": "mean", "aggregation": "mean", "column": "price", "window": ["1h", "30d"]},
    {"name": "std_30d", "aggregation": "std", "column": "price", "window": "30d"},
    {"name": "max_7d", "aggregation": "max", "column": "price", "window": "7d"},
    {"name": "min_30d", "aggregation": "min", "column": "price", "window": "30d"},
    {"name": "products_7d", "aggregation": "nunique", "column": "product_id", "window": "7d"},
    {"name": "last_7d", "aggregation": "last", "column": "price", "window": "7d"},
]
EVENTS_SQL = f"""
select hash(range, 1) % {KEYS} as user_id, now() - to_seconds(random() * 90 * 86400) as ts,
    cast(random() * 5000 as int) as product_id, 5 + random() * 495 as price,
    if(random() < 0.1, 'purchase', 'view') as event_type
from range({EVENTS})
"""
# Every endpoint gets the same requests, so wrk does the same work for each.
WRK_SCRIPT = f"""
request = function() return wrk.format(nil, wrk.path .. "?user_id=" .. math.random(0, {KEYS - 1})) end
"""


def build(project: Path) -> None:
    from dbt_feature_store.cli.starter import write_project

    write_project(project)
    for seed in (project / "seeds").iterdir():
        seed.unlink()
    meta = {"entity": "user", "entity_column": "user_id", "timestamp_column": "ts", "features": FEATURES}
    models = [{"name": "user_features", "config": {"meta": {"feature_store": meta}}}]
    (project / "models/features.yml").write_text(yaml.safe_dump({"models": models}))
    (project / "models/events.sql").write_text(EVENTS_SQL)
    (project / "keys.lua").write_text(WRK_SCRIPT)
    for command in (["deps"], ["run", "--select", "+user_features_latest"]):
        dbt = [sys.executable, "-c", "from dbt.cli.main import cli; cli()", "--quiet", *command]
        subprocess.run(dbt, cwd=project, check=True, env=os.environ | {"DO_NOT_TRACK": "1"})


def serve(kind: str, project: str) -> None:
    from dbt_feature_store import FeatureEngine, server
    from starlette.applications import Starlette
    from starlette.responses import Response
    from starlette.routing import Route

    app = (
        Starlette() if kind == "empty, bare Starlette" else server.create_app(FeatureEngine.from_dbt(project))
    )

    async def empty(request) -> Response:
        return Response(b"{}", media_type="application/json")

    if kind != "lookup":
        app.router.routes.insert(0, Route("/empty", empty))  # matched first, as lookups are
    server.run(app, "127.0.0.1", 0)


@contextmanager
def running(kind: str, project: Path):
    with subprocess.Popen(
        [sys.executable, __file__, kind, project], stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            yield child.stdout.readline().split()[-1]
        finally:
            child.terminate()


def requests_per_second(url: str, project: Path) -> float:
    command = ["wrk", "-t1", "-c16", f"-d{SECONDS}s", "-s", project / "keys.lua", url]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in output and "Socket errors" not in output, output
    return float(re.search(r"Requests/sec:\s*(\S+)", output)[1])


def main(project: Path) -> None:
    build(project)
    with ExitStack() as servers:
        urls = {
            name: servers.enter_context(running(name, project)) + path for name, path in ENDPOINTS.items()
        }
        # The first rounds build each key's state, and are left out.
        rounds = [
            {name: requests_per_second(url, project) for name, url in urls.items()} for _ in range(ROUNDS + 2)
        ][2:]
    for name in urls:
        shares = sorted(each["lookup"] / each[name] for each in rounds)
        print(
            f"{name:22} {median(each[name] for each in rounds):7,.0f} requests/s; "
            f"lookups reach {median(shares):.0%} ({shares[0]:.0%} to {shares[-1]:.0%})"
        )


if __name__ == "__main__":
    if sys.argv[1:]:
        serve(*sys.argv[1:])
    else:
        with tempfile.TemporaryDirectory() as folder:
            main(Path(folder))
