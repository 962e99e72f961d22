"""The searches that the Learn page starts. Each is an ordinary run, remembered by its data and strategy."""

from collections.abc import Callable

import streamlit as st

from boems_core.dataset.dataset import Dataset
from boems_core.execution.manager import RunView, start_run, view_run
from boems_core.search.result import SearchResult
from boems_core.search.settings import SearchSettings
from boems_core.storage.searches import result_of, search_log
from boems_core.ui.job_controls import follow_run, run_controls
from boems_core.ui.visitor import visitor_id


def searched(data: Dataset, settings: SearchSettings, invite: Callable[[], bool]) -> SearchResult | None:
    """Draws `invite` until it returns True, then the progress. Returns the result once the run has ended."""
    key = f"learn_run_{settings.strategy}_{data.fingerprint}"
    if key not in st.session_state:
        if invite():
            st.session_state[key] = start_run(search_log(data, settings, visitor_id()))
            st.rerun()
        return None
    # Forgotten unless it opens, because it may have been deleted on the Runs page.
    view = view_run(st.session_state.pop(key))
    st.session_state[key] = view.id
    if view.status.state != "done":
        follow_run(view, _show_controls)
    result = result_of(view.log)
    return result if result.ranked and not view.status.active else None


def _show_controls(view: RunView) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        run_controls(view)
