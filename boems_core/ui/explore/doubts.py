"""What puts a result in doubt, and the searches that would mend it."""

from dataclasses import replace
from typing import Any

import streamlit as st

from boems_core.explain.warnings import warnings_of
from boems_core.plots.dragging import range_text
from boems_core.runs.storage.searches import search_log
from boems_core.ui.current_run import start
from boems_core.ui.explore.focus import Focus
from boems_core.ui.explore.settings import choice_for
from boems_core.ui.state import forget_choices, session_cached
from boems_core.ui.text import guarded, in_page_words
from boems_core.ui.visitor import visitor_id

_AGAIN = "A new search with this one's other settings. This one stays on the Runs page."


def doubts(focus: Focus) -> list[str]:
    """Besides those about the data, which stand above every run."""
    result = focus.result
    found = session_cached(("doubts", focus.view.log, focus.index), lambda: warnings_of(result, focus.model))
    return [warning for warning in found if warning not in result.dataset.warnings]


def show_doubts(focus: Focus) -> None:
    if found := doubts(focus):
        st.warning("\n".join(f"{'- ' * (len(found) > 1)}{in_page_words(warning)}" for warning in found))
    if country := focus.whole.setup.screening.country:
        offer_search(f"Search again with the holidays of {country}", focus, holidays=country)


def offer_search(label: str, focus: Focus, **changes: Any) -> None:
    def begin() -> None:
        start(search_log(focus.whole.dataset, replace(focus.log.fresh_settings, **changes), visitor_id()))
        forget_choices(*changes)  # the sidebar then shows the run's own

    st.button(label, help=_AGAIN, on_click=guarded(begin))


def leave_out(focus: Focus, ends: list[Any]) -> None:
    """Adds a range that was dragged on the time axis to the sidebar's."""
    choice = choice_for("exclude", focus.whole.settings)
    if text := range_text(focus.whole.dataset, *ends):
        choice.set((*choice.value, text))
