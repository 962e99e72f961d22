"""The run that each page shows. Its id is kept both in the session and in the URL, since each can be lost."""

import streamlit as st

from boems_core.errors import InputError
from boems_core.execution.manager import RunView, start_run, view_run
from boems_core.storage.log import RunLog
from boems_core.ui.text import show_error

PARAMETERS = {"search": "run", "comparison": "comparison", "tuning": "tuning"}
PAGE_OF = {"search": "explore", "comparison": "compare", "tuning": "tune"}


def _ids() -> dict[str, str | None]:
    return st.session_state.setdefault("run_ids", {})


def mirror_run_ids() -> None:
    """A reload empties the session, and a change of page empties the URL."""
    for kind, parameter in PARAMETERS.items():
        set_current(kind, _ids().get(kind, st.query_params.get(parameter)))


def set_current(kind: str, run_id: str | None) -> None:
    _ids()[kind] = run_id
    if run_id is None:
        st.query_params.pop(PARAMETERS[kind], None)
    elif st.query_params.get(PARAMETERS[kind]) != run_id:
        st.query_params[PARAMETERS[kind]] = run_id


def start(log: RunLog) -> None:
    set_current(log.kind, start_run(log))


def current(kind: str) -> RunView | None:
    """A run that can't be opened is reported once, and forgotten."""
    if (run_id := _ids().get(kind)) is None:
        return None
    try:
        view = view_run(run_id)
        if view.log.kind != kind:
            raise InputError("That link is to another kind of run. Open it from the Runs page.")
    except InputError as error:
        show_error(error)
        set_current(kind, None)
        return None
    return view
