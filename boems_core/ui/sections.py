"""Tabs of which only the open one is computed."""

from collections.abc import Callable, Mapping

import streamlit as st

from boems_core.ui.text import shown_errors


def open_tab(key: str, label: str) -> None:
    _open_tabs()[key] = st.session_state[key] = label


def _open_tabs() -> dict[str, str]:
    """Streamlit forgets a widget that is not drawn, as the tabs aren't while a run is active."""
    return st.session_state.setdefault("open_tabs", {})


def lazy_tabs(key: str, sections: Mapping[str, Callable[[], None]]) -> None:
    if key not in st.session_state and _open_tabs().get(key) in sections:
        st.session_state[key] = _open_tabs()[key]
    tabs = st.tabs(list(sections), key=key, on_change="rerun")
    for tab, (label, draw) in zip(tabs, sections.items(), strict=True):
        if tab.open:
            _open_tabs()[key] = label
            with tab, shown_errors():
                draw()
