"""One lesson at a time."""

import re
from dataclasses import replace
from functools import partial

import streamlit as st

from boems_core.lab.teaching.lessons import LESSONS, Knob
from boems_core.lab.teaching.sketch import Sketch
from boems_core.plots.sketch import panel_figure
from boems_core.ui.learn.state import BUILD, USES_DATASET, keep, scratch
from boems_core.ui.live_chart import Click, chart_grid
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
    knobs = [_choice_of(knob, number) for knob in lesson.knobs]
    scene = lesson.scene(*(knob.draw(column) for knob, column in zip(knobs, columns, strict=False)))
    figures = [(one.title, panel_figure(one)) for one in scene.panels]
    clicks = "handle" if scene.panels[0].model else None
    chart_grid(f"lesson_{number}", figures, len(figures), 320, clicks=clicks, on_click=partial(_dragged, knobs[0]))
    if scene.remark:
        st.markdown(scene.remark)
    st.info(f"**Try it.** {lesson.task}")
    with st.container(horizontal=True):
        if number < len(LESSONS):
            st.button("Next lesson", type="primary", on_click=LESSON.set, args=(number + 1,))
        if len((sketch := scene.panels[-1].sketch).canvas.data.inputs) == 1:
            st.button("Open in the builder", on_click=_to_builder, args=(sketch,), help="Carry on from here.")


def _dragged(knob: OneOf, to: Click) -> None:
    knob.set(min(knob.options, key=lambda option: abs(option - to.y)))


def _choice_of(knob: Knob, lesson: int) -> OneOf:
    name = "-".join(re.findall(r"\w+", knob.label.lower()))
    choice = OneOf(f"try-{name}", knob.default, knob.label, knob.tip, options=knob.options, scope=str(lesson))
    if not isinstance(knob.default, str):
        choice = replace(choice, style="select_slider", titles="{:g}".format)
    return choice


def _to_builder(sketch: Sketch) -> None:
    if (before := scratch().last) and before.canvas.is_drawn:
        scratch().history.append(before)
    keep(sketch)
    USES_DATASET.forget()
    open_tab(BUILD)
