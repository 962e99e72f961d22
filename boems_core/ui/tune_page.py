"""The Tune page: optimizers race at tuning a regressor."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import pandas as pd
import streamlit as st

from boems_core.bayesopt.methods import METHODS
from boems_core.bayesopt.space import Choice, Range
from boems_core.execution.manager import RunView, continue_run
from boems_core.limits import MAX_BUDGET
from boems_core.plots.explanation import importance_figure
from boems_core.plots.tuning import slice_figure, tuning_race
from boems_core.tune.regressors import REGRESSORS
from boems_core.tune.result import FEWEST_FOR_IMPORTANCE, TuningResult
from boems_core.tune.tuning import AUTOMATIC_METHODS, TuningSettings, tuning_log
from boems_core.ui.current_run import start
from boems_core.ui.data_picker import pick_data_for
from boems_core.ui.data_state import DataChoice
from boems_core.ui.downloads import download_run, download_table
from boems_core.ui.invitation import show_invitation
from boems_core.ui.job_controls import follow_run, run_controls, start_button
from boems_core.ui.live_chart import live_chart
from boems_core.ui.sections import lazy_tabs
from boems_core.ui.text import literal
from boems_core.ui.visitor import visitor_id
from boems_core.ui.widgets import kept

_kept = partial(kept, "tune")
_result = lru_cache(maxsize=8)(TuningResult)


def show_tune() -> None:
    choice, view = pick_data_for("tuning", "diabetes")
    settings = _pick_settings()

    def begin() -> None:
        start(tuning_log(choice.dataset, TuningSettings(**settings), visitor_id()))

    if view is None:
        show_invitation(
            begin, choice, "Race optimizers at finding the parameters with the lowest cross-validated error."
        )
        return
    follow_run(view, lambda latest: _show_race(latest, choice, begin))
    if not view.status.active and (result := _result(view.log)).scored:
        sections = {
            "Best parameters": lambda: _show_best(result),
            "What mattered": lambda: _show_parameters(result),
            "Trials": lambda: _show_trials(view, result),
        }
        lazy_tabs("tune_tab", sections)


def _pick_settings() -> dict[str, Any]:
    with st.sidebar:
        st.subheader("2. Model")
        model = st.selectbox(
            "Model",
            list(REGRESSORS),
            format_func=lambda name: REGRESSORS[name].title,
            **_kept("model", "What to tune."),
        )
        ranges = {}
        with st.expander("Ranges"):
            for name, usual in REGRESSORS[model].ranges.items():
                if isinstance(usual, Range):
                    tip, (left, right) = (
                        "On a log scale." if usual.log else "Evenly.",
                        st.columns(2, vertical_alignment="bottom"),
                    )
                    form = "%d" if usual.integer else "%g"
                    low = left.number_input(
                        f"`{name}`", value=usual.low, format=form, **_kept(f"{model}_{name}_low", tip)
                    )
                    ranges[name] = (
                        low,
                        right.number_input("to", value=usual.high, format=form, **_kept(f"{model}_{name}_high", tip)),
                    )
        st.subheader("3. Methods and budget")
        methods = st.pills(
            "Methods",
            AUTOMATIC_METHODS,
            selection_mode="multi",
            default=AUTOMATIC_METHODS,
            format_func=lambda name: METHODS[name].title,
            **_kept("methods", "Each gets the same folds and budget."),
        )
        left, right = st.columns(2)
        budget = left.number_input("Trials", 1, MAX_BUDGET, 25, 5, **_kept("budget", "For each method."))
        folds = right.number_input("Folds", 2, 20, 3, **_kept("folds", "A series is only predicted forwards."))
        seed = st.number_input("Seed", 0, 2**31, **_kept("seed", "The same seed gives the same run."))
    return {"model": model, "methods": tuple(methods), "budget": budget, "folds": folds, "seed": seed, "ranges": ranges}


def _show_race(view: RunView, choice: DataChoice, begin: Callable[[], None]) -> None:
    log = view.log
    with st.container(horizontal=True, vertical_alignment="center"):
        if not view.status.active:
            start_button(begin, choice, view)
        run_controls(view, "trials")
    live_chart(tuning_race(_result(log)), key="tuning", height=340, view=view.id)
    st.caption(literal(f"{log.name}. Lower is better. {log.settings.note_on(log.dataset)}"))


def _show_best(result: TuningResult) -> None:
    left, right = st.columns([3, 2])
    left.code(result.code)
    losses = {
        "Cross-validated error": (result.best.loss, result.default_loss),
        "Error on unseen rows": result.final_losses,
    }
    for label, (tuned, default) in losses.items():
        if tuned is not None and default:
            change = f"{tuned / default - 1:+.1%} against the defaults' {default:.5g}"
            right.metric(label, f"{tuned:.5g}", change, delta_color="inverse", help="Mean squared error.")
    finder = METHODS[result.best.method].title
    right.caption(f"Found by: {finder}. The first error chose the winner, so it flatters. Trust the second.")


def _show_parameters(result: TuningResult) -> None:
    columns = st.columns(3)
    with columns[0]:
        if shares := dict(sorted(result.importances.items(), key=lambda pair: -pair[1])):
            live_chart(importance_figure(shares, "importance"), key="importance", height=210)
        else:
            st.markdown(f"Importances need {FEWEST_FOR_IMPORTANCE} trials.")
    for place, name in enumerate(shares or result.log.settings.space.names, 1):
        with columns[place % 3]:
            live_chart(slice_figure(result, name), key=f"slice_{place}", height=210, view=name)
    st.caption("Importance is a parameter's share of the variation in a Gaussian process fitted to all trials.")


def _show_trials(view: RunView, result: TuningResult) -> None:
    settings = view.log.settings
    rows = pd.DataFrame(
        {"method": t.method, "error": t.loss, **t.parameters, "seconds": t.seconds} for t in result.trials
    )
    if view.log.owner == visitor_id():
        with st.form("manual_trial"), st.container(horizontal=True, vertical_alignment="bottom"):
            point = {name: _ask_for(name, p, result.best.parameters[name]) for name, p in settings.space.items()}
            is_sent = st.form_submit_button("Try these", help="Add a trial of your own to the run.")
        if is_sent:
            continue_run(view.id, visitor_id(), manual=(*settings.manual, point))
            st.rerun()
    st.dataframe(rows.sort_values("error"), hide_index=True, height=280)
    with st.container(horizontal=True):
        download_table("Trials", lambda: rows, "trials")
        download_run(view.id, view.log.name)


def _ask_for(name: str, parameter: Range | Choice, value: Any) -> Any:
    if isinstance(parameter, Choice):
        return st.selectbox(f"`{name}`", parameter.options, parameter.options.index(value), help="Choose one.")
    kind, form = (int, "%d") if parameter.integer else (float, "%.4g")
    tip = f"From {parameter.low:g} to {parameter.high:g}."
    return st.number_input(f"`{name}`", kind(parameter.low), kind(parameter.high), kind(value), format=form, help=tip)
