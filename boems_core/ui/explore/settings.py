"""The sidebar's steps that decide a search. A declared setting that has no place here is an expert setting."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import streamlit as st

from boems_core.base.declared import declarations
from boems_core.base.errors import InputError
from boems_core.base.wording import counted
from boems_core.data.dataset import Dataset
from boems_core.data.holidays import NO_HOLIDAYS
from boems_core.kernels.definitions import BASE_KERNELS
from boems_core.reading.events import read_events
from boems_core.reading.options import ReadOptions
from boems_core.search.briefing import default_kernels
from boems_core.search.settings import DEFAULT_BUDGET, SearchSettings
from boems_core.search.strategies import STRATEGIES
from boems_core.ui.state import Choice, File, Flag, Number, OneOf, Several, declared, labelled, session_cached
from boems_core.ui.text import in_page_words

_KERNELS_TIP = (
    "SE, RQ: smooth. MAT: rough. PER: cycles. LIN: trends. DAMP: trends that fade. C: a level. WN: changing noise. "
    "CP: changepoints."
)
_PLACEHOLDERS = {"start": "LIN*PER + SE", "period": "1y, 7d or 12"}
_FOR_CATEGORIES = [name for name, one in BASE_KERNELS.items() if one.is_category]  # which a category always gets
_FIRST = ("start", "period")
_OF_A_SERIES = ("holidays", "events", "exclude")
_FOLDED = ("events", "exclude", "bounds", "likelihood", "counts", "outliers")


def pick_settings(dataset: Dataset | None, options: ReadOptions | None, usual: SearchSettings) -> dict[str, Any]:
    """Arguments for `checked`, which has yet to check them. What is not chosen is as in `usual`."""
    choices = {name: choice_for(name, usual) for name, one in declarations(SearchSettings).items() if one.label}
    with st.sidebar:
        st.subheader("2. What you know")
        picked = _pick_knowledge(choices, dataset, options, usual)
        st.subheader("3. Base kernels")
        picked["kernels"] = _pick_kernels(choices["kernels"], dataset, choices["strategy"].value, usual)
        st.subheader("4. Strategy and budget")
        picked["strategy"] = strategy = choices["strategy"].draw()
        st.caption(STRATEGIES[strategy].summary)
        left, right = st.columns(2)
        is_timed = choices["seconds"].value is not None
        picked["budget"] = choices["budget"].draw(
            left, step=10, placeholder="No limit" if is_timed else f"Up to {DEFAULT_BUDGET}"
        )
        picked["seconds"] = choices["seconds"].draw(right, step=5.0, placeholder="No limit")
        picked["holdout"] = _pick_holdout(choices["holdout"], usual)
        others = sorted((name for name in choices if name not in picked), key=lambda name: name not in _FIRST)
        with st.expander("Expert settings", expanded=any(choices[name].is_chosen for name in others)):
            for name in others:
                picked[name] = _draw(choices[name])
    return picked


def checked(picked: dict[str, Any]) -> SearchSettings:
    """The settings that `pick_settings` gave. Raises InputError if any is wrong."""
    for error in (value for value in picked.values() if isinstance(value, InputError)):
        raise error
    return SearchSettings(**picked)


def as_compared(run: SearchSettings, picked: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A run's settings and the sidebar's, by their labels and in one form."""
    labels = {name: one.label for name, one in declarations(SearchSettings).items() if one.label}
    try:
        now = labelled(checked(picked))
    except InputError:  # Start will say why
        now = {labels[name]: value for name, value in picked.items() if name not in ("events", "bounds")}
    return labelled(run), now


def choice_for(name: str, usual: SearchSettings) -> Choice[Any]:
    """The control of the setting with this `name`, which starts at its value in `usual`."""
    choice, default = declared(name, declarations(SearchSettings)[name]), getattr(usual, name)
    try:
        choice.parse(choice.spell(default))
    except ValueError:  # no control could give it, as with a strategy that was written in Python
        return choice
    return choice if default is None else replace(choice, default=default)


def _draw(choice: Choice[Any]) -> Any:
    if isinstance(choice, Flag):
        return choice.draw()
    value = choice.draw(placeholder=_PLACEHOLDERS.get(choice.name, "Automatic"))
    return value.strip() or None if isinstance(value, str) else value


def _pick_kernels(choice: Any, dataset: Dataset | None, strategy: str, usual: SearchSettings) -> Any:
    """None while the choice is the strategy's own, which treats a series' further inputs differently."""
    own = default_kernels(dataset, strategy) if dataset else STRATEGIES[strategy].defaults.series_kernels
    offered = [name for name in choice.options if name not in _FOR_CATEGORIES]
    pills = Several("kernels", usual.kernels or tuple(own), choice.label, _KERNELS_TIP, options=offered, style="pills")
    chosen = pills.draw()
    return None if set(chosen) == set(own) else chosen


def _pick_holdout(choice: Choice[Any], usual: SearchSettings) -> float:
    shown = round(100 * usual.holdout)
    slider = Number("holdout", shown, choice.label, choice.help, low=0, high=max(shown, 50), style="slider")
    percent: int = slider.draw(step=5, format="%d%%")
    return usual.holdout if percent == shown else percent / 100


def _pick_knowledge(
    choices: Mapping[str, Choice[Any]], dataset: Dataset | None, options: ReadOptions | None, usual: SearchSettings
) -> dict[str, Any]:
    """Events that can't be read are given as their error."""
    picked: dict[str, Any] = {name: getattr(SearchSettings(), name) for name in _OF_A_SERIES}
    is_series = dataset is None or dataset.is_series
    is_dated = dataset is None or (is_series and dataset.inputs[dataset.time_input or 0].kind == "time")
    with st.container():
        if is_dated:
            picked["holidays"] = _pick_holidays(choices["holidays"])
    title = (
        "Events, ranges, limits and noise"
        if is_dated
        else "Ranges, limits and noise"
        if is_series
        else "Limits and noise"
    )
    with st.expander(title, expanded=any(choices[name].is_chosen or getattr(usual, name) for name in _FOLDED)):
        if is_dated:
            picked["events"] = _pick_events(choices["events"], options, usual)
        if is_series:
            picked["exclude"] = choices["exclude"].draw(placeholder="2020-03..2021-03")
        ends = ("" if end is None else f"{end:.15g}" for end in usual.bounds or ())
        picked["bounds"] = replace(choices["bounds"], default=",".join(ends)).draw(placeholder="0,100").strip() or None
        for name in ("likelihood", "counts", "outliers"):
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
