"""The Optimize page's sidebar: a function and a method."""

from dataclasses import replace
from typing import Any

import streamlit as st

from boems_core.gp.acquisition import ACQUISITIONS
from boems_core.lab.bayesopt.formula import parse_formula
from boems_core.lab.bayesopt.methods import METHODS
from boems_core.lab.bayesopt.objectives import PRESETS, Preset
from boems_core.lab.bayesopt.trials import DIRECTIONS
from boems_core.ui.state import Number, OneOf, Text

_OWN = "My own formula"
_FUNCTION = OneOf("function", next(iter(PRESETS)), "Function", "What to optimize.", options=[*PRESETS, _OWN])
_FORMULA = Text("formula", "sin(5x) exp(-x^2)", "Formula", "In x, or in x and y. It is never run as code.")
_GOAL = OneOf("goal", "maximize", "Goal", "Seek the lowest or the highest.", options=list(DIRECTIONS), style="radio")
_METHOD = OneOf(
    "method",
    "gp",
    "Method",
    "How the next point is chosen. In manual mode you race the Gaussian process.",
    options=list(METHODS),
    titles=lambda name: METHODS[name].title,
)
_ACQUISITION = OneOf(
    "acquisition",
    "ei",
    "Acquisition",
    "What rates each candidate. When minimizing, the confidence bound is the lower one.",
    options=list(ACQUISITIONS),
    titles=lambda name: "Confidence bound (UCB)" if name == "ucb" else ACQUISITIONS[name].title,
)
_KERNEL = Text("kernel", None, "Kernel", "The surrogate's kernel, such as SE + PER, or SE_1*SE_2.")
_SEED = Number("seed", 0, "Seed", "Decides the noise and the random choices.", low=0, high=2**31)


def scope_of(preset: Preset) -> str:
    """Samples and results belong to a function, whatever the noise and the method."""
    return f"{preset.direction} {preset.formula} {preset.bounds}"


def pick_function() -> Preset:
    """Draws the step, and returns the function with its noise."""
    st.subheader("1. Function")
    name = _FUNCTION.draw()
    preset = PRESETS.get(name) or _typed()
    st.text(f"{preset.direction} {parse_formula(preset.formula).text}")  # `st.code` would load 1.5 MB of scripts
    st.caption(preset.lesson or "That is how the formula was read.")
    tip = "The standard deviation of the error in each sample."
    return replace(
        preset, noise=Number("noise", preset.noise, "Noise", tip, low=0, high=1e6, scope=name).draw(step=0.05)
    )


def _typed() -> Preset:
    text, bounds = _FORMULA.draw(), []
    for variable in parse_formula(text).variables:
        left, right = st.columns(2)
        low = Number(f"{variable}_from", -2.0, f"{variable} from", "The lower end.").draw(left)
        bounds.append((low, Number(f"{variable}_to", 2.0, f"{variable} to", "The upper end.").draw(right)))
    return Preset(text, tuple(bounds), _GOAL.draw(horizontal=True))


def pick_method() -> dict[str, Any]:
    """Arguments for the Optimizer."""
    st.subheader("2. Method")
    options: dict[str, Any] = {"method": _METHOD.draw()}
    if options["method"] == "gp":
        name = options["acquisition"] = _ACQUISITION.draw()
        if not ACQUISITIONS[name].samples:
            usual, tip = ACQUISITIONS[name].exploration, "Higher values favour points that are still uncertain."
            most = max(1.0, 2.5 * usual)
            choice = Number("exploration", usual, "Exploration", tip, low=0, high=most, style="slider", scope=name)
            options["exploration"] = choice.draw(step=0.01)
    with st.expander("Expert settings"):
        options |= {"kernel": _KERNEL.draw(placeholder="Matérn 5/2"), "seed": _SEED.draw()}
    return options
