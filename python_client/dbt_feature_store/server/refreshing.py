"""Refreshes the engine, on request and on a timer, and remembers how that went."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from threading import Event, Thread

from ..engine import FeatureEngine
from .metrics import Metrics

logger = logging.getLogger("dbt_feature_store")


class Refresher:
    def __init__(self, engine: FeatureEngine, metrics: Metrics) -> None:
        self._engine = engine
        self._outcomes = metrics.refreshes
        self.loaded_at = datetime.now(UTC)
        self.error: str | None = None

    def refresh(self) -> dict[str, int]:
        try:
            report = self._engine.refresh()
        except Exception as error:
            self.error = str(error)
            self._outcomes.labels("failed").inc()
            logger.warning("the refresh failed, so the old build is still served: %s", error)
            raise
        self.loaded_at, self.error = datetime.now(UTC), None
        self._outcomes.labels("ok").inc()
        return report

    @contextmanager
    def every(self, seconds: float | None) -> Iterator[None]:
        """Refresh on a timer during the block; never, if `seconds` is None."""
        stop = Event()

        def repeat() -> None:
            while not stop.wait(seconds):
                with suppress(Exception):  # logged, and tried again next time
                    self.refresh()

        thread = Thread(target=repeat, name="refresh", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
