"""The web server around the dashboard: its address, the visitor's cookie, and a clean end."""

import os
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import Response
from streamlit import net_util

from boems_core.base.errors import InputError
from boems_core.base.files import APP_FOLDER
from boems_core.ui.runtime import COOKIE, SHARED_VARIABLE, new_secret
from boems_core.ui.text import show_error

SHARED_UPLOAD_MEGABYTES = 20
_USUAL_PORTS = range(8501, 8601)
_YEAR_SECONDS = 365 * 24 * 3600


def serve(host: str | None, port: int | None) -> None:
    """Serve until Ctrl-C or SIGTERM. Giving a `host`, even loopback behind a proxy, keeps visitors apart."""
    address = host or "127.0.0.1"
    port = _free_port(address, port)
    # Streamlit would ask a web service for this computer's address whenever a page of another origin connects.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    config: dict[str, Any] = {"server.address": address, "server.port": port, "logger.hideWelcomeMessage": True}
    if host:
        os.environ[SHARED_VARIABLE] = "1"
        config |= {"server.allowedHosts": ["*"], "server.maxUploadSize": SHARED_UPLOAD_MEGABYTES}

    @asynccontextmanager
    async def announce(_: object) -> AsyncIterator[None]:
        url = _url(address, port)
        print(f"BOEMS is at {url} (Ctrl-C ends it).", file=sys.stderr)
        if host:
            print("There is no login: anyone who can reach this address can use it.", file=sys.stderr)
        elif not st.get_option("server.headless"):
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        yield

    # The server passes the signal on once it has shut down. Dying of it would leave the workers behind.
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: sys.exit(0))
    script = APP_FOLDER / "app.py"
    sys.argv = [str(script)]  # Streamlit looks for .streamlit/config.toml beside this
    middleware = [Middleware(BaseHTTPMiddleware, dispatch=_add_headers)]
    st.App(script, lifespan=announce, middleware=middleware, on_script_error=_explain).run(config=config)


def _free_port(address: str, wanted: int | None) -> int:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    for port in [wanted] if wanted else _USUAL_PORTS:
        try:
            socket.create_server((address, port), family=family).close()
        except OSError as error:
            reason = str(error.strerror).partition(" (")[0]
        else:
            return port
    raise InputError(
        f"Cannot listen on {address}, port {wanted or _USUAL_PORTS[0]}: {reason}. "
        "Choose another --port, or a --host that is an address of this computer."
    )


def _url(address: str, port: int) -> str:
    name = socket.gethostname() if address in ("0.0.0.0", "::") else address
    return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"


async def _add_headers(request: Request, respond: RequestResponseEndpoint) -> Response:
    response = await respond(request)
    if response.headers.get("content-type", "").startswith("text/html"):
        response.set_cookie(
            COOKIE,
            request.cookies.get(COOKIE) or new_secret(),
            max_age=_YEAR_SECONDS,
            httponly=True,
            secure=request.url.scheme == "https",
        )
        response.headers["cache-control"] = "no-store"  # or a proxy could hand one cookie to everybody
    elif request.url.path.endswith("/plotly.min.js") and response.status_code == 200:
        response.headers["cache-control"] = f"max-age={_YEAR_SECONDS}, immutable"  # its address names its version
    return response


def _explain(error: Exception) -> bool:
    """The last resort, for an error that no page expected. Streamlit has logged the traceback."""
    unexpected = "Something went wrong on this page. Your runs are kept. The details are in the server's log."
    show_error(error if isinstance(error, InputError) else unexpected)
    return True
