"""The engine's other calls. Lookups and offline reads are timed for one key; restore and refresh for all.
A first lookup is one of a key that `compute()` loaded and nothing has asked for yet.
"""

import pyarrow as pa

from .. import ours
from ..contest import Contest, Entry
from ..peers import sql
from ..stopwatch import Stopwatch
from ..workload import Workload
from .lookup import loaded, lookups

OFFLINE_KEYS = 20


def many(data: Workload, watch: Stopwatch) -> pa.Table:
    engine, keys = loaded(data), data.read("keys").to_pylist()
    engine.get_online_features_many("user", keys)
    found = watch.best_of(lambda: engine.get_online_features_many("user", keys), len(keys))
    return pa.Table.from_pylist([key | row for key, row in zip(keys, found, strict=True)])


def _offline_users(data: Workload) -> list[int]:
    return data.read("keys")["user_id"][:OFFLINE_KEYS].to_pylist()


def offline(data: Workload, watch: Stopwatch) -> pa.Table:
    users = _offline_users(data)
    with loaded(data, "store") as engine:
        found = watch.best_of(
            lambda: {user: engine.get_offline_features("user", "spent_7d", user_id=user) for user in users},
            len(users),
        )
    return pa.Table.from_pylist(
        [
            {"user_id": user, "ts": each.timestamp, "spent_7d": each.value}
            for user in users
            for each in found[user]
        ]
    )


def offline_by_hand(data: Workload) -> str:
    users = _offline_users(data)
    return f"select user_id, ts, spent_7d from ({sql.range_frames(data)}) where user_id in {users}"


def restore(data: Workload, watch: Stopwatch) -> pa.Table:
    loaded(data, "store").close()
    for _ in watch.repeats():
        with ours.engine(data, "store") as engine, watch.timing():
            engine.restore_online_from_offline()
    return ours.served(data, engine)


def refresh(data: Workload, watch: Stopwatch) -> pa.Table:
    from dbt_feature_store import FeatureEngine

    engine = FeatureEngine.from_dbt(ours.built(data, "latest"), clock="event", offline_path=None)
    watch.best_of(engine.refresh)
    return ours.served(data, engine)


def contests():
    for shape in ("sparse", "hot"):
        data = Workload(shape, 500_000)
        latest = sql.reference(data, sql.looked_up)
        for case, function, arguments, reference in (
            ("first lookup", lookups, (False,), latest),
            ("get_online_features_many", many, (), latest),
            ("get_offline_features", offline, (), sql.reference(data, offline_by_hand)),
            ("restore", restore, (), latest),
            ("refresh", refresh, (), latest),
        ):
            yield Contest(f"{case}, {shape}", Entry("ours", function, data, arguments), reference=reference)
