"""What was understood of the data, shown before any search: notes, a preview and a plot."""

import streamlit as st

from boems_core.plots.data_preview import data_preview
from boems_core.reading.summary import column_summaries, headline
from boems_core.ui.data_controls import in_page_words
from boems_core.ui.data_state import DataChoice
from boems_core.ui.downloads import download_table
from boems_core.ui.live_chart import live_chart
from boems_core.ui.text import literal

_PREVIEW_ROWS = 1_000


def show_understood(choice: DataChoice, expanded: bool | None = None) -> None:
    """Unless told otherwise, the panel is open for the visitor's own data and folded for a sample."""
    dataset = choice.dataset
    with st.container():
        for warning in dataset.warnings:
            st.warning(in_page_words(warning))
    count = len(dataset.notes)
    notes = f" · {count} note{'s' * (count > 1)}" if count else ""
    label = f"What was understood: {literal(headline(dataset))}{notes}"
    with st.expander(label, choice.sample is None if expanded is None else expanded):
        if choice.sample:
            st.caption(literal(choice.sample.credit))
        st.markdown("\n".join(f"- {in_page_words(note)}" for note in dataset.notes) or "Every row was read as it is.")
        plot, rows, columns = st.tabs(["Plot", "Rows", "Columns"])
        with plot:
            live_chart(data_preview(dataset), key="data_preview", height=260, view=dataset.fingerprint)
        with rows:
            st.dataframe(choice.reading.frame(_PREVIEW_ROWS), hide_index=True, height=220)
            download_table(f"Download all {len(dataset):,} rows", choice.reading.frame, "understood")
        columns.dataframe(column_summaries(dataset), hide_index=True)
