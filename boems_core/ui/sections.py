"""Tabs of which only the open one is computed."""

from collections.abc import Callable, Mapping

import streamlit as st

from boems_core.ui.state import OneOf, Text
from boems_core.ui.text import shown_errors

_MAIN = "tab"


def open_tab(label: str) -> None:
    Text(_MAIN, "").set(label)


def lazy_tabs(key: str, sections: Mapping[str, Callable[[], object]], name: str = _MAIN) -> None:
    """The open tab is the page's choice of this `name`."""
    labels = list(sections)
    choice = OneOf(name, labels[0], options=labels)
    label = st.session_state[key] = choice.value
    tabs = st.tabs(labels, key=key, on_change=lambda: choice.set(st.session_state[key]))
    with tabs[labels.index(label)], shown_errors():
        sections[label]()
