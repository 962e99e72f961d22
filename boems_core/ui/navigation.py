"""The bar of pages, and what every page has around it."""

from contextvars import ContextVar
from pathlib import Path

import streamlit as st

from boems_core.base.files import APP_FOLDER
from boems_core.ui.state.memory import begin_page, write_address
from boems_core.ui.text import show_refusal, shown_errors

# The name is the page's file and its URL. The first page is the home page.
# They have no icons, because Streamlit would fetch a page's icon from the network for the browser's tab.
PAGES = ("explore", "compare", "learn", "optimize", "tune", "runs")

_HERE = Path(__file__).parent
_navigating = ContextVar("navigating", default=False)


def page_file(name: str) -> Path:
    """The script of one of `PAGES`."""
    return APP_FOLDER / "pages" / f"{name}.py"


def show_app() -> None:
    """Draw the navigation and run the page that the URL names."""
    pages = [st.Page(page_file(name), title=name.capitalize()) for name in PAGES]

    def go_home() -> None:
        st.switch_page(pages[0], query_params=st.query_params.to_dict())

    # Streamlit's default page has no URL but "/", so the first page can't be it and have links to it work.
    home = st.Page(go_home, title="Home", default=True, visibility="hidden")
    page = st.navigation([home, *pages], position="top")
    st.set_page_config(page_title=f"{page.title} · BOEMS", page_icon=_HERE / "icon.svg", layout="wide")
    st.logo(_HERE / "logo.svg")
    st.html(_HERE / "style.css")
    st.html(_HERE / "history.html", unsafe_allow_javascript=True)
    if page is not home:
        begin_page(page.url_path)
    show_refusal()
    token = _navigating.set(True)
    try:
        with shown_errors():
            page.run()
        write_address()
    finally:
        _navigating.reset(token)


def enter_page() -> None:
    """Every page's first call. A deep link to a server that has just started runs the page without app.py."""
    if not _navigating.get():
        show_app()
        st.stop()
