"""One `get_online_features` call for 14 features, against Feast on SQLite, over up to 10,000 keys.
Fewer keys are asked for in rounds, so that the first calls' cold caches weigh the same on every shape.
Both are warm: our engine has answered for each key before, and no event arrives in between.
Ours evaluates windows on the event clock; Feast returns stored values. `serving` times first lookups.
"""

import pyarrow as pa

from .. import ours
from ..contest import Contest, Entry
from ..peers import feast_store
from ..stopwatch import Stopwatch
from ..workload import Workload, in_rounds


def loaded(data: Workload, offline_path: str | None = None):
    engine = ours.engine(data, offline_path)
    engine.compute(data.read().to_pandas())
    return engine


def lookups(data: Workload, watch: Stopwatch, warm: bool = True) -> pa.Table:
    engine, users = loaded(data), data.read("keys")["user_id"].to_pylist()
    asked = in_rounds(users) if warm else users
    if warm:
        ours.served(data, engine)
    for _ in watch.repeats() if warm else [0]:
        with watch.timing(len(asked)):
            found = [engine.get_online_features("user", user_id=user) for user in asked]
    return pa.Table.from_pylist(found[: len(users)]).append_column("user_id", [users])


def contests():
    for shape in ("sparse", "hot"):
        data = Workload(shape, 250_000)
        feast = Entry("Feast", feast_store.lookups, data, environment=feast_store.ENVIRONMENT)
        yield Contest(shape, Entry("ours", lookups, data), (feast,), 30)
