"""What a page shows before its first run, and what it says when the sidebar has moved on from its run."""

from collections.abc import Callable

import streamlit as st

from boems_core.plots.fit import data_preview
from boems_core.runs.runtime import RunView
from boems_core.ui.current_run import put_away
from boems_core.ui.data_panel import show_understood
from boems_core.ui.data_picker import rows_in_words, starts_on_run
from boems_core.ui.data_state import DataChoice
from boems_core.ui.job_controls import start_button
from boems_core.ui.live_chart import live_chart
from boems_core.ui.state import say_if_outdated
from boems_core.ui.state.outdated import Settings
from boems_core.ui.text import literal

NO_DATA = "There are no data to show yet. In the sidebar, choose a sample, upload a file or paste cells."


def show_invitation(begin: Callable[[], None], choice: DataChoice | None, promise: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        start_button(begin, choice)
        st.markdown(promise)
    if choice is None:
        st.info(NO_DATA)
        return
    if choice.sample:
        live_chart(data_preview(choice.dataset), key="sample", height=420, view=choice.dataset.fingerprint)
    show_understood(choice)


def say_if_run_is_outdated(view: RunView, choice: DataChoice | None, made_with: Settings, now: Settings) -> None:
    """To be drawn above the run. Other data are shown as they were understood, before any Start."""
    data_then, data_now = data_as_compared(view, choice)
    cure = "Press **Start** for a new run."
    with st.container():
        if choice is None and not starts_on_run(view):
            cure = "For a new run, give the sidebar data, or choose **Run** there."
            of = literal(rows_in_words(view.log.datasets))
            st.caption(f"The sidebar has no data to start on. The run below is of {of}.")
        cure = "The run below goes on as it began." if view.status.active else cure
        say_if_outdated({**data_then, **made_with}, {**data_now, **now}, cure)
        if choice and data_now:
            show_understood(choice)
            tip = "It stays on the Runs page."
            st.button("Put the run below away", on_click=put_away, args=(view.log.kind,), help=tip)


def data_as_compared(view: RunView, choice: DataChoice | None) -> tuple[Settings, Settings]:
    """For `say_if_outdated`. Both are empty unless the sidebar has other data than the run."""
    if choice is None or not choice.differs_from(view.log):
        return {}, {}
    then, now = rows_in_words(view.log.datasets), rows_in_words(choice.datasets)
    return {"Data": then}, {"Data": "read otherwise" if now == then else now}
