"""The Tune page: optimizers race at tuning a regressor."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import pandas as pd
import streamlit as st

from boems_core.base.numerals import numeral
from boems_core.lab.bayesopt.methods import METHODS
from boems_core.lab.bayesopt.space import Dimension, Nominal
from boems_core.lab.tune.result import FEWEST_FOR_IMPORTANCE, TuningResult
from boems_core.lab.tune.script import CROSS_VALIDATED, UNSEEN, can_hold_rows, error_text, script
from boems_core.lab.tune.tuning import DEFAULTS, MANUAL, TuningSettings, tuning_log
from boems_core.plots.explanation import importance_figure
from boems_core.plots.tuning import slice_figure, tuning_race
from boems_core.runs.runtime import RunView
from boems_core.ui.current_run import start
from boems_core.ui.data_panel import say_if_run_is_outdated, show_invitation, start_on
from boems_core.ui.data_picker import pick_data_for
from boems_core.ui.job_controls import follow_run
from boems_core.ui.live_chart import chart_grid, live_chart
from boems_core.ui.runtime import runtime, visitor_id
from boems_core.ui.state import Number, OneOf
from boems_core.ui.text import literal, show_warnings, shown_errors
from boems_core.ui.tune.settings import as_compared, pick_settings, usual_settings
from boems_core.ui.widgets import action_button, download, download_run, download_table, lazy_tabs, show_table

_RUN_FILE = "tuning"
_result_of = lru_cache(maxsize=8)(TuningResult)


def show_tune() -> None:
    """Draws the page: its sidebar, and then the data or the current run."""
    choice, view = pick_data_for("tuning", "diabetes")
    usual, dataset = view.log.settings if view else usual_settings(), choice.dataset if choice else None
    if view and dataset and dataset.fingerprint != view.log.dataset.fingerprint:
        usual = replace(usual, ranges={}, manual=())  # they suited the run's data
    settings = pick_settings(usual, dataset)

    def begin() -> None:
        rows = choice or (view and view.log)
        assert rows
        start(tuning_log(rows.dataset, TuningSettings(**settings), visitor_id()))

    button = start_on(choice, view, begin)
    if view is None:
        promise = "Race optimizers at finding the parameters with the lowest cross-validated error."
        show_invitation(button, choice, promise)
        return
    say_if_run_is_outdated(button, choice, *as_compared(view.log.settings, settings))
    follow_run(view, lambda latest, _: _show_race(latest), button)
    if not view.status.active and _result_of(view.log).scored:
        sections = {
            "Best parameters": lambda: _show_best(view),
            "What mattered": lambda: _show_parameters(view),
            "Trials": lambda: _show_trials(view),
        }
        lazy_tabs("tune_tab", sections)


def _show_race(view: RunView) -> None:
    log, result = view.log, _result_of(view.log)
    show_warnings(() if view.status.active else result.notes)
    live_chart(tuning_race(result), key="tuning", height=340, view=view.id)
    about = f"{log.name}: predicting {log.dataset.target}. Lower is better. {log.settings.note_on(log.dataset)}"
    st.caption(literal(about))


def _show_best(view: RunView) -> None:
    result, holds_rows = _result_of(view.log), can_hold_rows(view.log.dataset)
    code = script(result, None if holds_rows else f"{_RUN_FILE}.jsonl")
    left, right = st.columns([3, 2])
    left.code(code, height=460)
    with right:
        _show_error(CROSS_VALIDATED, result.best.loss, result.default_loss)
        with shown_errors():  # it fits the model, which this computer may not be able to load
            _show_error(UNSEEN, *result.final_losses)
        flatters = "The cross-validated error chose the winner, so it flatters."
        flatters += " Trust the one on unseen rows." * bool(view.log.settings.holdout)
        if result.best.method != DEFAULTS:
            st.caption(f"Found by: {METHODS[result.best.method].title}. {flatters}")
        needs = "It holds the rows, so it runs" if holds_rows else "With the run file beside it, it runs"
        st.caption(
            f"The script encodes and splits the rows as the tuning did. {needs} as it is, and prints these errors."
        )
        with st.container(horizontal=True):
            download("Script", lambda: code, f"{view.log.name}.py", "The code shown here.")
            if not holds_rows:
                download_run(view.id, _RUN_FILE)


def _show_error(label: str, tuned: float | None, default: float | None) -> None:
    if tuned is not None:
        change = f"{tuned / default - 1:+.1%} against the defaults' {error_text(default)}" if default else None
        st.metric(
            label,
            error_text(tuned),
            None if tuned == default else change,
            delta_color="inverse",
            help="Mean squared error.",
        )


def _show_parameters(view: RunView) -> None:
    result = _result_of(view.log)
    if not (shares := dict(sorted(result.importances.items(), key=lambda pair: -pair[1]))):
        st.markdown(f"Importances need {FEWEST_FOR_IMPORTANCE} trials." if result.varied else "Nothing was varied.")
    figures = [importance_figure(shares, "importance")] if shares else []
    figures += [slice_figure(result, name) for name in shares or result.varied]
    chart_grid("parameter", [("", figure) for figure in figures], 3, 210, f"{view.id}/{list(shares)}")
    st.caption("Importance is a parameter's share of the variation in a Gaussian process fitted to all trials.")


def _show_trials(view: RunView) -> None:
    result = _result_of(view.log)
    if view.log.owner == visitor_id():
        _offer_a_trial(view, result)
    rows = pd.DataFrame(
        {"method": METHODS[t.method].title, "error": t.loss, **t.parameters, "seconds": t.seconds}
        for t in result.trials
    ).sort_values("error", kind="stable")
    show_table(rows, digits=5, height=280)
    with st.container(horizontal=True):
        download_table("Trials", lambda: rows, f"{view.log.name} trials")
        download_run(view.id, view.log.name)


def _offer_a_trial(view: RunView, result: TuningResult) -> None:
    settings, own = view.log.settings, result.by_method.get(MANUAL, [])

    def send() -> None:
        runtime().continue_run(view.id, visitor_id(), at_most=1, manual=(*settings.manual[: len(own)], point))

    # After a trial of one's own the fields stay as they were sent, though it may have become the best.
    usual = (own[-1] if own else result.scored[0]).parameters
    with st.container(horizontal=True, vertical_alignment="bottom"):
        point = {name: _ask_for(name, one, usual[name], view.id) for name, one in settings.space.items()}
        action_button("Try these", send, help="Add this one trial to the run.")
    if own and (loss := own[-1].loss) is not None:
        rank = (
            "the best so far"
            if loss == result.best.loss
            else f"against {error_text(result.best.loss or 0.0)} for the best"
        )
        st.markdown(f"Your last trial has an error of {error_text(loss)}, {rank}.")
    elif own:
        st.markdown("Your last trial failed.")


def _ask_for(name: str, parameter: Dimension, value: Any, run_id: str) -> Any:
    if isinstance(parameter, Nominal):
        choice = OneOf(f"try_{name}", value, f"`{name}`", "Choose one.", options=parameter.options, scope=run_id)
        return choice.draw(width=150, disabled=parameter.count == 1)
    kind, tip = int if parameter.integer else float, f"From {numeral(parameter.low)} to {numeral(parameter.high)}."
    low, high = kind(parameter.low), kind(parameter.high)
    number = Number(f"try_{name}", kind(value), f"`{name}`", tip, low=low, high=high, scope=run_id)
    return number.draw(width=150, format="%d" if parameter.integer else "%.5g")
