"""The Learn page: a kernel builder, lessons, and a BOEMS search taken apart."""

from boems_core.ui.learn.builder import show_builder
from boems_core.ui.learn.inside import show_inside
from boems_core.ui.learn.lessons import show_lessons
from boems_core.ui.learn.state import BUILD, LESSONS, SEARCH
from boems_core.ui.widgets import lazy_tabs


def show_learn() -> None:
    """Draws the page's open tab."""
    lazy_tabs("learn_tab", {BUILD: show_builder, LESSONS: show_lessons, SEARCH: show_inside})
