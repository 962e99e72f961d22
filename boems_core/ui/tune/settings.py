"""The Tune page's sidebar. What the visitor has not chosen is as in the run on screen."""

from dataclasses import replace
from typing import Any

import streamlit as st

from boems_core.base.declared import declarations
from boems_core.base.numerals import numeral
from boems_core.data.dataset import Dataset
from boems_core.lab.bayesopt.methods import METHODS
from boems_core.lab.bayesopt.space import Range
from boems_core.lab.tune.regressors import REGRESSORS
from boems_core.lab.tune.tuning import AUTOMATIC_METHODS, TuningSettings
from boems_core.ui.state import Choice, Number, Several, declared
from boems_core.ui.state.outdated import Settings
from boems_core.ui.text import literal

_DECLARED = declarations(TuningSettings)


def usual_settings() -> TuningSettings:
    """With the first model that this computer can load."""
    model = next((name for name, one in REGRESSORS.items() if not one.evident_problem), next(iter(REGRESSORS)))
    return TuningSettings(model, AUTOMATIC_METHODS)


def pick_settings(usual: TuningSettings, dataset: Dataset | None) -> dict[str, Any]:
    """Arguments for TuningSettings, which has yet to check them."""

    def choice(name: str, **changes: Any) -> Choice[Any]:
        return declared(name, _DECLARED[name], default=getattr(usual, name), **changes)

    with st.sidebar:
        st.subheader("2. Model")
        model = choice("model", titles=lambda name: REGRESSORS[name].title).draw()
        with st.container():
            for problem in filter(None, (regressor.evident_problem for regressor in REGRESSORS.values())):
                st.warning(literal(problem), icon=":material/warning:")
        own = usual if model == usual.model else replace(usual, model=model, ranges={}, manual=())
        ranges = _ranges_of(model, (own.suited_to(dataset) if dataset else own).ranges)
        picked = {"model": model, "ranges": _pick_ranges(model, ranges)}
        st.subheader("3. Methods and budget")
        label, tip = _DECLARED["methods"].label, _DECLARED["methods"].help
        picked["methods"] = Several(
            "methods",
            usual.methods,
            label,
            tip,
            options=AUTOMATIC_METHODS,
            titles=lambda name: METHODS[name].title,
            style="pills",
        ).draw()
        left, right = st.columns(2)
        picked |= {"budget": choice("budget").draw(left, step=5), "folds": choice("folds").draw(right)}
        with st.expander("Expert settings"):
            picked["holdout"] = choice("holdout").draw(step=0.05)
            picked |= {name: choice(name).draw() for name in ("log_target", "seed")}
    return picked


def _ranges_of(model: str, given: dict[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
    own = REGRESSORS[model].ranges
    return {name: (one.low, one.high) for name, one in own.items() if isinstance(one, Range)} | given


def _pick_ranges(model: str, usual: dict[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
    regressor, picked = REGRESSORS[model], {}
    with st.expander("Ranges"):
        st.caption("Equal ends fix a parameter." + " The target is standardized first." * regressor.scales_target)
        for name, own in regressor.ranges.items():
            if isinstance(own, Range):
                tip, kind = (
                    "On a log scale, unless it starts at 0." if own.log else "Evenly.",
                    int if own.integer else float,
                )
                (left, right), (low, high) = st.columns(2, vertical_alignment="bottom"), map(kind, usual[name])
                picked[name] = (
                    Number(f"{name}_from", low, f"`{name}`", tip, scope=model).draw(left),
                    Number(f"{name}_to", high, "to", f"The upper end of {name}.", scope=model).draw(right),
                )
    return picked


def as_compared(run: TuningSettings, picked: dict[str, Any]) -> tuple[Settings, Settings]:
    """A run's settings and the sidebar's, by their labels and in one form."""

    def labelled(values: dict[str, Any]) -> dict[str, Any]:
        spoken = {one.label: values[name] for name, one in _DECLARED.items()}
        spoken |= {"Model": REGRESSORS[values["model"]].title}
        spoken |= {"Methods": tuple(sorted(METHODS[name].title for name in values["methods"]))}
        ranges = _ranges_of(run.model, values["ranges"]) if values["model"] == run.model else {}
        return spoken | {name: f"{numeral(low, 8)} to {numeral(high, 8)}" for name, (low, high) in ranges.items()}

    own = {name: (one.low, one.high) for name, one in run.regressor.ranges.items() if isinstance(one, Range)}
    return labelled(vars(run) | {"ranges": own | run.ranges}), labelled(picked)
