"""One lesson at a time."""

import re
from dataclasses import replace
from typing import Any

import streamlit as st

from boems_core.lab.teaching.lessons import LESSONS, Knob
from boems_core.lab.teaching.sketch import Sketch
from boems_core.plots.sketch import panel_figure
from boems_core.ui.learn.state import BUILD, USES_DATASET, keep, scratch
from boems_core.ui.live_chart import chart_grid
from boems_core.ui.state import OneOf
from boems_core.ui.widgets import open_tab

LESSON = OneOf(
    "lesson",
    1,
    "Lesson",
    "Each stands alone. The page's address reopens it.",
    options=range(1, len(LESSONS) + 1),
    titles=lambda number: f"{number}\\. {LESSONS[number - 1].title}",
    style="radio",
)


def show_lessons() -> None:
    """Draws the chosen lesson, and the list in the sidebar."""
    number = LESSON.draw(st.sidebar)
    lesson = LESSONS[number - 1]
    st.subheader(lesson.title, anchor=False)
    st.markdown(lesson.text)
    columns = st.columns(max(len(lesson.knobs), 2), gap="medium")
    scene = lesson.scene(*(_turned(knob, number, c) for knob, c in zip(lesson.knobs, columns, strict=False)))
    chart_grid(f"lesson_{number}", [(one.title, panel_figure(one)) for one in scene.panels], len(scene.panels), 320)
    if scene.remark:
        st.markdown(scene.remark)
    st.info(f"**Try it.** {lesson.task}")
    with st.container(horizontal=True):
        if number < len(LESSONS):
            st.button("Next lesson", type="primary", on_click=LESSON.set, args=(number + 1,))
        if len((sketch := scene.panels[-1].sketch).canvas.data.inputs) == 1:
            st.button("Open in the builder", on_click=_to_builder, args=(sketch,), help="Carry on from here.")


def _turned(knob: Knob, lesson: int, column: Any) -> Any:
    name = "-".join(re.findall(r"\w+", knob.label.lower()))
    choice = OneOf(f"try-{name}", knob.default, knob.label, knob.tip, options=knob.options, scope=str(lesson))
    if not isinstance(knob.default, str):
        choice = replace(choice, style="select_slider", titles="{:g}".format)
    return choice.draw(column)


def _to_builder(sketch: Sketch) -> None:
    if (before := scratch().last) and before.canvas.is_drawn:
        scratch().history.append(before)
    keep(sketch)
    USES_DATASET.forget()
    open_tab(BUILD)
