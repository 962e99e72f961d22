"""The sidebar's step for what the user knows and the data can't say: the calendar, odd stretches, limits."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import streamlit as st

from boems_core.base.errors import InputError
from boems_core.base.wording import counted
from boems_core.data.holidays import NO_HOLIDAYS
from boems_core.reading.events import read_events
from boems_core.reading.options import ReadOptions
from boems_core.search.settings import SearchSettings
from boems_core.ui.state import Choice, File, Flag, OneOf, session_cached
from boems_core.ui.text import in_page_words

_OF_A_SERIES = ("holidays", "events", "exclude")
_FOLDED = ("events", "exclude", "bounds", "counts", "outliers")


def pick_knowledge(
    choices: Mapping[str, Choice[Any]], is_series: bool, options: ReadOptions | None, usual: SearchSettings
) -> dict[str, Any]:
    """Events that can't be read are given as their error."""
    picked: dict[str, Any] = {name: getattr(SearchSettings(), name) for name in _OF_A_SERIES}
    with st.container():
        if is_series:
            picked["holidays"] = _pick_holidays(choices["holidays"])
    title = "Events, ranges and limits" if is_series else "Limits and outliers"
    with st.expander(title, expanded=any(choices[name].is_chosen or getattr(usual, name) for name in _FOLDED)):
        if is_series:
            picked["events"] = _pick_events(choices["events"], options, usual)
            picked["exclude"] = choices["exclude"].draw(placeholder="2020-03..2021-03")
        ends = ("" if end is None else f"{end:.15g}" for end in usual.bounds or ())
        picked["bounds"] = replace(choices["bounds"], default=",".join(ends)).draw(placeholder="0,100").strip() or None
        for name in ("counts", "outliers"):
            picked[name] = choices[name].draw(placeholder="Automatic")
    return picked


def _pick_holidays(choice: Choice[Any]) -> str | None:
    regions, tip = _regions(), "Learn the effect of each public holiday. Type a country's name; regions follow it."
    default = choice.default if choice.default in regions else None
    select = OneOf(
        choice.name, default, choice.label, tip, options=list(regions), titles=regions.__getitem__, optional=True
    )
    region: str | None = select.draw(placeholder="Automatic")
    return region


@lru_cache(maxsize=1)
def _regions() -> dict[str, str]:
    """Titles by code. The countries come first."""
    from holidays import list_supported_countries
    from holidays.registry import COUNTRIES

    names = {entry[1]: name.replace("_", " ").title() for name, entry in COUNTRIES.items()}
    regions = list_supported_countries(include_aliases=False)
    countries = {NO_HOLIDAYS: "None"} | {code: f"{name} ({code})" for code, name in names.items()}
    return countries | {
        f"{code}-{region}": f"{name} ({code}-{region})" for code, name in names.items() for region in regions[code]
    }


def _pick_events(choice: Choice[Any], options: ReadOptions | None, usual: SearchSettings) -> Any:
    """A run holds its events but not their file, so without a file the run's own are on offer."""
    file = File(choice.name, choice.label, choice.help or "", purpose="events")
    if upload := file.draw():
        try:
            events = session_cached(("events", upload, options), lambda: read_events(upload, options))
        except InputError as error:
            st.error(in_page_words(error))
            return error
        st.caption(f"{counted(len(events), 'event')} under {counted(len({event.name for event in events}), 'name')}.")
        return events
    if not usual.events:
        return None
    label, tip = f"Keep the run's {counted(len(usual.events), 'event')}", "Use them for the next search too."
    return usual.events if Flag("same-events", not file.is_cleared, label, tip).draw() else None
