"""The builder's sidebar: the observations, and a slider for each parameter."""

from dataclasses import replace
from functools import partial

import streamlit as st

from boems_core.reading.options import ReadOptions
from boems_core.teaching.building import moved_to
from boems_core.teaching.canvas import Canvas
from boems_core.teaching.dials import Dial, dials
from boems_core.ui.data_picker import pick_data
from boems_core.ui.learn.state import Bench
from boems_core.ui.widgets import bound


def pick_observations(bench: Bench) -> str | None:
    """Returns the name of the sample, if the data is one that a link can name."""
    with st.sidebar:
        store, tip = partial(setattr, bench, "uses_dataset"), "A sample or your own file, not clicked points."
        bound(st.toggle, "learn_dataset", bench.uses_dataset, store, label="Use a dataset", help=tip)
        if not bench.uses_dataset:
            if not bench.sketch.canvas.is_drawn:
                _move(bench, bench.drawn)
            st.subheader("1. Data")
            st.button(
                "Clear the points",
                on_click=bench.change,
                args=(lambda sketch: replace(sketch, canvas=Canvas.drawn()),),
                help="Then click the posterior to add your own.",
            )
            return None
    choice = pick_data()
    key = choice.dataset.fingerprint
    if bench.sketch.canvas.is_drawn or bench.dataset_key not in ("", key):
        _move(bench, Canvas.of(choice.dataset))
    bench.dataset_key, canvas = key, bench.sketch.canvas
    with st.sidebar:
        if len(canvas.data) < len(choice.dataset):
            st.caption(f"{len(canvas.data):,} of the {len(choice.dataset):,} rows are used: those a search scores.")
        if len(canvas.data.inputs) > 1:
            bound(
                st.selectbox,
                "learn_dim",
                canvas.dim,
                lambda dim: bench.show(replace(bench.sketch, canvas=bench.sketch.canvas.along(dim))),
                label="Input",
                options=range(len(canvas.data.inputs)),
                format_func=lambda dim: f"{dim + 1}. {canvas.data.inputs[dim].name}",
                help="The pictures run along it, and a new base kernel reads it.",
            )
    return choice.sample.name if choice.sample and choice.options == ReadOptions() else None


def _move(bench: Bench, canvas: Canvas) -> None:
    bench.show(moved_to(bench.sketch, canvas))
    bench.history.clear()


def show_dials(bench: Bench) -> None:
    def turn(dial: Dial, stop: str) -> None:
        bench.change(lambda sketch: dial.turned(sketch, dial.stops[stop]))

    with st.sidebar:
        st.subheader("2. Parameters")
        for dial in dials(bench.sketch):
            with st.container(gap=None):
                key, options = f"learn_dial{dial.key}", list(dial.stops)
                bound(st.select_slider, key, dial.current, partial(turn, dial), label=dial.label, options=options)
                st.caption(dial.meaning)
