"""One lesson at a time."""

from typing import Any

import streamlit as st

from boems_core.plots.sketch import panel_figure
from boems_core.teaching.lessons import LESSONS, Knob
from boems_core.teaching.sketch import Sketch
from boems_core.ui.learn.state import BUILD, TABS_KEY, bench
from boems_core.ui.live_chart import live_chart
from boems_core.ui.sections import open_tab
from boems_core.ui.text import literal

_KEY = "learn_lesson"


def show_lessons() -> None:
    by_number = {str(number): lesson for number, lesson in enumerate(LESSONS, 1)}
    linked = st.query_params.get("lesson", "")
    st.session_state.setdefault(_KEY, linked if linked in by_number else "1")
    number = st.query_params["lesson"] = st.sidebar.radio(
        "Lesson",
        list(by_number),
        format_func=lambda number: f"{number}\\. {by_number[number].title}",
        key=_KEY,
        persist_state="session",
        help="Each stands alone. The page's address reopens it.",
    )
    lesson = by_number[number]
    st.subheader(lesson.title, anchor=False)
    st.markdown(lesson.text)
    columns = st.columns(max(len(lesson.knobs), 2), gap="medium")
    scene = lesson.scene(*(_turned(knob, number, c) for knob, c in zip(lesson.knobs, columns, strict=False)))
    for index, (column, panel) in enumerate(zip(st.columns(len(scene.panels)), scene.panels, strict=True)):
        with column:
            st.markdown(f"**{literal(panel.title)}**")
            live_chart(panel_figure(panel), key=f"lesson_{number}_{index}", height=320)
    if scene.remark:
        st.markdown(scene.remark)
    st.info(f"**Try it.** {lesson.task}")
    with st.container(horizontal=True):
        if (following := str(int(number) + 1)) in by_number:
            st.button("Next lesson", type="primary", on_click=st.session_state.update, args=({_KEY: following},))
        if len((sketch := scene.panels[-1].sketch).canvas.data.inputs) == 1:
            st.button("Open in the builder", on_click=_to_builder, args=(sketch,), help="Carry on from here.")


def _turned(knob: Knob, lesson: str, column: Any) -> Any:
    common = {"key": f"lesson_{lesson}_{knob.label}", "help": knob.tip}
    if isinstance(knob.default, str):
        return column.selectbox(knob.label, knob.options, knob.options.index(knob.default), **common)
    return column.select_slider(knob.label, knob.options, knob.default, "{:g}".format, **common)


def _to_builder(sketch: Sketch) -> None:
    now = bench()
    now.change(lambda _: sketch)
    if now.uses_dataset:
        now.uses_dataset, now.history = False, []
    open_tab(TABS_KEY, BUILD)
