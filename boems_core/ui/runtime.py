"""The server's one Runtime.

Streamlit gives a page's script nothing from the server, and any visitor can clear its caches. So it is held here.
"""

import threading

import boems_core.lab.tune.tuning  # noqa: F401 (any run that a user names may be a tuning run)
from boems_core.runs.runtime import Runtime

_holding = threading.Lock()
_held: Runtime | None = None


def hold(given: Runtime) -> None:
    global _held
    _held = given


def runtime() -> Runtime:
    """Under `streamlit run`, where nobody hands one over, the first page makes it."""
    global _held
    with _holding:
        _held = _held or Runtime.usual()
        return _held
