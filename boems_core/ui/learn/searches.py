"""The searches that the Learn page starts. Each is an ordinary run."""

import streamlit as st

from boems_core.data.dataset import Dataset
from boems_core.runs.runtime import RunView
from boems_core.runs.storage.searches import result_of, search_log
from boems_core.search.result import SearchResult
from boems_core.search.settings import SearchSettings
from boems_core.ui.job_controls import follow_run, run_controls, say_address_shares
from boems_core.ui.runtime import runtime
from boems_core.ui.state import Text
from boems_core.ui.visitor import visitor_id


def begin(choice: Text, data: Dataset, settings: SearchSettings) -> None:
    choice.set(runtime().start_run(search_log(data, settings, visitor_id())))


def ended(view: RunView) -> SearchResult | None:
    """Draws the progress of a run that is not done. Returns the result once the run has ended."""
    if view.status.state == "done":
        say_address_shares()
    else:
        follow_run(view, _show_controls)
    result = result_of(view.log)
    return result if result.ranked and not view.status.active else None


def _show_controls(view: RunView) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        run_controls(view)
