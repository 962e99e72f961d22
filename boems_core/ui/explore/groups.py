"""A file of several series: the question before a search, and a forecast for each group after it."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from boems_core.dataset.dataset import Dataset
from boems_core.execution.jobs import Job
from boems_core.forecast.groups import forecast_group, groups_of, joined_table
from boems_core.forecast.table import Band
from boems_core.reading.files.source import Upload
from boems_core.reading.selection import read_table
from boems_core.reading.values.cells import listing
from boems_core.runtime.runtime import RunView
from boems_core.ui.data_state import DataChoice
from boems_core.ui.downloads import download_table
from boems_core.ui.explore.focus import Focus
from boems_core.ui.explore.forecast_view import LEVEL, MEDIAN, PLAN, chosen_band, show_forecast_table, with_band
from boems_core.ui.job_controls import Background
from boems_core.ui.sections import open_tab
from boems_core.ui.state import OneOf, Text
from boems_core.ui.text import in_page_words, literal
from boems_core.ui.widgets import action_button

WAY, GROUPS = "way", "Each group"
_JOB, _BY = "groups", "by"


def ask_about_series(choice: DataChoice, begin: Callable[[Dataset], RunView]) -> None:
    """Mixed together, a file's series would be fitted as one with enormous noise."""
    by = choice.reading.series_labels[0]
    values = choice.table.labels.get(by, [])

    def forecast_each() -> None:
        choice.keep_only(by, values[0])
        first = read_table(choice.table, replace(choice.options, where=(*choice.options.where, f"{by}={values[0]}")))
        focus = Focus(begin(first.dataset))
        open_tab("Forecast")
        Text(WAY, "").set(GROUPS)
        Text(_BY, "", scope=focus.view.id).set(by)
        if ahead := _ahead(focus):
            _begin(focus, choice, by, ahead, chosen_band())

    if not values:
        return
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.markdown(f"This file holds a series for each **{literal(by)}**.", width="content")
        tip = "The first is searched here, and the Forecast tab gets them all."
        action_button("Forecast each", forecast_each, type="primary", help=tip)
        st.selectbox(
            "Or pick one",
            values,
            None,
            key="pick_series",
            on_change=lambda: choice.keep_only(by, st.session_state["pick_series"]),
            placeholder="Or pick one",
            label_visibility="collapsed",
            width=220,
        )


def has_groups(focus: Focus, choice: DataChoice | None) -> bool:
    can_start = focus.whole.dataset.is_series and choice and choice.group_columns
    return bool(can_start or Background(_JOB, {}, focus.view.id).job)


def show_groups(focus: Focus, choice: DataChoice | None, band: Band) -> None:
    by = Background(_JOB, {}, focus.view.id).made_with.get("Group by", "")
    if len((data := focus.whole.dataset).inputs) > 1:
        names = literal(listing((column.name for column in data.inputs), 12))
        st.markdown(
            f"Each forecast needs future values of {names}. Upload them, for all groups alike or with a column that "
            "names the group"
            + ". Without a file, each group's rows that have no target yet are used." * bool(focus.horizon)
            + "." * (not focus.horizon)
        )
        PLAN.draw()
    ahead = _ahead(focus)
    if choice and choice.group_columns:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            columns, tip = choice.group_columns, "The column that names the series."
            by = OneOf(_BY, columns[0], "Group by", tip, options=columns, scope=focus.view.id).draw(width=240)
            tip = "One search for each, with this search's settings." if ahead else "Upload the inputs first."
            action_button(
                "Forecast each group", lambda: _begin(focus, choice, by, ahead, band), help=tip, disabled=not ahead
            )
    background = _background(focus, by, ahead, band)
    background.follow("groups", lambda job: _draw(focus, job, background), "Press **Forecast each group**.")
    if background.job:
        st.caption(":material/link: The address shows every group's data and forecast too.")


def _ahead(focus: Focus) -> int | Upload:
    return (len(focus.whole.dataset.inputs) > 1 and PLAN.value) or focus.horizon


def _background(focus: Focus, by: str, ahead: int | Upload, band: Band) -> Background:
    where = {PLAN.label: ahead} if isinstance(ahead, Upload) else {"Steps ahead": ahead} if ahead else {}
    return Background(_JOB, {"Group by": by, LEVEL.label: band.level, MEDIAN.label: band.median} | where, focus.view.id)


def _begin(focus: Focus, choice: DataChoice, by: str, ahead: int | Upload, band: Band) -> None:
    # The sidebar may have picked one of the groups, and here all are wanted.
    options = replace(choice.options, where=tuple(w for w in choice.options.where if not w.startswith(f"{by}=")))
    settings = replace(focus.whole.settings, holdout=0.0, left_out=())
    groups = groups_of(choice.source, options, by, ahead, settings, band)
    _background(focus, by, ahead, band).start(
        lambda workers: workers.map(forecast_group, groups), f"Forecasts by {by}", len(groups), cluster=True
    )


def _draw(focus: Focus, job: Job, background: Background) -> None:
    groups, by = job.records, background.made_with["Group by"]
    for group in (group for group in groups if group.problem):
        st.warning(in_page_words(f"{group.name} has no forecast. {group.problem}"))
    if not (done := {group.name: group for group in groups if not group.problem}):
        return
    shown = OneOf("group", next(iter(done)), "Show", "The group to draw.", options=list(done), scope=focus.view.id)
    group = done[shown.draw(width=240)]
    st.caption(f"Best kernel: {literal(group.kernel)}")
    for warning in group.dataset.warnings:
        st.warning(in_page_words(warning))
    show_forecast_table(group.dataset, group.rows.x, group.table, group.band, f"{job.id}/{group.name}")
    label = "Download all forecasts" if job.status.state == "done" else f"Download these {len(done):,} forecasts"
    name = f"{focus.view.log.name}-by-{by}"
    download_table(label, lambda: with_band(joined_table(by, groups), group.band), name)
