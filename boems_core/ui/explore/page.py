"""The Explore page: data, a Start button, the live search and what can be learnt from it."""

from collections.abc import Callable

import streamlit as st

from boems_core.dataset.dataset import Dataset
from boems_core.plots.data_preview import data_preview
from boems_core.runtime.runtime import RunView
from boems_core.search.settings import SearchSettings
from boems_core.storage.searches import search_log
from boems_core.ui.current_run import start
from boems_core.ui.data_panel import show_dataset
from boems_core.ui.data_picker import pick_data_for
from boems_core.ui.data_state import DataChoice
from boems_core.ui.explore import board
from boems_core.ui.explore.doubts import show_doubts
from boems_core.ui.explore.downloads import show_downloads
from boems_core.ui.explore.explanation import show_checks, show_components
from boems_core.ui.explore.focus import Focus
from boems_core.ui.explore.forecast import show_forecast
from boems_core.ui.explore.groups import ask_about_series
from boems_core.ui.explore.settings import as_compared, checked, pick_settings
from boems_core.ui.explore.validation import show_validation
from boems_core.ui.invitation import say_if_run_is_outdated, show_invitation
from boems_core.ui.job_controls import follow_run, run_controls, start_button
from boems_core.ui.live_chart import live_chart
from boems_core.ui.sections import lazy_tabs
from boems_core.ui.text import in_page_words, literal
from boems_core.ui.visitor import visitor_id

_PROMISE = "Search for the trends, cycles and shifts in these data, and watch the forecast improve."


def show_explore() -> None:
    choice, view = pick_data_for("search", "airline")
    usual = view.log.settings if view else SearchSettings()
    dataset = choice.dataset if choice else view.log.dataset if view else None
    settings = pick_settings(dataset, choice.options if choice else None, usual)

    def begin_on(dataset: Dataset) -> RunView:
        return start(search_log(dataset, checked(settings), visitor_id()))

    def begin() -> None:
        assert choice
        begin_on(choice.dataset)

    with st.container():
        if choice and choice.reading.series_labels:
            ask_about_series(choice, begin_on)
    if view is None:
        show_invitation(begin, choice, _PROMISE)
        return
    say_if_run_is_outdated(view, choice, *as_compared(usual, settings))
    follow_run(view, lambda latest: _show_live(latest, choice, begin))
    if not view.status.active and Focus(view).whole.ranked:
        is_at_hand = choice and choice.dataset.fingerprint == view.log.dataset.fingerprint
        _show_tabs(Focus(view), choice if is_at_hand else None)


def _show_live(view: RunView, choice: DataChoice | None, begin: Callable[[], None]) -> None:
    focus = Focus(view)
    with st.container(horizontal=True, vertical_alignment="center"):
        if not view.status.active:
            start_button(begin, choice, view)
        run_controls(view)
    if not focus.whole.ranked:
        live_chart(data_preview(view.log.dataset), key="waiting", height=board.FIT_HEIGHT)
        st.markdown("Fitting the first model." if view.status.active else "No model has been fitted.")
        return
    board.show_pictures(focus)
    notes = focus.result.notes + (focus.whole.notes_on_ending if view.status.state == "done" else [])
    st.caption(in_page_words(" ".join([f"{view.log.name}, seed {view.log.settings.seed}.", *notes])))
    if view.status.active:
        board.show_leaderboard(focus)


def _show_tabs(focus: Focus, choice: DataChoice | None) -> None:
    with st.container():
        show_doubts(focus)
        if remarks := focus.remarks:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.info(literal(" ".join(remarks)), icon=":material/history:")
                st.button("Show the best of all", on_click=focus.reset)
    sections = {
        "Explanation": lambda: show_components(focus),
        "Forecast": lambda: show_forecast(focus, choice),
        "All models": lambda: board.show_models(focus),
        "Checks": lambda: show_checks(focus),
        "Test": lambda: show_validation(focus),
        "Downloads": lambda: show_downloads(focus),
        "Data": lambda: show_dataset(focus.whole.dataset, choice, "searched"),
    }
    lazy_tabs("explore_tab", sections)
