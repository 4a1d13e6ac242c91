"""`from_dbt()` and a first lookup, with a key for every two events, against reading the latest model's public
columns into a dict of dicts. Ours also reads the manifest, and the state that `update()` goes on from.
Imports are not timed. Without `connection=`, ours imports dbt to read the profile, which shows in its memory.
"""

import pyarrow as pa

from .. import ours, warehouse
from ..contest import MEMORY, Contest, Entry
from ..stopwatch import Stopwatch
from ..workload import Workload


def hydrate(data: Workload, watch: Stopwatch, connect: bool) -> pa.Table:
    from dbt_feature_store import FeatureEngine
    from dbt_feature_store.project import Project

    folder = ours.built(data, "latest")
    connection = warehouse.connect(folder) if connect else None
    Project(folder, connection=connection)  # for its imports

    def load():
        engine = FeatureEngine.from_dbt(folder, connection=connection, clock="event", offline_path=None)
        engine.get_online_features("user", user_id=0)
        return engine

    return ours.served(data, watch.best_of(load))


def dicts(data: Workload, watch: Stopwatch) -> pa.Table:
    folder, names = ours.built(data, "latest"), data.names

    def load():
        with warehouse.connect(folder) as connection:
            connection.execute(f"select {', '.join(names)}, user_id from latest")
            batches = iter(lambda: connection.fetchmany(10_000), [])
            return {row[-1]: dict(zip(names, row, strict=False)) for batch in batches for row in batch}

    users = watch.best_of(load)
    return pa.Table.from_pylist([key | users[key["user_id"]] for key in data.read("keys").to_pylist()])


def contests():
    data = Workload("even", 2_000_000)
    peers = (Entry("dicts", dicts, data),)
    for case, connect in (("by profile", False), ("by connection", True)):
        yield Contest(case, Entry("ours", hydrate, data, (connect,)), peers, 1, {MEMORY: 1})
