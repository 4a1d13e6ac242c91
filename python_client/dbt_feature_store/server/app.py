"""The endpoints.

Work on one event or key runs in the event loop: it takes less time than a hop to a thread would.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from importlib.metadata import version

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException as Refusal
from starlette.requests import ClientDisconnect

from ..engine import FeatureEngine
from ..errors import FeatureStoreError
from . import description
from .guard import Guard
from .messages import check_objects, read_json, read_option, read_query, refuse, respond
from .metrics import Metrics, Timing
from .refreshing import Refresher


def create_app(
    engine: FeatureEngine, *, token: str | None = None, refresh_every: float | None = None
) -> FastAPI:
    """An ASGI application over an engine. `refresh_every` is in seconds."""
    metrics = Metrics()
    refresher = Refresher(engine, metrics)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with refresher.every(refresh_every):
            yield

    app = FastAPI(
        title="dbt-feature-store",
        version=version("dbt-feature-store"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
    )
    _add_features(app, engine, metrics)
    _add_operations(app, engine, metrics, refresher)
    for kind in (Refusal, ValueError, ClientDisconnect, FeatureStoreError, OSError, Exception):
        app.add_exception_handler(kind, _answer_error)
    app.add_middleware(Guard, token=token)
    app.add_middleware(Timing, metrics=metrics)
    if token:
        description.require_token(app.openapi())
    return app


def _add_features(app: FastAPI, engine: FeatureEngine, metrics: Metrics) -> None:
    def entity_of(request: Request) -> str:
        entity: str = request.path_params["entity"]
        if not any(table.entity == entity for table in engine.tables):
            known = ", ".join(sorted({table.entity for table in engine.tables}))
            raise HTTPException(404, f"the entity {entity!r} is unknown; use one of {known}")
        return entity

    @app.get("/features/{entity}", openapi_extra=description.LOOKUP)
    async def get_features(request: Request) -> Response:
        """One key's features."""
        key = read_query(request)
        as_of = key.pop("as_of", None)
        return respond(engine.get_online_features(entity_of(request), as_of=as_of, **key))

    @app.post("/features/{entity}", openapi_extra=description.LOOKUPS)
    async def get_many_features(request: Request) -> Response:
        """The features of a list of keys, in the order asked."""
        entity, as_of = entity_of(request), read_option(request, "as_of")
        keys = check_objects(await read_json(request), "key")
        return await run_in_threadpool(
            lambda: respond(engine.get_online_features_many(entity, keys, as_of=as_of))
        )

    @app.post("/events", openapi_extra=description.EVENTS)
    async def post_events(request: Request) -> Response:
        """Take an event, or a list whole or not at all. Answers with features, once it is durable."""
        source = read_option(request, "source")
        body = await read_json(request)
        if isinstance(body, dict):
            response = respond(engine.update(body, source=source))
            metrics.events.inc()
        else:
            events = check_objects(body, "event")
            response = await run_in_threadpool(lambda: respond(engine.update_many(events, source=source)))
            metrics.events.inc(len(events))
        return response


def _add_operations(app: FastAPI, engine: FeatureEngine, metrics: Metrics, refresher: Refresher) -> None:
    @app.post("/refresh", openapi_extra=description.REFRESH)
    def refresh() -> Response:
        """Take up the newest dbt build. If that fails, the old one is still served."""
        try:
            return respond(refresher.refresh())
        except ValueError as error:  # the project's fault, not the request's
            return refuse(503, str(error))

    @app.get("/health", openapi_extra=description.HEALTH)
    def health() -> Response:
        """How old the data is, and how the last refresh went."""
        tables = {
            name: {"newest_event": newest, "age_seconds": _age(newest)}
            for name, newest in engine.newest_events().items()
        }
        return respond(
            {
                "status": "degraded" if refresher.error else "ok",
                "loaded_at": refresher.loaded_at.replace(tzinfo=None),
                "refresh_error": refresher.error,
                "tables": tables,
            }
        )

    @app.get("/metrics", response_class=Response)
    def get_metrics() -> Response:
        """Metrics in Prometheus's text format."""
        ages = {name: _age(newest) for name, newest in engine.newest_events().items()}
        return Response(metrics.render(ages), media_type=CONTENT_TYPE_LATEST)


def _age(moment: datetime | None) -> float | None:
    return None if moment is None else (datetime.now(UTC) - moment.replace(tzinfo=UTC)).total_seconds()


async def _answer_error(request: Request, error: Exception) -> Response:
    match error:
        case Refusal():
            return refuse(error.status_code, error.detail, error.headers)
        case ValueError() | ClientDisconnect():
            return refuse(400, str(error))
        case FeatureStoreError() | OSError():
            return refuse(503, str(error))
    return refuse(500, "an internal error; the server's log has the details")
