"""What each endpoint does. Their docstrings go into the OpenAPI description.

Work on one event or key runs in the event loop: it takes less time than a hop to a thread would.
"""

from collections.abc import Mapping
from datetime import UTC, datetime

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from ..engine import FeatureEngine
from .messages import check_objects, read_json, read_option, read_query, refuse, respond
from .metrics import Metrics
from .refreshing import Refresher


class Endpoints:
    def __init__(self, engine: FeatureEngine, metrics: Metrics, refresher: Refresher) -> None:
        self._engine = engine
        self._metrics = metrics
        self._refresher = refresher

    def get_features(self, request: Request) -> Mapping[str, object]:
        """One key's features."""
        entity, key = request.path_params["entity"], read_query(request)
        try:
            return self._engine.get_online_features(entity, **key)
        except ValueError:
            self._check_entity(entity)
            raise

    async def get_many_features(self, request: Request) -> Response:
        """The features of a list of keys, in the order asked."""
        entity, as_of = request.path_params["entity"], read_option(request, "as_of")
        keys = check_objects(await read_json(request), "key")
        self._check_entity(entity)
        return await run_in_threadpool(
            lambda: respond(self._engine.get_online_features_many(entity, keys, as_of))
        )

    async def post_events(self, request: Request) -> Response:
        """Take an event, or a list whole or not at all. Answers with features, once it is durable."""
        source = read_option(request, "source")
        body = await read_json(request)
        if isinstance(body, dict):
            response = respond(self._engine.update(body, source))
            self._metrics.events.inc()
        else:
            events = check_objects(body, "event")
            response = await run_in_threadpool(lambda: respond(self._engine.update_many(events, source)))
            self._metrics.events.inc(len(events))
        return response

    def refresh(self, request: Request) -> Response:
        """Take up the newest dbt build. If that fails, the old one is still served."""
        try:
            return respond(self._refresher.refresh())
        except ValueError as error:  # the project's fault, not the request's
            return refuse(503, str(error))

    def health(self, request: Request) -> Response:
        """How old the data is, and how the last refresh went."""
        newest, error = self._engine.newest_events(), self._refresher.error
        return respond(
            {
                "status": "degraded" if error else "ok",
                "loaded_at": self._refresher.loaded_at,
                "refresh_error": error,
                "tables": {
                    name: {"newest_event": at, "age_seconds": _age(at)} for name, at in newest.items()
                },
            }
        )

    def metrics(self, request: Request) -> Response:
        """Metrics in Prometheus's text format."""
        ages = {name: _age(newest) for name, newest in self._engine.newest_events().items()}
        return Response(self._metrics.render(ages), media_type=CONTENT_TYPE_LATEST)

    def _check_entity(self, entity: str) -> None:
        known = sorted({table.entity for table in self._engine.tables})
        if entity not in known:
            raise HTTPException(404, f"entity {entity!r} is unknown; use one of {', '.join(known)}")


def _age(moment: datetime | None) -> float | None:
    return None if moment is None else (datetime.now(UTC) - moment.replace(tzinfo=UTC)).total_seconds()
