"""The Forecast tab: by a horizon, at uploaded inputs, or for each group of the file."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from boems_core.dataset.dataset import Dataset
from boems_core.execution.jobs import Job
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.groups import forecast_group, groups_of, joined_table
from boems_core.forecast.table import Band, cautions, forecast_table, future_inputs
from boems_core.plots.fit import forecast_figure
from boems_core.ui.data_inputs import upload_inputs
from boems_core.ui.data_state import DataChoice
from boems_core.ui.downloads import download_table
from boems_core.ui.explore.focus import Focus
from boems_core.ui.job_controls import follow_job
from boems_core.ui.live_chart import live_chart
from boems_core.ui.runtime import runtime
from boems_core.ui.text import literal
from boems_core.ui.visitor import visitor_id
from boems_core.ui.widgets import action_button

_AHEAD, _AT, _GROUPS = "Steps ahead", "At my inputs", "Each group"


def show_forecast(focus: Focus, choice: DataChoice | None) -> None:
    """`choice` is the file that the run came from, if it is still at hand."""
    data = focus.whole.setup.split.kept
    has_future = data.is_series and focus.horizon > 0
    ways = [_AHEAD] * has_future + [_AT] + [_GROUPS] * bool(data.is_series and choice and choice.group_columns)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        tip = "Continue the series, predict at rows that you upload, or search each series of the file."
        way = st.segmented_control("Where", ways, default=ways[0], required=True, help=tip)
        level = st.number_input("Band (%)", 1.0, 99.9, 95.0, 1.0, "%g", width=140, help="How much the band holds.")
        band = Band(level, st.toggle("Median", help="The median in place of the mean. They differ under logs."))
    if way == _GROUPS and choice:
        _by_group(focus, choice, band)
        return
    options = choice.options if choice else None
    x = future_inputs(data, focus.horizon) if way == _AHEAD else upload_inputs(data, options, focus.key("at"))
    if x is not None:
        forecaster = Forecaster(focus.result)
        table = forecast_table(forecaster, x, band)
        st.caption(literal(f"{forecaster.note} It uses all rows, and is safer than the one model drawn above."))
        _show_table(data, table, band.level, focus.view.id)
        download_table("Download the forecast", lambda: table, f"{data.name}-forecast")


def _show_table(data: Dataset, table: pd.DataFrame, level: float, view: str) -> None:
    for caution in cautions(data, table):
        st.warning(literal(caution))
    left, right = st.columns([3, 2])
    with left:
        live_chart(forecast_figure(data, table, level), key="forecast", view=view)
    names = [f"{name} (input)" if name in table.columns[-3:] else name for name in table.columns[:-3]]
    shown = table.set_axis([*names, *table.columns[-3:]], axis=1)
    daily = [c.name for c in data.inputs if c.kind == "time" and c.precision not in ("minute", "second")]
    formats = {name: st.column_config.DateColumn() for name in daily}
    right.dataframe(shown, hide_index=True, height=320, column_config=formats)


def _by_group(focus: Focus, choice: DataChoice, band: Band) -> None:
    def begin(by: str) -> None:
        # The sidebar may have picked one of the groups, and here all are wanted.
        options = replace(choice.options, where=tuple(w for w in choice.options.where if not w.startswith(f"{by}=")))
        settings = replace(focus.whole.settings, holdout=0.0, left_out=())
        groups = groups_of(choice.source, options, by, max(focus.horizon, 1), settings, band)
        job = runtime().jobs.start(
            lambda workers: workers.map(forecast_group, groups),
            name=f"Forecasts by {by}",
            owner=visitor_id(),
            total=len(groups),
            cluster=True,
        )
        st.session_state.update({focus.key("groups"): job.id, focus.key("by"): by})

    def draw(job: Job) -> None:
        groups, by = job.records, st.session_state[focus.key("by")]
        for group in (group for group in groups if group.problem):
            st.warning(literal(f"{group.name} has no forecast. {group.problem}"))
        if done := {group.name: group for group in groups if not group.problem}:
            group = done[st.selectbox("Show", list(done), key=focus.key("group"), help="The group to draw.")]
            st.caption(f"Best kernel: {literal(group.kernel)}")
            _show_table(group.dataset, group.table, group.band.level, f"{job.id}/{group.name}")
            download_table("Download all forecasts", lambda: joined_table(by, groups), "forecasts")

    with st.container(horizontal=True, vertical_alignment="bottom"):
        by = st.selectbox("Group by", choice.group_columns, width=240, help="The column that names the series.")
        action_button("Forecast each group", lambda: begin(by), help="One search for each, with these settings.")
    follow_job(focus.key("groups"), "groups", draw)
