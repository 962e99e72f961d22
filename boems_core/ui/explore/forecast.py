"""The Forecast tab: by a horizon, or at uploaded inputs."""

import streamlit as st

from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.table import Band, future_inputs, note_on_passing, planned_table
from boems_core.reading.options import ReadOptions
from boems_core.reading.plans import NewRows, open_plan
from boems_core.reading.values.cells import listing
from boems_core.ui.data_state import DataChoice
from boems_core.ui.downloads import download_table
from boems_core.ui.explore.focus import Focus
from boems_core.ui.explore.forecast_view import PLAN, pick_band, show_forecast_table, with_band
from boems_core.ui.state import OneOf, session_cached
from boems_core.ui.text import in_page_words, literal

_AHEAD, _AT = "Steps ahead", "At my inputs"


def show_forecast(focus: Focus, choice: DataChoice | None) -> None:
    """`choice` is the file that the run came from, if it is still at hand."""
    ways = [_AHEAD] * (focus.horizon > 0) + [_AT]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        tip = "Continue the series, or predict at rows that you upload."
        way = OneOf("way", ways[0], "Where", tip, options=ways, style="segmented_control").draw()
        band = pick_band(focus.whole.setup.split.kept)
    if way == _AT:
        _at_inputs(focus, choice.options if choice else None, band)
    else:
        forecaster = Forecaster(focus.result)
        _show(focus, forecaster, NewRows.at(forecaster.dataset, future_inputs(forecaster.dataset, focus.horizon)), band)


def _at_inputs(focus: Focus, options: ReadOptions | None, band: Band) -> None:
    forecaster = Forecaster(focus.result)
    data, needed = forecaster.dataset, forecaster.inputs_used
    names = literal(listing((data.inputs[dim].name for dim in needed), 20)) or "any columns"
    st.markdown(f"Upload a row for each prediction, with {names}. Other columns, such as an id, are carried along.")
    if (upload := PLAN.draw()) is None:
        return
    options = (options or ReadOptions()).spelled_as(data.read_with)
    rows = session_cached(("plan", upload, options), lambda: open_plan(upload, options)).rows_for(data, needed=needed)
    for note in rows.notes:
        st.caption(in_page_words(note))
    _show(focus, forecaster, rows, band)


def _show(focus: Focus, forecaster: Forecaster, rows: NewRows, band: Band) -> None:
    table = planned_table(forecaster, rows, band)
    st.caption(literal(f"{forecaster.note} It is safer than the one model drawn above."))
    with st.container():
        for note in note_on_passing(forecaster, rows.x, band):
            st.markdown(f"**{literal(note)}**")
    show_forecast_table(forecaster.dataset, rows.x, table, band, focus.view.id, forecaster.setup)
    download_table("Download the forecast", lambda: with_band(table, band), f"{focus.name}-forecast")
