"""Tabs of which only the open one is computed."""

from collections.abc import Callable, Mapping

import streamlit as st

from boems_core.ui.state import OneOf, Text
from boems_core.ui.text import shown_errors

_NAME = "tab"


def open_tab(label: str) -> None:
    Text(_NAME, "").set(label)


def lazy_tabs(key: str, sections: Mapping[str, Callable[[], None]], default: str | None = None) -> None:
    """A page has one row of them, and the open tab is its choice `tab`."""
    labels = list(sections)
    label = st.session_state[key] = OneOf(_NAME, default or labels[0], options=labels).value
    tabs = st.tabs(labels, key=key, on_change=lambda: open_tab(st.session_state[key]))
    with tabs[labels.index(label)], shown_errors():
        sections[label]()
