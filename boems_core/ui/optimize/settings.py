"""The Optimize page's sidebar: a function and a method."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from boems_core.bayesopt.acquisition import ACQUISITIONS
from boems_core.bayesopt.formula import parse_formula
from boems_core.bayesopt.methods import METHODS
from boems_core.bayesopt.objectives import PRESETS, Preset
from boems_core.bayesopt.plan import DIRECTIONS
from boems_core.ui.widgets import kept

_OWN = "My own formula"
_kept = partial(kept, "optimize")


def pick_function() -> Preset:
    st.subheader("1. Function")
    name = st.selectbox("Function", [*PRESETS, _OWN], **_kept("preset", "What to optimize."))
    if name in PRESETS:
        preset = PRESETS[name]
        st.caption(f"{preset.direction.capitalize()} `{preset.formula}`. {preset.lesson}")
    else:
        preset = _typed()
    tip = "The standard deviation of the error in each sample."
    return replace(preset, noise=st.number_input("Noise", 0.0, 1e6, preset.noise, 0.05, **_kept(f"noise_{name}", tip)))


def _typed() -> Preset:
    text = st.text_input(
        "Formula", "sin(5x) exp(-x^2)", **_kept("formula", "In x, or in x and y. It is never run as code.")
    )
    bounds = []
    for variable in parse_formula(text).variables:
        left, right = st.columns(2)
        low = left.number_input(f"{variable} from", value=-2.0, **_kept(f"{variable}_low", "The lower end."))
        bounds.append((low, right.number_input("to", value=2.0, **_kept(f"{variable}_high", "The upper end."))))
    direction = st.radio(
        "Goal", list(DIRECTIONS), 1, horizontal=True, **_kept("direction", "Seek the lowest or the highest.")
    )
    return Preset(text, tuple(bounds), direction)


def pick_method() -> dict[str, Any]:
    """Arguments for the Optimizer."""
    st.subheader("2. Method")
    tip = "How the next point is chosen. In manual mode you race the Gaussian process."
    options: dict[str, Any] = {
        "method": st.selectbox("Method", list(METHODS), format_func=lambda m: METHODS[m].title, **_kept("method", tip))
    }
    if options["method"] == "gp":
        tip = "What the next point maximizes."
        name = st.selectbox(
            "Acquisition", list(ACQUISITIONS), format_func=lambda a: ACQUISITIONS[a].title, **_kept("acquisition", tip)
        )
        options["acquisition"] = name
        if not ACQUISITIONS[name].samples:
            usual, tip = (ACQUISITIONS[name].exploration, "Higher values favour points that are still uncertain.")
            options["exploration"] = st.slider(
                "Exploration", 0.0, max(1.0, 2.5 * usual), usual, 0.01, **_kept(f"exploration_{name}", tip)
            )
    with st.expander("Expert settings"):
        tip = "The surrogate's kernel, such as SE + PER, or SE_1*SE_2."
        options["kernel"] = st.text_input("Kernel", placeholder="Matérn 5/2", **_kept("kernel", tip)).strip() or None
        options["seed"] = st.number_input(
            "Seed", 0, 2**31, **_kept("seed", "Decides the noise and the random choices.")
        )
    return options
