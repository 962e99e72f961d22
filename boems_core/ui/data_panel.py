"""The sidebar's data in the page's body: what was understood of them, and whether the run on screen is of others."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from boems_core.base.wording import counted
from boems_core.data.dataset import Dataset
from boems_core.plots.fit import data_preview
from boems_core.plots.traces import shortened
from boems_core.reading.summary import column_summaries, headline
from boems_core.runs.runtime import RunView
from boems_core.ui.current_run import put_away
from boems_core.ui.data_controls import DataChoice
from boems_core.ui.data_picker import rows_in_words, starts_on_run, why_no_data
from boems_core.ui.job_controls import Start
from boems_core.ui.live_chart import live_chart
from boems_core.ui.state import say_if_outdated
from boems_core.ui.state.outdated import Settings
from boems_core.ui.text import in_page_words, literal, show_warnings
from boems_core.ui.widgets import download_table, lazy_tabs

_PREVIEW_ROWS = 1_000


def _notes(dataset: Dataset) -> list[str]:
    """Without the warnings, which stand above."""
    return [note for note in dataset.notes if note not in dataset.warnings]


def show_understood(choice: DataChoice) -> None:
    """The panel is open for the visitor's own data and folded for a sample."""
    dataset = choice.dataset
    show_warnings(dataset.warnings)
    notes = f" · {counted(count, 'note')}" if (count := len(_notes(dataset))) else ""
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
    if notes := _notes(dataset):
        st.markdown("\n".join(f"- {in_page_words(note)}" for note in notes))
    elif not dataset.warnings:
        st.markdown("Every row was read as it is.")
    sections = {
        "Plot": lambda: live_chart(data_preview(dataset), key=f"{name}_plot", height=260, view=dataset.fingerprint),
        "Rows": show_rows,
        "Columns": lambda: st.dataframe(column_summaries(dataset), hide_index=True),
    }
    lazy_tabs(f"{name}_tab", sections, name=name)


def start_on(choice: DataChoice | None, view: RunView | None, begin: Callable[[], None]) -> Start:
    """The button for the sidebar's data, which it names if they are not those of the run in `view`."""
    if choice is None:
        cure = "For a new run, give the sidebar data" + ", or choose **Run** there" * bool(view) + "."
        return Start(begin, view, "" if starts_on_run(view) else cure)
    if choice.reading.question:
        return Start(begin, view, "First say what to do with the file's several series.")
    name = literal(shortened(choice.table.name if choice.groups else choice.dataset.name, 48))
    return Start(begin, view, label=f"Start on {name}" if view and choice.differs_from(view.log) else "Start")


def show_invitation(start: Start, choice: DataChoice | None, promise: str) -> None:
    """Before any run: the button beside the `promise` of what it does, and the data as they were understood."""
    with st.container(horizontal=True, vertical_alignment="center"):
        start.draw()
        st.markdown(promise)
    if choice is None:
        st.info(why_no_data())
        return
    if choice.sample:
        live_chart(data_preview(choice.dataset), key="sample", height=420, view=choice.dataset.fingerprint)
    show_understood(choice)


def say_if_run_is_outdated(start: Start, choice: DataChoice | None, made_with: Settings, now: Settings) -> None:
    """To be drawn above the run. Other data are shown as they were understood, before any Start."""
    view = start.view
    assert view
    data_then, data_now = data_as_compared(view, choice)
    with st.container():
        if choice is None and start.obstacle:
            of = literal(rows_in_words(view.log.datasets))
            st.caption(f"The sidebar has no data to start on. The run below is of {of}.")
        say_if_outdated({**data_then, **made_with}, {**data_now, **now}, start.cure)
        if choice and data_now:
            show_understood(choice)
            tip = "It stays on the Runs page."
            st.button("Put the run below away", on_click=put_away, args=(view.log.kind,), help=tip)


def data_as_compared(view: RunView, choice: DataChoice | None) -> tuple[Settings, Settings]:
    """For `say_if_outdated`. Both are empty unless the sidebar has other data than the run."""
    if choice is None or not choice.differs_from(view.log):
        return {}, {}
    then, now = rows_in_words(view.log.datasets), rows_in_words(choice.datasets)
    return {"Data": then}, {"Data": "read otherwise" if now == then else now}
