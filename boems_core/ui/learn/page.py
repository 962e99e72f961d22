"""The Learn page: a kernel builder, lessons, and a BOEMS search taken apart."""

import streamlit as st

from boems_core.ui.learn.builder import show_builder
from boems_core.ui.learn.inside import show_inside
from boems_core.ui.learn.lessons import show_lessons
from boems_core.ui.learn.state import BUILD, LESSONS, SEARCH, TABS_KEY, bench
from boems_core.ui.sections import lazy_tabs, open_tab


def show_learn() -> None:
    if "learn_bench" not in st.session_state and "lesson" in st.query_params:
        open_tab(TABS_KEY, LESSONS)
    bench()
    lazy_tabs(TABS_KEY, {BUILD: show_builder, LESSONS: show_lessons, SEARCH: show_inside})
    if st.session_state[TABS_KEY] != LESSONS:
        st.query_params.pop("lesson", None)
