"""The ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Match, Route

from ..engine import FeatureEngine
from ..errors import FeatureStoreError
from .endpoints import Endpoints
from .guard import Guard
from .messages import Direct, refuse, respond
from .metrics import Metrics, Timing
from .openapi import describe
from .refreshing import Refresher

_ANSWERED = (HTTPException, ValueError, ClientDisconnect, FeatureStoreError, OSError, Exception)


def create_app(
    engine: FeatureEngine, *, token: str | None = None, refresh_every: float | None = None
) -> Starlette:
    """An application over an engine. `refresh_every` is in seconds."""
    metrics = Metrics()
    refresher = Refresher(engine, metrics)
    endpoints = Endpoints(engine, metrics, refresher)
    routes = [
        Route("/features/{entity}", Direct(endpoints.get_features), methods=["GET"]),
        Route("/events", endpoints.post_events, methods=["POST"]),
        Route("/features/{entity}", endpoints.get_many_features, methods=["POST"]),
        Route("/refresh", endpoints.refresh, methods=["POST"]),
        Route("/health", endpoints.health),
        Route("/metrics", endpoints.metrics),
    ]

    def openapi(request: Request) -> Response:
        return respond(describe(routes, needs_token=bool(token)))

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        with refresher.every(refresh_every):
            yield

    return Starlette(
        routes=[*routes, Route("/openapi.json", openapi)],
        middleware=[Middleware(Timing, metrics), Middleware(Guard, token)],
        exception_handlers=dict.fromkeys(_ANSWERED, _answer_error),
        lifespan=lifespan,
    )


async def _answer_error(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException(status_code=405):
            return refuse(405, error.detail, {"allow": ", ".join(_allowed_methods(request))})
        case HTTPException():
            return refuse(error.status_code, error.detail, error.headers)
        case ValueError() | ClientDisconnect():
            return refuse(400, str(error))
        case FeatureStoreError() | OSError():
            return refuse(503, str(error))
    return refuse(500, "an internal error; the server's log has the details")


def _allowed_methods(request: Request) -> list[str]:
    """Starlette gives those of a path's first route alone."""
    routes = (route for route in request.app.routes if route.matches(request.scope)[0] is not Match.NONE)
    return sorted({method for route in routes for method in route.methods})
