"""A run of groups: their table, and what can be done with them all."""

from collections.abc import Callable

import streamlit as st

from boems_core.forecast.backtest import BacktestSettings
from boems_core.plots.forecast import backtest_figure
from boems_core.plots.report import groups_html, in_words
from boems_core.runs.execution.jobs import Status
from boems_core.runs.groups.forecasts import FEW_GROUPS
from boems_core.runs.groups.standings import (
    ON_HORIZONS,
    RATIO,
    by_horizon,
    groups_table,
    largest,
    overview,
    ranked,
    remarks,
)
from boems_core.runs.groups.starting import with_backtests
from boems_core.runs.runtime import RunView
from boems_core.runs.storage.groups import GroupsLog
from boems_core.ui.explore.focus import Focus, opened_group, opened_search, steps_ahead
from boems_core.ui.explore.forecast import chosen_of_groups, show_group_forecasts
from boems_core.ui.explore.update import offer_update
from boems_core.ui.explore.validation import backtest_choices
from boems_core.ui.explore.what_if import show_group_what_ifs
from boems_core.ui.job_controls import Start, follow_run, say_address_shares
from boems_core.ui.live_chart import live_chart
from boems_core.ui.runtime import runtime, visitor_id
from boems_core.ui.state import OneOf, labelled, say_if_outdated
from boems_core.ui.text import literal, show_listed, show_warnings, shown_errors
from boems_core.ui.widgets import action_button, download, download_run, download_table, lazy_tabs, show_table

_NOT_OWN = "To test this run anew, download it and upload it on the Runs page."


def _log(view: RunView) -> GroupsLog:
    assert isinstance(view.log, GroupsLog)
    return view.log


def show_groups(view: RunView, start: Start, show_one: Callable[[Focus], None]) -> None:
    """The table of the run in `view` with its tabs, or else the open group, which `show_one` draws."""
    log, opened = _log(view), opened_group(view)
    if opened.value and not view.status.active:
        _show_opened(view, opened, start, show_one)
        return
    follow_run(view, lambda latest, _: _show_table(latest), start)
    if not view.status.active and opened.options:
        sections = {
            "Forecast": lambda: show_group_forecasts(log, view.id),
            "What if": lambda: show_group_what_ifs(log, view.id),
            "Test": lambda: _show_backtests(view),
            "Update": lambda: offer_update(view),
            "Notes": lambda: _show_remarks(log),
            "Downloads": lambda: _show_downloads(view),
        }
        lazy_tabs("groups_tab", sections, name="all")


def _show_opened(view: RunView, opened: OneOf, start: Start, show_one: Callable[[Focus], None]) -> None:
    log, place = _log(view), opened.value - 1
    with st.container(horizontal=True, vertical_alignment="center"):
        start.draw()
        st.button("All groups", on_click=opened.forget, icon=":material/arrow_back:", help="Back to their table.")
        opened.draw(label_visibility="collapsed", width=260)
        st.caption(literal(log.name))
    search = opened_search(log, place)
    show_warnings([*log.notes, log.members[place].remark, *search.dataset.warnings])
    count = len(search.records)
    show_one(Focus(RunView(f"{view.id}-{place}", search, Status("done", count, count)), log, place))
    say_address_shares()


def _show_table(view: RunView) -> None:
    log = _log(view)
    groups, opened, key = ranked(log), opened_group(view), f"groups_{view.id}"
    st.markdown(f"**{literal(log.name)}**. {literal(' '.join(overview(log)))}")
    if not groups:
        st.markdown("Searching the first groups." if view.status.active else "No group has been searched.")
        return

    def open_clicked() -> None:
        if (cells := st.session_state[key].selection.cells) and (place := groups[cells[0][0]].place) is not None:
            opened.set(place + 1)

    table = groups_table(log, groups)
    tip = "The RMSE over that of the group's best simple forecast. Under 1, the model wins."
    show_table(
        table.assign(warnings=in_words(list(table["warnings"]))),
        digits=3,
        height="auto",
        column_config={
            RATIO: st.column_config.NumberColumn(help=tip),
            "warnings": st.column_config.TextColumn(width="medium"),
        },
        key=key,
        on_select="ignore" if view.status.active else open_clicked,
        selection_mode="single-cell",
    )
    if not view.status.active:
        with st.container(horizontal=True, vertical_alignment="center"):
            opened.draw(label_visibility="collapsed", placeholder="Open a group", width=260)
            st.caption("The worst come first. Click one to open it.")
        if opened.value:  # only this part of the page is being drawn again
            st.rerun()


def _show_backtests(view: RunView) -> None:
    log, made_with = _log(view), _log(view).settings.backtest
    if not log.dataset.is_series:
        st.markdown("A backtest needs series. Set **Hold out** in the sidebar and start again to test these tables.")
        return
    is_own = log.owner == visitor_id()
    choices = backtest_choices(data := largest(log.datasets), steps_ahead(log, data), made_with)

    def begin() -> None:
        with_backtests(log, wanted)
        runtime().continue_run(view.id, visitor_id(), backtest=wanted)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        wanted = BacktestSettings(*reversed([choice.draw(width=160) for choice in reversed(choices)]))
        tip = "A search for each group and origin. The results are kept with the run, and rank the table."
        action_button("Run the backtest", begin, help=tip, disabled=not is_own)
    if not len(steps := by_horizon(log)):
        return
    if made_with:
        say_if_outdated(labelled(made_with), labelled(wanted), "Press **Run the backtest**." if is_own else _NOT_OWN)
    st.caption(ON_HORIZONS)
    left, right = st.columns([3, 2])
    with left:
        live_chart(backtest_figure(steps, "relative RMSE"), key="backtest", view=f"{view.id}/{made_with}")
    with right:
        show_table(steps, digits=3, height=300)
    download_table("Backtest by horizon", lambda: steps, f"{log.name}-backtest-horizons")


def _show_remarks(log: GroupsLog) -> None:
    notes, warnings = remarks(log)
    show_warnings(warnings)
    show_listed(notes or ["Every row was read as it is."], st.markdown)


def _show_downloads(view: RunView) -> None:
    log = _log(view)
    request = None
    with shown_errors():
        request = chosen_of_groups(log)
    asked = (request.ahead, request.band) if request and len(log.datasets) <= FEW_GROUPS else ()
    with st.container(horizontal=True):
        download("Report", lambda: groups_html(log, *asked), f"{log.name}.html", "One page that works offline.")
        download_table("Table of groups", lambda: groups_table(log), f"{log.name}-groups")
        download_run(view.id, log.name)
