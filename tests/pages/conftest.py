import secrets

import pytest
import streamlit as st


@pytest.fixture
def new_browser(monkeypatch):
    """Sessions that are opened after a call share a cookie, as the tabs and reloads of one browser do."""

    def switch():
        secret = secrets.token_hex()
        monkeypatch.setattr("boems_core.ui.state.memory.browser_secret", lambda: secret)

    switch()
    return switch


@pytest.fixture
def downloads(monkeypatch):
    """By label, the name of each download that has been offered, and the function that makes it."""
    offered, draw = {}, st.download_button

    def note(label, content, name, **rest):
        offered[label] = name, content
        return draw(label, content, name, **rest)

    monkeypatch.setattr(st, "download_button", note)
    return offered
