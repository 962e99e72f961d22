"""Widgets whose value outlives them."""

from collections.abc import Callable
from typing import Any

import streamlit as st


def bound(widget: Callable[..., Any], key: str, value: Any, store: Callable[[Any], None], **rest: Any) -> None:
    """Draw a widget that shows `value` and hands each change to `store`."""
    st.session_state[key] = value
    widget(key=key, on_change=lambda: store(st.session_state[key]), **rest)


def kept(page: str, name: str, tip: str) -> dict[str, Any]:
    """Arguments for a widget whose value outlasts a change of page."""
    return {"key": f"{page}_{name}", "persist_state": "session", "help": tip}
