"""The Tune page: optimizers race at tuning a regressor."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from boems_core.lab.tune.tuning import TuningSettings, tuning_log
from boems_core.plots.tuning import tuning_race
from boems_core.runs.runtime import RunView
from boems_core.ui.current_run import start
from boems_core.ui.data_picker import pick_data_for
from boems_core.ui.data_state import DataChoice
from boems_core.ui.invitation import say_if_run_is_outdated, show_invitation
from boems_core.ui.job_controls import follow_run, run_controls, start_button
from boems_core.ui.live_chart import live_chart
from boems_core.ui.sections import lazy_tabs
from boems_core.ui.text import in_page_words, literal
from boems_core.ui.tune.results import result_of, show_best, show_parameters, show_trials
from boems_core.ui.tune.settings import as_compared, pick_settings, usual_settings
from boems_core.ui.visitor import visitor_id


def show_tune() -> None:
    choice, view = pick_data_for("tuning", "diabetes")
    usual, dataset = view.log.settings if view else usual_settings(), choice.dataset if choice else None
    if view and dataset and dataset.fingerprint != view.log.dataset.fingerprint:
        usual = replace(usual, ranges={}, manual=())  # they suited the run's data
    settings = pick_settings(usual, dataset)

    def begin() -> None:
        rows = choice or (view and view.log)
        assert rows
        start(tuning_log(rows.dataset, TuningSettings(**settings), visitor_id()))

    if view is None:
        promise = "Race optimizers at finding the parameters with the lowest cross-validated error."
        show_invitation(begin, choice, promise)
        return
    say_if_run_is_outdated(view, choice, *as_compared(view.log.settings, settings))
    follow_run(view, lambda latest: _show_race(latest, choice, begin))
    if not view.status.active and result_of(view.log).scored:
        sections = {
            "Best parameters": lambda: show_best(view),
            "What mattered": lambda: show_parameters(view),
            "Trials": lambda: show_trials(view),
        }
        lazy_tabs("tune_tab", sections)


def _show_race(view: RunView, choice: DataChoice | None, begin: Callable[[], None]) -> None:
    log, result = view.log, result_of(view.log)
    with st.container(horizontal=True, vertical_alignment="center"):
        if not view.status.active:
            start_button(begin, choice, view)
        run_controls(view)
    with st.container():
        for note in () if view.status.active else result.notes:
            st.warning(in_page_words(note))
    live_chart(tuning_race(result), key="tuning", height=340, view=view.id)
    about = f"{log.name}: predicting {log.dataset.target}. Lower is better. {log.settings.note_on(log.dataset)}"
    st.caption(literal(about))
