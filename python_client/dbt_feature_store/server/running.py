"""Listens, and stops."""

import os
import signal
import socket
import sys

import uvicorn
from starlette.types import ASGIApp

from .guard import is_loopback

TOKEN_VARIABLE = "DBT_FEATURE_STORE_TOKEN"
_SECONDS_TO_FINISH = 20


def token_for(host: str) -> str | None:
    """The environment's token. Only loopback may go without one."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not token and not is_loopback(host):
        raise ValueError(f"to listen on {host!r}, set {TOKEN_VARIABLE} to a secret that callers will send")
    return token or None


def run(app: ASGIApp, host: str, port: int) -> None:
    """Serve until SIGTERM or SIGINT, finish the requests in hand, and raise SystemExit."""
    # Uvicorn raises the signal again once it has stopped. By default that would skip the caller's clean-up.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(0))
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    with socket.create_server((host, port), family=family) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        print(f"Serving on http://{shown}:{listener.getsockname()[1]}", flush=True)
        uvicorn.Server(config).run([listener])
