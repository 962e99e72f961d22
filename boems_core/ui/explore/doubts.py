"""What puts a result in doubt, and the searches that would mend it."""

from dataclasses import replace
from typing import Any

import streamlit as st

from boems_core.explain.warnings import warnings_of
from boems_core.plots.dragging import range_text
from boems_core.runs.groups.starting import with_one_anew
from boems_core.ui.current_run import start, start_search
from boems_core.ui.explore.focus import Focus, opened_group
from boems_core.ui.explore.settings import choice_for
from boems_core.ui.state import forget_choices, session_cached
from boems_core.ui.text import guarded, show_listed
from boems_core.ui.visitor import visitor_id

_AGAIN = "A new search with this one's other settings. This one stays on the Runs page."


def doubts(focus: Focus) -> list[str]:
    """Besides those about the data, which stand above every run."""
    result = focus.result
    found = session_cached(("doubts", focus.view.log, focus.index), lambda: warnings_of(result, focus.model))
    return [warning for warning in found if warning not in result.dataset.warnings]


def show_doubts(focus: Focus) -> None:
    show_listed(doubts(focus), st.warning)
    if (country := focus.whole.setup.screening.country) and not focus.whole.settings.holidays:
        offer_search(f"Search again with the holidays of {country}", focus, holidays=country)


def offer_search(label: str, focus: Focus, **changes: Any) -> None:
    """Among groups, a setting changes for all of them, and rows that are left out for the open one alone."""
    groups, is_of_all = focus.groups, "left_out" not in changes

    def begin() -> None:
        settings = replace(groups.settings.search if groups and is_of_all else focus.log.fresh_settings, **changes)
        if groups and not is_of_all:
            view = start(with_one_anew(groups, focus.place, settings, visitor_id()))
        else:
            view = start_search(groups or focus.whole.dataset, settings)
        if groups:
            opened_group(view).set(focus.place + 1)
        forget_choices(*changes)  # the sidebar then shows the run's own

    st.button(label + ", for all groups" * bool(groups and is_of_all), help=_AGAIN, on_click=guarded(begin))


def leave_out(focus: Focus, ends: list[Any]) -> None:
    """Adds a range that was dragged on the time axis to the sidebar's."""
    choice = choice_for("exclude", focus.whole.settings)
    if text := range_text(focus.whole.dataset, *ends):
        choice.set((*choice.value, text))
