"""The Learn page: a kernel builder, lessons, and a BOEMS search taken apart."""

from boems_core.ui.learn.builder import show_builder
from boems_core.ui.learn.inside import show_inside
from boems_core.ui.learn.lessons import LESSON, show_lessons
from boems_core.ui.learn.state import BUILD, LESSONS, SEARCH, USES_DATASET
from boems_core.ui.sections import lazy_tabs, open_tab
from boems_core.ui.state.memory import only_linked


def show_learn() -> None:
    # The first release's addresses say which tab and which data they mean only by what else they hold.
    if only_linked(LESSON.name, without="tab"):
        open_tab(LESSONS)
    if only_linked("sample", without="dataset"):
        USES_DATASET.set(True)
    lazy_tabs("learn_tab", {BUILD: show_builder, LESSONS: show_lessons, SEARCH: show_inside})
