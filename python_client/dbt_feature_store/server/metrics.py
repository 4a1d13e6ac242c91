"""Prometheus metrics."""

from collections.abc import Callable, Mapping
from functools import cache
from time import perf_counter

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.01, 0.05, 0.25, 1, 5, 30)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Histogram(
            "feature_store_request_seconds",
            "Time taken to answer.",
            ["endpoint", "status"],
            buckets=_BUCKETS,
            registry=registry,
        )
        self.events = Counter("feature_store_events", "Events acknowledged.", registry=registry)
        self.refreshes = Counter("feature_store_refreshes", "Refreshes.", ["outcome"], registry=registry)
        self._ages = Gauge(
            "feature_store_data_age_seconds", "Time since the newest event.", ["table"], registry=registry
        )
        for outcome in ("ok", "failed"):
            self.refreshes.labels(outcome)

    def render(self, ages: Mapping[str, float | None]) -> bytes:
        self._ages.clear()
        for table, age in ages.items():
            if age is not None:
                self._ages.labels(table).set(age)
        return generate_latest(self._registry)


class Timing:
    """Times each request. Labels name endpoints, not paths, so that callers cannot multiply them."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._series: Callable[[str, int], Histogram] = cache(metrics.requests.labels)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status = perf_counter(), 500

        async def sending(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, sending)
        finally:
            endpoint = getattr(scope.get("endpoint"), "__name__", "none")
            self._series(endpoint, status).observe(perf_counter() - start)
