"""What is chosen for every forecast, and how one is table."""

import pandas as pd
import streamlit as st

from boems_core.arrays import Floats
from boems_core.dataset.dataset import Dataset
from boems_core.forecast.table import Band, cautions
from boems_core.plots.fit import forecast_figure
from boems_core.search.setting_up import Setup
from boems_core.ui.live_chart import live_chart
from boems_core.ui.state import File, Flag, Number
from boems_core.ui.tables import show_table
from boems_core.ui.text import in_page_words

LEVEL = Number("band", Band().level, "Band (%)", "How much the band holds.", low=1.0, high=99.9)
MEDIAN = Flag("median", False, "Median", "The median in place of the mean. They differ under logs.")
PLAN = File("at", "Inputs to predict at", "A file with a row for each prediction.", purpose="inputs")


def chosen_band() -> Band:
    return Band(LEVEL.value, MEDIAN.value)


def with_band(table: pd.DataFrame, band: Band) -> pd.DataFrame:
    """For a download, which has to say by itself what `lower` and `upper` are."""
    return pd.concat([table, pd.DataFrame({"band (%)": band.level}, table.index)], axis=1)


def show_forecast_table(
    data: Dataset, x: Floats, table: pd.DataFrame, band: Band, view: str, setup: Setup | None = None
) -> None:
    for caution in cautions(data, table):
        st.warning(in_page_words(caution))
    left, right = st.columns([3, 2])
    with left:
        live_chart(forecast_figure(data, x, table, band.level, setup), key="forecast", view=view)
    names = [f"{name} (input)" if name in table.columns[-3:] else name for name in table.columns[:-3]]
    daily = [c.name for c in data.inputs if c.kind == "time" and c.precision not in ("minute", "second")]
    formats = {name: st.column_config.DateColumn() for name in daily}
    with right:
        show_table(
            table.set_axis([*names, *table.columns[-3:]], axis=1),
            digits=5,
            as_given=names,
            height=320,
            column_config=formats,
        )
