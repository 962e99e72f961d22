"""Tabs of which only the open one is computed."""

from collections.abc import Callable, Mapping

import streamlit as st

from boems_core.ui.text import shown_errors


def lazy_tabs(key: str, sections: Mapping[str, Callable[[], None]]) -> None:
    for tab, draw in zip(st.tabs(list(sections), key=key, on_change="rerun"), sections.values(), strict=True):
        if tab.open:
            with tab, shown_errors():
                draw()
