"""Turns requests away by their headers, before any body is read."""

import re
from functools import lru_cache
from hmac import compare_digest
from ipaddress import ip_address

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from .messages import LARGEST_BODY, refuse, too_large


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token.encode() if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (fault := self._fault(dict(scope["headers"]))):
            await refuse(fault.status_code, fault.detail, fault.headers)(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _fault(self, headers: dict[bytes, bytes]) -> HTTPException | None:
        if self._token:
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not compare_digest(token.strip(), self._token):
                return HTTPException(
                    401, "the bearer token is missing or wrong", {"www-authenticate": "Bearer"}
                )
        # A page cannot hide these two headers. Nor can it hide its Host, after pointing its name at loopback.
        elif b"origin" in headers or headers.get(b"sec-fetch-site", b"none") != b"none":
            return HTTPException(403, "without a token, requests from web pages are refused")
        elif not _names_loopback(headers.get(b"host", b"localhost")):
            return HTTPException(403, "without a token, the Host must be localhost or a loopback address")
        return too_large() if int(headers.get(b"content-length", 0)) > LARGEST_BODY else None


@lru_cache(maxsize=16)
def _names_loopback(host: bytes) -> bool:
    return is_loopback(re.sub(r":\d+$", "", host.decode("latin-1")).strip("[]"))
