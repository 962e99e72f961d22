"""The Optimize page: step through an optimization, race it by hand, or compare methods over seeds."""

import streamlit as st

from boems_core.ui.optimize.contest import show_contest
from boems_core.ui.optimize.settings import pick_function, pick_method
from boems_core.ui.optimize.steps import Course, show_steps
from boems_core.ui.sections import lazy_tabs


def show_optimize() -> None:
    with st.sidebar:
        preset, options = pick_function(), pick_method()
    course = Course(preset, options)
    sections = {
        "Step by step": lambda: show_steps(course),
        "Compare methods": lambda: show_contest(preset, course.opening.optimum),
    }
    lazy_tabs("optimize_tab", sections)
