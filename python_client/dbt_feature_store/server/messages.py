"""Reads requests and writes responses."""

import json
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import update_wrapper
from typing import Any
from urllib.parse import parse_qsl

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from ..json_text import to_json

LARGEST_BODY = 10_000_000


def respond(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(to_json(content), status, headers, "application/json")


class Direct:
    """Serves a function's result as JSON, without the layers that Starlette puts around an endpoint."""

    def __init__(self, answer: Callable[[Request], object]) -> None:
        self._answer = answer
        update_wrapper(self, answer)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = to_json(self._answer(Request(scope)))
        headers = [(b"content-length", b"%d" % len(body)), (b"content-type", b"application/json")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})


def refuse(status: int, cause: str, headers: Mapping[str, str] | None = None) -> Response:
    return respond({"error": cause}, status, headers)


def too_large() -> HTTPException:
    # Closing the connection spares reading the rest.
    return HTTPException(413, "the body is over 10 MB; send it in parts", {"connection": "close"})


def read_query(request: Request) -> dict[str, str]:
    try:
        text = request.scope["query_string"].decode()
        if "%" in text or "+" in text:
            pairs = parse_qsl(text, keep_blank_values=True, errors="strict")
        else:  # `parse_qsl` takes as long as a lookup
            pairs = [part.partition("=")[::2] for part in text.split("&") if part]
    except UnicodeDecodeError:
        raise ValueError("the query string is not UTF-8") from None
    query = dict(pairs)
    if len(query) < len(pairs):
        raise ValueError("the query string repeats a name; POST a list to look up several keys")
    return query


def read_option(request: Request, name: str) -> str | None:
    """The one query parameter that an endpoint takes."""
    query = read_query(request)
    if unknown := query.keys() - {name}:
        raise ValueError(f"the query parameter {min(unknown)!r} is unknown; this endpoint takes {name}")
    return query.get(name)


async def read_json(request: Request) -> Any:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "send the body as Content-Type: application/json")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_BODY:  # a chunked body declares no length
            raise too_large()
    try:
        return json.loads(body, parse_float=_number)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the body is not valid JSON: {error}") from None


def _number(text: str) -> float | Decimal:
    """A decimal only where a double would lose digits."""
    number = float(text)
    if len(text) <= 16 or repr(number) == text or "e" in text.lower():
        return number
    return Decimal(text)


def check_objects(items: object, what: str) -> list[dict[str, Any]]:
    if not isinstance(items, list):
        raise ValueError(f"the body must be a list of {what}s, each a JSON object")
    for number, item in enumerate(items):
        if not isinstance(item, dict):
            raise ValueError(f"{what} {number} is not a JSON object")
    return items
