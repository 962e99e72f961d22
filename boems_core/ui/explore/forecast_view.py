"""What is chosen for every forecast, and how one is shown."""

import pandas as pd
import streamlit as st

from boems_core.base.arrays import Floats
from boems_core.data.dataset import Dataset
from boems_core.forecast.band import CHANCE, first_value
from boems_core.forecast.periods import totals_for
from boems_core.forecast.table import Band, cautions, note_on_the_first_total
from boems_core.plots.forecast import asked_figure
from boems_core.search.setting_up import Setup
from boems_core.ui.live_chart import live_chart
from boems_core.ui.state import File, Flag, Number, OneOf
from boems_core.ui.tables import show_table
from boems_core.ui.text import in_page_words

LEVEL = Number("band", Band().level, "Band (%)", "How much the band holds.", low=1.0, high=99.9)
MEDIAN = Flag("median", False, "Median", "The median in place of the mean. They differ under logs.")
NOISE = Flag("noise", True, "Noise", "On: the band of a new observation. Off: that of the value to be expected.")
PATHS = Number("paths", 0, "Paths", "Draws this many possible futures.", low=0, high=20)
PLAN = File("at", "Inputs to predict at", "A file with a row for each prediction.", purpose="inputs")
_NO_TOTAL = "none"


def _total(data: Dataset) -> OneOf:
    titles = {_NO_TOTAL: "No total", "all": "All rows together"}
    return OneOf(
        "total",
        _NO_TOTAL,
        "Total",
        "Adds the rows up, with a band that allows for their errors moving together.",
        options=[_NO_TOTAL, *totals_for(data)],
        titles=lambda total: titles.get(total, f"By {total}"),
    )


def _above(data: Dataset) -> Number:
    """A value that suits a day would not suit a month, or other data."""
    tip, scope = "Gives each row's chance of lying above this value.", f"{data.fingerprint}_{_total(data).value}"
    return Number("above", None, "Chance of passing", tip, low=-1e120, high=1e120, scope=scope)


def chosen_band(data: Dataset) -> Band:
    total = _total(data).value
    return Band(
        LEVEL.value, MEDIAN.value, NOISE.value, None if total == _NO_TOTAL else total, _above(data).value, PATHS.value
    )


def pick_band(data: Dataset) -> Band:
    """Its controls belong in a horizontal container."""
    _total(data).draw(width=165)
    LEVEL.draw(step=1.0, width=125)
    _above(data).draw(width=160, placeholder="a value", step=1.0, format="%.10g")
    PATHS.draw(width=125)
    MEDIAN.draw()
    NOISE.draw()
    return chosen_band(data)


def with_band(table: pd.DataFrame, band: Band) -> pd.DataFrame:
    """For a download, which has to say by itself what its columns are."""
    said = {"band (%)": band.level} | ({} if band.noise else {"noise": "left out"})
    said |= {} if band.above is None else {"value to pass": band.above}
    return pd.concat([table, pd.DataFrame(said, table.index)], axis=1)


def show_forecast_table(
    data: Dataset, x: Floats, table: pd.DataFrame, band: Band, view: str, setup: Setup | None = None
) -> None:
    with st.container():  # so that the chart keeps its place, and its zoom
        for caution in cautions(data, table):
            st.warning(in_page_words(caution))
        for note in note_on_the_first_total(data, x, band):
            st.caption(note)
    left, right = st.columns([1, 1] if band.total else [3, 2])
    with left:
        live_chart(asked_figure(data, x, table, band, setup), key="forecast", view=f"{view}/{band.total}")
    own, values = table.columns[: first_value(table)], table.columns[first_value(table) :]
    names = [f"{name} (input)" if name in values else name for name in own]
    daily = [c.name for c in data.inputs if c.kind == "time" and c.precision not in ("minute", "second")]
    formats = {name: st.column_config.DateColumn(format="YYYY-MM-DD") for name in daily}
    if CHANCE in values:
        formats[CHANCE] = st.column_config.NumberColumn("chance", format="percent", step=0.001)
    with right:
        show_table(
            table.set_axis([*names, *values], axis=1), digits=5, as_given=names, height=320, column_config=formats
        )
