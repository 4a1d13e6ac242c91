"""River's running statistics, for the ten features that it has. Features of one window share a statistic."""

from collections import defaultdict
from datetime import timedelta

from ..workload import without

FEATURES = without("min", "max", "nunique", "last")


def updater():
    from river import stats, utils

    hour, week, month = timedelta(hours=1), timedelta(days=7), timedelta(days=30)

    def new_user():
        windows = [(stats.Mean, hour), (stats.Mean, week), (stats.Var, month), (stats.Sum, month)]
        return [stats.Mean(), *(utils.TimeRolling(kind, period) for kind, period in windows)]

    users = defaultdict(new_user)

    def update(event: dict) -> dict:
        ts, price, bought = event["ts"], event["price"], event["event_type"] == "purchase"
        paid = price if bought else 0.0
        paid_ever, price_1h, paid_7d, price_30d, bought_30d = users[event["user_id"]]
        paid_ever.update(paid)
        price_1h.update(price, t=ts)
        paid_7d.update(paid, t=ts)
        price_30d.update(price, t=ts)
        bought_30d.update(bought, t=ts)
        hourly, weekly, monthly = price_1h.obj, paid_7d.obj, price_30d.obj
        return {
            "user": {
                "events": paid_ever.n,
                "spent": paid_ever.get() * paid_ever.n,
                "events_1h": hourly.n,
                "events_7d": weekly.n,
                "events_30d": monthly.n,
                "purchases_30d": bought_30d.obj.get(),
                "spent_7d": weekly.get() * weekly.n,
                "mean_1h": hourly.get(),
                "mean_30d": monthly.mean.get(),
                "std_30d": max(monthly.get(), 0) ** 0.5 if monthly.n > 1 else None,
            }
        }

    return update
