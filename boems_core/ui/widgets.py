"""Widgets that always hand over what the user last entered."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from boems_core.ui.text import guarded


def bound(widget: Callable[..., Any], key: str, value: Any, store: Callable[[Any], None], **rest: Any) -> None:
    """For a view of part of a choice, such as one value of a kernel. `store` gets each change, and sets the choice."""
    st.session_state[key] = value
    widget(key=key, on_change=lambda: store(st.session_state[key]), **rest)


def action_button(label: str, action: Callable[[], object], disabled: bool = False, **rest: Any) -> None:
    """For an action that reads other widgets. An `on_click` would miss a value typed just before the click."""
    if st.button(label, disabled=disabled, **rest) and not disabled:
        guarded(action)()
        st.rerun()
