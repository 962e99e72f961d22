"""Widgets that always hand over what the user last entered."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from boems_core.ui.text import guarded


def bound(widget: Callable[..., Any], key: str, value: Any, store: Callable[[Any], None], **rest: Any) -> None:
    """Draw a widget that shows `value` and hands each change to `store`."""
    st.session_state[key] = value
    widget(key=key, on_change=lambda: store(st.session_state[key]), **rest)


def action_button(label: str, action: Callable[[], object], disabled: bool = False, **rest: Any) -> None:
    """For an action that reads other widgets. An `on_click` would miss a value typed just before the click."""
    if st.button(label, disabled=disabled, **rest) and not disabled:
        guarded(action)()
        st.rerun()


def kept(page: str, name: str, tip: str) -> dict[str, Any]:
    """Arguments for a widget whose value outlasts a change of page."""
    return {"key": f"{page}_{name}", "persist_state": "session", "help": tip}
