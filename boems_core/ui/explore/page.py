"""The Explore page: data, a Start button, the live search and what can be learnt from it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import streamlit as st

from boems_core.base.limits import MIN_ROWS_IN_GROUP
from boems_core.plots.fit import data_preview
from boems_core.reading.grouping import grouped
from boems_core.reading.options import ANSWERS
from boems_core.reading.selection import read_rows
from boems_core.runs.groups.starting import read_groups
from boems_core.runs.log import RunLog
from boems_core.runs.runtime import RunView
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.searches import as_search
from boems_core.search.settings import SearchSettings
from boems_core.ui.current_run import start_search
from boems_core.ui.data_controls import DataChoice
from boems_core.ui.data_panel import say_if_run_is_outdated, show_dataset, show_invitation, start_on
from boems_core.ui.data_picker import keep_source, pick_data_for
from boems_core.ui.explore import board
from boems_core.ui.explore.downloads import show_downloads
from boems_core.ui.explore.explanation import show_checks, show_components, show_doubts
from boems_core.ui.explore.focus import Focus
from boems_core.ui.explore.forecast import show_forecast
from boems_core.ui.explore.group_run import show_groups
from boems_core.ui.explore.settings import as_compared, checked, pick_settings
from boems_core.ui.explore.update import say_what_changed, show_update
from boems_core.ui.explore.validation import show_validation
from boems_core.ui.explore.what_if import show_what_if
from boems_core.ui.family import show_family
from boems_core.ui.job_controls import follow_run
from boems_core.ui.live_chart import live_chart
from boems_core.ui.state import Several, session_cached
from boems_core.ui.text import in_page_words, literal, shown_errors
from boems_core.ui.widgets import action_button, lazy_tabs

_PROMISE = "Search for the trends, cycles and shifts in these data, and watch the forecast improve."


def show_explore() -> None:
    """Draws the page: its sidebar, and then the data or the current run."""
    whole, view = pick_data_for("search", "motorcycle")
    by, usual, choice = _pick_groups(whole), _settings_of(view), whole
    if whole and by:
        choice = None
        with shown_errors():
            choice = _in_groups(whole, by)
    dataset = choice.dataset if choice else view.log.dataset if view else None
    settings = pick_settings(dataset, choice.options if choice else None, usual)

    def begin(by: tuple[str, ...] = by) -> None:
        rows: RunLog | DataChoice | None = whole or (view.log if view else None)
        if whole and by and (read := _in_groups(whole, by).groups):
            keep_source(whole)
            with st.spinner("Reading the groups"):
                rows = read()
        assert rows
        start_search(rows if isinstance(rows, GroupsLog) else rows.dataset, checked(settings))

    with st.container():
        if choice and choice.reading.series_labels:
            _ask_about_series(choice, by, begin)
    start = start_on(choice, view, begin)
    if view is None:
        show_invitation(start, choice, _PROMISE)
        return
    say_if_run_is_outdated(start, choice, *as_compared(usual, settings))
    if view.log.kind == "groups":
        show_groups(view, start, _show_group)
        return
    follow_run(view, lambda latest, _: _show_live(latest), start)
    if not view.status.active and Focus(view).whole.ranked:
        _show_tabs(Focus(view), choice if choice and not choice.differs_from(view.log) else None)


def _settings_of(view: RunView | None) -> SearchSettings:
    """Those with which Start would do as the run did."""
    if view is None:
        return SearchSettings()
    return view.log.settings.search if isinstance(view.log, GroupsLog) else as_search(view.log).fresh_settings


def _show_live(view: RunView) -> None:
    focus = Focus(view)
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
        "What if": lambda: show_what_if(focus),
        "All models": lambda: board.show_models(focus),
        "Family tree": lambda: show_family(focus.result, focus.index, f"{focus.view.id}_{focus.index}"),
        "Checks": lambda: show_checks(focus),
        "Test": lambda: show_validation(focus),
        "Update": lambda: show_update(focus),
        "Downloads": lambda: show_downloads(focus),
        "Data": lambda: show_dataset(focus.whole.dataset, choice, "searched"),
    }
    lazy_tabs("explore_tab", sections)


def _by(choice: DataChoice) -> Several:
    tip = "Each group gets a search of its own. Several columns may name a group."
    return Several("by", (), "Group by", tip, options=choice.group_columns)


def _pick_groups(choice: DataChoice | None) -> tuple[str, ...]:
    if choice is None or not choice.group_columns:
        return ()
    with st.sidebar:
        return _by(choice).draw(placeholder="Not grouped")


def _in_groups(choice: DataChoice, by: tuple[str, ...]) -> DataChoice:
    """The same file, grouped by these columns. Before a search the largest group stands for all."""

    def read() -> DataChoice:
        rows = grouped(choice.table, choice.options, by)
        labels, members = max(rows.members.items(), key=lambda group: len(group[1]))
        reading = read_rows(rows.selection, members, MIN_ROWS_IN_GROUP)
        name = f"{choice.dataset.name} ({', '.join(labels)}, one of {len(rows.members):,} groups)"
        reading = replace(reading, dataset=replace(reading.dataset, name=name))
        return replace(choice, reading=reading, groups=cache(lambda: read_groups(rows)))

    return session_cached(("groups", choice.table, choice.options, by), read)


def _ask_about_series(choice: DataChoice, by: tuple[str, ...], begin: Callable[[tuple[str, ...]], None]) -> None:
    """Mixed together, a file's series would be fitted as one with enormous noise."""
    column = choice.reading.series_labels[0]
    values = choice.table.labels.get(column, [])

    def forecast_each() -> None:
        begin((*by, column))
        _by(choice).set((*by, column))

    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.markdown(f"This file holds a series for each **{literal(column)}**.", width="content")
        action_button("Forecast each", forecast_each, type="primary", help="One search for each, all in one run.")
        if choice.reading.question and not choice.options.every:
            st.button(ANSWERS["pool"][True], on_click=choice.pool.set, args=[True], help="Fit one curve to all rows.")
        if values:
            st.selectbox(
                "Or pick one",
                values,
                None,
                key="pick_series",
                on_change=lambda: choice.keep_only(column, st.session_state["pick_series"]),
                placeholder="Or pick one",
                label_visibility="collapsed",
                width=220,
            )
