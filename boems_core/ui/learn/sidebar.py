"""The builder's sidebar: the observations, and a slider for each parameter."""

from dataclasses import replace
from functools import partial

import streamlit as st

from boems_core.base.errors import InputError
from boems_core.lab.teaching.canvas import Canvas
from boems_core.lab.teaching.dials import Dial, dials
from boems_core.ui.data_controls import DataChoice
from boems_core.ui.data_picker import pick_data
from boems_core.ui.learn.state import POINTS, USES_DATASET, Bench, drawn_canvas
from boems_core.ui.state import OneOf, session_cached
from boems_core.ui.text import show_error
from boems_core.ui.widgets import bound


def pick_observations() -> tuple[Bench | None, DataChoice | None]:
    """No bench while the sidebar has no data that can be read."""
    if not USES_DATASET.draw(st.sidebar):
        return _pick_points(), None
    if (choice := pick_data()) is None:
        return None, None
    canvas = session_cached(("canvas", choice.dataset.fingerprint), lambda: Canvas.of(choice.dataset))
    inputs = canvas.data.inputs
    with st.sidebar:
        if len(canvas.data) < len(choice.dataset):
            st.caption(f"{len(canvas.data):,} of the {len(choice.dataset):,} rows are used: those a search scores.")
        if len(inputs) > 1:
            number = OneOf(
                "input",
                canvas.dim + 1,
                "Input",
                "The pictures run along it, and a new base kernel reads it.",
                options=range(1, len(inputs) + 1),
                titles=lambda number: f"{number}. {inputs[number - 1].name}",
                scope=canvas.data.fingerprint,
            ).draw()
            canvas = canvas.along(number - 1)
    return Bench.on(canvas), choice


def _pick_points() -> Bench:
    try:
        canvas = drawn_canvas()
    except InputError as error:
        show_error(error)
        POINTS.forget()
        canvas = drawn_canvas()
    bench = Bench.on(canvas)
    st.sidebar.subheader("1. Data")
    st.sidebar.button(
        "Clear the points",
        on_click=bench.change,
        args=(lambda sketch: replace(sketch, canvas=Canvas.drawn()),),
        help="Then click the posterior to add your own.",
    )
    return bench


def show_dials(bench: Bench) -> None:
    """A slider in the sidebar for each value of the `bench`'s kernel."""

    def turn(dial: Dial, stop: str) -> None:
        bench.change(lambda sketch: dial.turned(sketch, dial.stops[stop]))

    with st.sidebar:
        st.subheader("2. Parameters")
        for dial in dials(bench.sketch):
            with st.container(gap=None):
                key, options = f"learn_dial{dial.key}", list(dial.stops)
                bound(st.select_slider, key, dial.current, partial(turn, dial), label=dial.label, options=options)
                st.caption(dial.meaning)
