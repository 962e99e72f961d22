"""What a page shows before its first run: Start, and the data that it would start on."""

from collections.abc import Callable

import streamlit as st

from boems_core.plots.data_preview import data_preview
from boems_core.ui.data_panel import show_understood
from boems_core.ui.data_state import DataChoice
from boems_core.ui.job_controls import start_button
from boems_core.ui.live_chart import live_chart


def show_invitation(begin: Callable[[], None], choice: DataChoice, promise: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        start_button(begin, choice)
        st.markdown(promise)
    if choice.sample:
        live_chart(data_preview(choice.dataset), key="sample", height=420, view=choice.dataset.fingerprint)
    show_understood(choice)
