"""A new search by any strategy, or a kept one, to step through."""

from dataclasses import replace

import streamlit as st

from boems_core.runs.runtime import RunView
from boems_core.search.settings import SearchSettings
from boems_core.search.strategies import STRATEGIES
from boems_core.ui.current_run import run_in
from boems_core.ui.data_panel import data_as_compared
from boems_core.ui.data_picker import pick_data, starts_on_run, use_the_runs_data
from boems_core.ui.family import show_family
from boems_core.ui.learn.state import begin, ended
from boems_core.ui.runtime import runtime, visitor_id
from boems_core.ui.state import OneOf, Text, say_if_outdated
from boems_core.ui.widgets import action_button, bound

_SETTINGS = SearchSettings("boems", budget=30, max_size=6)  # trees that a class can read
_RUN = Text("search", None)
_STRATEGY = OneOf("strategy", _SETTINGS.strategy, "Strategy", "How the next kernel is chosen.", options=())


def show_inside() -> None:
    """Draws the tab and its sidebar."""
    view = run_in(_RUN, "search")
    choice, made_by = pick_data(view=view), view.log.settings.strategy if view else _SETTINGS.strategy
    with st.sidebar:
        st.subheader("2. Search")
        strategy = replace(_STRATEGY, default=made_by, options=list(dict.fromkeys([*STRATEGIES, made_by]))).draw()
        _offer_kept_searches(view)
    data = choice.dataset if choice else view.log.dataset if view and starts_on_run(view) else None

    def start() -> None:
        assert data is not None
        begin(_RUN, data, replace(_SETTINGS, strategy=strategy))

    if view is None:
        st.markdown(
            "Fitting a kernel is slow, and guessing its score is quick. So BOEMS keeps a *surrogate*: a Gaussian "
            "process that predicts a kernel's score from those of kernels like it. Evolution breeds candidates, "
            "the surrogate rates them, and only the most promising is fitted. Run a search, then step through it."
        )
    with st.container():
        then, now = data_as_compared(view, choice) if view else ({}, {})
        if view and data is None:
            st.caption("This is the search of the earlier data. The sidebar has none that can be used.")
        if view is None or say_if_outdated(
            {**then, "Strategy": made_by}, {**now, "Strategy": strategy}, "Search again."
        ):
            tip = f"{_SETTINGS.budget} evaluations on the data in the sidebar."
            action_button("Run the search", start, type="primary", help=tip, disabled=data is None)
    if view and (result := ended(view)):
        show_family(result, min(1, len(result.evaluations) - 1), view.id)


def _offer_kept_searches(view: RunView | None) -> None:
    kept = [run for run in runtime().list_runs(visitor_id()) if run.kind == "search" and run.done and not run.problem]
    names = {run.id: f"{run.name} ({run.done:,})" for run in kept}

    def open_search(run_id: str | None) -> None:
        if run_id:
            _RUN.set(run_id)
            _STRATEGY.forget()
            use_the_runs_data()

    if names:
        tip = "Any search on the Runs page, with its number of evaluations."
        shown = view.id if view and view.id in names else None
        options = {"options": list(names), "format_func": names.get, "placeholder": "Choose one"}
        bound(st.selectbox, "kept_search", shown, open_search, label="Or open a kept search", help=tip, **options)
