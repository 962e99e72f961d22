"""The product's own forms of Streamlit's buttons, tabs, tables and downloads."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from boems_core.base.numerals import numeral
from boems_core.data.export import to_download
from boems_core.ui.runtime import runtime
from boems_core.ui.state import OneOf, Text
from boems_core.ui.text import guarded, shown_errors

_MAIN = "tab"
_MOST_STYLED = 20_000  # cells


def bound(widget: Callable[..., Any], key: str, value: Any, store: Callable[[Any], None], **rest: Any) -> None:
    """For a view of part of a choice, such as one value of a kernel. `store` gets each change, and sets the choice."""
    st.session_state[key] = value
    widget(key=key, on_change=lambda: store(st.session_state[key]), **rest)


def action_button(label: str, action: Callable[[], object], disabled: bool = False, **rest: Any) -> None:
    """For an action that reads other widgets. An `on_click` would miss a value typed just before the click."""
    if st.button(label, disabled=disabled, **rest) and not disabled:
        guarded(action)()
        st.rerun()


def cells(columns: int) -> Iterator[DeltaGenerator]:
    """The places of a grid, row by row. A phone stacks whole columns, which would take them out of their order."""
    while True:
        yield from st.columns(columns)


def open_tab(label: str) -> None:
    """Makes the tab with this `label` the page's open one."""
    Text(_MAIN, "").set(label)


def lazy_tabs(key: str, sections: Mapping[str, Callable[[], object]], name: str = _MAIN) -> None:
    """The open tab is the page's choice of this `name`."""
    labels = list(sections)
    choice = OneOf(name, labels[0], options=labels)
    label = st.session_state[key] = choice.value
    tabs = st.tabs(labels, key=key, on_change=lambda: choice.set(st.session_state[key]))
    with tabs[labels.index(label)], shown_errors():
        sections[label]()


def show_table(table: pd.DataFrame, digits: int = 4, as_given: Collection[str] = (), **rest: Any) -> Any:
    """The columns `as_given`, such as a user's inputs, keep all their figures. `rest` goes to `st.dataframe`."""
    if table.size > _MOST_STYLED:
        return st.dataframe(table, hide_index=True, **rest)
    formats: dict[Any, Any] = {
        name: "{:.12g}" if name in as_given else lambda value: numeral(value, digits)
        for name in table.select_dtypes("float")
    }
    for name, times in table.select_dtypes("datetime").items():
        formats[name] = "{:%Y-%m-%d}" if times.equals(times.dt.normalize()) else str
    return st.dataframe(table.reset_index(drop=True).style.format(formats, na_rep="–"), hide_index=True, **rest)


def download(label: str, content: Callable[[], str | bytes], filename: str, tip: str, key: str = "") -> None:
    """A button for the file that `content` makes when it is pressed. `key` tells two with one `label` apart."""
    name = re.sub(r"[^\w.-]+", "-", filename).strip("-.")
    icon = ":material/download:"
    st.download_button(label, content, name, key=key or f"get_{label}", help=tip, on_click="ignore", icon=icon)


def download_table(label: str, table: Callable[[], pd.DataFrame], name: str, key: str = "") -> None:
    """`download` for a `table`, as NAME.csv."""
    download(label, lambda: to_download(table()), f"{name}.csv", "As CSV.", key)


def download_run(run_id: str, name: str) -> None:
    """`download` for the stored run with this id, as NAME.jsonl."""
    tip = "The data, the settings and every evaluation. The Runs page opens it."
    download("Run file", lambda: runtime().export_run(run_id), f"{name}.jsonl", tip)
