"""The server's one Runtime, and who is using it.

Streamlit gives a page's script nothing from the server, and any visitor can clear its caches, so the Runtime is held
here. A browser is known by a cookie, but on one's own computer all runs have one owner.
"""

import hashlib
import os
import secrets
import threading

import streamlit as st

import boems_core.lab.tune.tuning  # noqa: F401 (any run that a user names may be a tuning run)
from boems_core.runs.log import LOCAL_OWNER
from boems_core.runs.runtime import Runtime

_holding = threading.Lock()
_held: Runtime | None = None
COOKIE = "boems_visitor"
SHARED_VARIABLE = "BOEMS_SHARED"


def hold(given: Runtime) -> None:
    """Makes `given` what `runtime` returns."""
    global _held
    _held = given


def runtime() -> Runtime:
    """Under `streamlit run`, where nobody hands one over, the first page makes it."""
    global _held
    with _holding:
        _held = _held or Runtime.usual()
        return _held


def is_shared_server() -> bool:
    """True under `boems app --host`, and when Streamlit itself was told to listen beyond this computer."""
    is_loopback = st.get_option("server.address") in (None, "127.0.0.1", "::1", "localhost")
    return SHARED_VARIABLE in os.environ or not is_loopback


def visitor_id() -> str:
    """The owner of this visitor's runs. It is written in run files, so it must not give the cookie away."""
    if not is_shared_server():
        return LOCAL_OWNER
    secret = st.session_state.setdefault("visitor_secret", browser_secret() or new_secret())
    return hashlib.sha256(secret.encode()).hexdigest()[:32]


def browser_secret() -> str | None:
    """The cookie's value, or None for a browser that has none."""
    secret = st.context.cookies.get(COOKIE)
    return secret if isinstance(secret, str) and secret else None


def new_secret() -> str:
    """A value for the cookie."""
    return secrets.token_urlsafe(32)
