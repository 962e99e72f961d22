"""What was understood of the data, shown before any search: notes, a preview and a plot."""

import pandas as pd
import streamlit as st

from boems_core.base.wording import counted
from boems_core.data.dataset import Dataset
from boems_core.plots.fit import data_preview
from boems_core.reading.summary import column_summaries, headline
from boems_core.ui.data_state import DataChoice
from boems_core.ui.downloads import download_table
from boems_core.ui.live_chart import live_chart
from boems_core.ui.sections import lazy_tabs
from boems_core.ui.text import in_page_words, literal

_PREVIEW_ROWS = 1_000


def show_understood(choice: DataChoice) -> None:
    """The panel is open for the visitor's own data and folded for a sample."""
    dataset = choice.dataset
    with st.container():
        for warning in dataset.warnings:
            st.warning(in_page_words(warning))
    notes = f" · {counted(len(dataset.notes), 'note')}" if dataset.notes else ""
    with st.expander(f"What was understood: {literal(headline(dataset))}{notes}", choice.sample is None):
        show_dataset(dataset, choice, "understood")


def show_dataset(dataset: Dataset, choice: DataChoice | None, name: str) -> None:
    """`choice` is where it came from, if that is at hand. `name` is for the choice of tab."""

    def frame(most: int | None = None) -> pd.DataFrame:
        return choice.reading.frame(most) if choice else dataset.take(slice(most)).to_frame()

    def show_rows() -> None:
        st.dataframe(frame(_PREVIEW_ROWS), hide_index=True, height=220)
        download_table(f"Download all {len(dataset):,} rows", frame, f"{dataset.name}-{name}", key=f"get_{name}")

    if choice and choice.sample:
        st.caption(literal(choice.sample.credit))
    st.markdown("\n".join(f"- {in_page_words(note)}" for note in dataset.notes) or "Every row was read as it is.")
    sections = {
        "Plot": lambda: live_chart(data_preview(dataset), key=f"{name}_plot", height=260, view=dataset.fingerprint),
        "Rows": show_rows,
        "Columns": lambda: st.dataframe(column_summaries(dataset), hide_index=True),
    }
    lazy_tabs(f"{name}_tab", sections, name=name)
