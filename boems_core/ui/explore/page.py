"""The Explore page: data, a Start button, the live search and what can be learnt from it."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from boems_core.plots.fit import data_preview
from boems_core.runs.log import RunLog
from boems_core.runs.runtime import RunView
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.searches import as_search
from boems_core.search.settings import SearchSettings
from boems_core.ui.current_run import start_search
from boems_core.ui.data_panel import show_dataset
from boems_core.ui.data_picker import keep_source, pick_data_for
from boems_core.ui.data_state import DataChoice
from boems_core.ui.explore import board
from boems_core.ui.explore.doubts import show_doubts
from boems_core.ui.explore.downloads import show_downloads
from boems_core.ui.explore.explanation import show_checks, show_components
from boems_core.ui.explore.focus import Focus
from boems_core.ui.explore.forecast import show_forecast
from boems_core.ui.explore.group_run import show_groups
from boems_core.ui.explore.groups import ask_about_series, in_groups, pick_groups
from boems_core.ui.explore.settings import as_compared, checked, pick_settings
from boems_core.ui.explore.update import say_what_changed, show_update
from boems_core.ui.explore.validation import show_validation
from boems_core.ui.invitation import say_if_run_is_outdated, show_invitation
from boems_core.ui.job_controls import follow_run, run_controls, start_button
from boems_core.ui.live_chart import live_chart
from boems_core.ui.sections import lazy_tabs
from boems_core.ui.text import in_page_words, literal, shown_errors

_PROMISE = "Search for the trends, cycles and shifts in these data, and watch the forecast improve."


def show_explore() -> None:
    whole, view = pick_data_for("search", "motorcycle")
    by, usual, choice = pick_groups(whole), _settings_of(view), whole
    if whole and by:
        choice = None
        with shown_errors():
            choice = in_groups(whole, by)
    dataset = choice.dataset if choice else view.log.dataset if view else None
    settings = pick_settings(dataset, choice.options if choice else None, usual)

    def begin(by: tuple[str, ...] = by) -> None:
        rows: RunLog | DataChoice | None = whole or (view.log if view else None)
        if whole and by and (read := in_groups(whole, by).groups):
            keep_source(whole)
            with st.spinner("Reading the groups"):
                rows = read()
        assert rows
        start_search(rows if isinstance(rows, GroupsLog) else rows.dataset, checked(settings))

    with st.container():
        if choice and choice.reading.series_labels:
            ask_about_series(choice, by, begin)
    if view is None:
        show_invitation(begin, choice, _PROMISE)
        return
    say_if_run_is_outdated(view, choice, *as_compared(usual, settings))
    show_start = partial(start_button, begin, choice, view)
    if view.log.kind == "groups":
        show_groups(view, show_start, _show_group)
        return
    follow_run(view, lambda latest: _show_live(latest, show_start))
    if not view.status.active and Focus(view).whole.ranked:
        _show_tabs(Focus(view), choice if choice and not choice.differs_from(view.log) else None)


def _settings_of(view: RunView | None) -> SearchSettings:
    """Those with which Start would do as the run did."""
    if view is None:
        return SearchSettings()
    return view.log.settings.search if isinstance(view.log, GroupsLog) else as_search(view.log).fresh_settings


def _show_live(view: RunView, show_start: Callable[[], None]) -> None:
    focus = Focus(view)
    with st.container(horizontal=True, vertical_alignment="center"):
        if not view.status.active:
            show_start()
        run_controls(view)
    if not focus.whole.ranked:
        live_chart(data_preview(view.log.dataset), key="waiting", height=board.FIT_HEIGHT)
        st.markdown("Fitting the first model." if view.status.active else "No model has been fitted.")
        return
    _show_board(focus)
    if view.status.active:
        board.show_leaderboard(focus)


def _show_board(focus: Focus) -> None:
    with st.container():
        say_what_changed(focus)
    board.show_pictures(focus)
    notes = focus.result.notes + (focus.whole.notes_on_ending if focus.view.status.state == "done" else [])
    st.caption(in_page_words(" ".join([f"{focus.log.name}, seed {focus.log.settings.seed}.", *notes])))


def _show_group(focus: Focus) -> None:
    _show_board(focus)
    _show_tabs(focus, None)


def _show_tabs(focus: Focus, choice: DataChoice | None) -> None:
    with st.container():
        show_doubts(focus)
        if remarks := focus.remarks:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.info(literal(" ".join(remarks)), icon=":material/history:")
                st.button("Show the best of all", on_click=focus.reset)
    sections = {
        "Explanation": lambda: show_components(focus),
        "Forecast": lambda: show_forecast(focus),
        "All models": lambda: board.show_models(focus),
        "Checks": lambda: show_checks(focus),
        "Test": lambda: show_validation(focus),
        "Update": lambda: show_update(focus),
        "Downloads": lambda: show_downloads(focus),
        "Data": lambda: show_dataset(focus.whole.dataset, choice, "searched"),
    }
    lazy_tabs("explore_tab", sections)
