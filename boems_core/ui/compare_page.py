"""The Compare page: strategies race on datasets, over seeds."""

from functools import lru_cache, partial
from typing import Any

import pandas as pd
import streamlit as st

from boems_core.compare.comparison import ComparisonSettings, comparison_log, entrant_from
from boems_core.compare.standings import Standings, medians, paired_differences
from boems_core.dataset.dataset import Dataset
from boems_core.execution.manager import RunView
from boems_core.gp.fitting.task import SCORES
from boems_core.limits import MAX_BUDGET
from boems_core.plots import race
from boems_core.plots.fit import fit_figure
from boems_core.plots.tree import tree_figure
from boems_core.reading.samples import SAMPLES, load_sample
from boems_core.search.settings import SearchSettings
from boems_core.search.strategies import STRATEGIES
from boems_core.storage.log import RunLog
from boems_core.ui.current_run import current, start
from boems_core.ui.data_state import data_state
from boems_core.ui.downloads import download_run, download_table
from boems_core.ui.job_controls import follow_run, run_controls
from boems_core.ui.live_chart import live_chart
from boems_core.ui.sections import lazy_tabs
from boems_core.ui.text import literal
from boems_core.ui.visitor import visitor_id
from boems_core.ui.widgets import action_button, kept

_OWN_DATA = "The data last loaded on another page"
_DEFAULTS: dict[str, Any] = {
    "datasets": ["airline", "nile"],
    "strategies": ["auto", "boems", "cks", "random"],
    "variants": "",
    "seeds": 3,
    "budget": 25,
    "score": "laplace",
    "holdout": 10,
}
_PAPER = _DEFAULTS | {
    "datasets": ["airline", "mauna", "housing", "concrete"],
    "strategies": ["boems", "boms", "gpb", "cks"],
    "budget": 50,
    "score": "loglik",
    "holdout": 0,
}
_kept = partial(kept, "compare")
_sample = lru_cache(load_sample)


def show_compare() -> None:
    chosen, view = _pick(), current("comparison")
    if view is None:
        with st.container(horizontal=True, vertical_alignment="center"):
            _start_button(chosen)
            st.markdown("Race the strategies. Each curve is the median over seeds of the best score so far.")
        for name in chosen["strategies"]:
            st.markdown(f"**{name}**: {STRATEGIES[name].summary}.")
        return
    follow_run(view, lambda latest: _show_race(latest, chosen))
    if not view.status.active and (standings := _standings(view.log)).results:
        sections = {
            "Results": lambda: _show_results(view),
            "Winners": lambda: _show_winners(standings),
            "How they searched": lambda: _show_habits(standings),
        }
        lazy_tabs("compare_tab", sections)


def _set(values: dict[str, Any]) -> None:
    st.session_state.update({f"compare_{name}": value for name, value in values.items()})


def _pick() -> dict[str, Any]:
    _set({name: st.session_state.get(f"compare_{name}", value) for name, value in _DEFAULTS.items()})

    with st.sidebar:
        st.subheader("1. Data")
        offered = [*SAMPLES, *([_OWN_DATA] if data_state().last_read else [])]
        st.multiselect("Datasets", offered, **_kept("datasets", "Load a file on Explore to have it here."))
        st.subheader("2. Strategies")
        st.pills("Entrants", list(STRATEGIES), selection_mode="multi", **_kept("strategies", "Who races."))
        tip = "One a line: a strategy, then its own settings after colons, such as kernels, priors or mutation."
        st.text_area("With other settings", placeholder="boems:inner-budget=200", height=68, **_kept("variants", tip))
        st.subheader("3. Budget")
        left, right = st.columns(2)
        left.number_input("Evaluations", 1, MAX_BUDGET, step=5, **_kept("budget", "For each search."))
        right.number_input("Seeds", 1, 50, **_kept("seeds", "Searches of each entrant on each dataset."))
        st.selectbox("Score", list(SCORES), **_kept("score", "What all entrants maximize. Higher is better."))
        st.slider("Hold out", 0, 50, step=5, format="%d%%", **_kept("holdout", "Rows kept to measure errors."))
        tip = "Its four methods, base kernels, score and budget, on those of its datasets that ship here."
        st.button("Set up the paper's experiment", on_click=_set, args=(_PAPER,), help=tip, width="stretch")
    return {name: st.session_state[f"compare_{name}"] for name in _DEFAULTS}


def _start_button(chosen: dict[str, Any]) -> None:
    def dataset(name: str) -> Dataset:
        own = data_state().last_read
        return own.dataset if own and name == _OWN_DATA else _sample(name)

    def begin() -> None:
        shared = SearchSettings(score=chosen["score"], holdout=chosen["holdout"] / 100)
        texts = [*chosen["strategies"], *filter(str.strip, chosen["variants"].splitlines())]
        entrants = tuple(entrant_from(text, shared) for text in texts)
        settings = ComparisonSettings(entrants, chosen["seeds"], chosen["budget"])
        start(comparison_log([dataset(name) for name in chosen["datasets"]], settings, visitor_id()))

    action_button("Start", begin, type="primary", icon=":material/play_arrow:")


@lru_cache(maxsize=4)
def _standings(log: RunLog) -> Standings:
    return Standings(log)


@lru_cache(maxsize=4)
def _by_search(log: RunLog) -> pd.DataFrame:
    return _standings(log).by_search(held_out=True)


def _show_race(view: RunView, chosen: dict[str, Any]) -> None:
    standings = _standings(view.log)
    with st.container(horizontal=True, vertical_alignment="center"):
        if not view.status.active:
            _start_button(chosen)
        run_controls(view)
        axes = ["evaluations", "seconds"]
        axis = st.segmented_control(
            "Against", axes, default=axes[0], required=True, key="race_axis", label_visibility="collapsed"
        )
    columns = st.columns(min(len(view.log.datasets), 2))
    for place, name in enumerate(standings.dataset_names):
        with columns[place % len(columns)]:
            st.markdown(f"**{literal(name)}**")
            figure = race.race_figure(standings, place, axis == "seconds")
            live_chart(figure, key=f"race_{place}", height=290, view=f"{view.id}/{axis}")
    st.caption(
        "The median of the best model's score (higher is better), and the middle half of the seeds. "
        "Under auto it can dip, when a shorter kernel takes the lead."
    )


def _show_results(view: RunView) -> None:
    standings = _standings(view.log)
    with st.spinner("Testing on the held-out rows"):
        by_search = _by_search(view.log)
    table, differences = medians(by_search), paired_differences(by_search)
    st.caption(
        "Medians over seeds. The area is the mean of the curve. The level is the median of all final scores "
        "on the dataset, and an empty cell means that it was not reached."
    )
    _show_table(table)
    if len(differences):
        st.caption("Differences in the final score, paired by seed, with 95% confidence intervals.")
        _show_table(differences)
    with st.container(horizontal=True):
        download_table("Medians", lambda: table, "medians")
        download_table("Differences", lambda: differences, "differences")
        download_table("Each search", lambda: by_search, "searches")
        download_table("Each evaluation", standings.by_evaluation, "evaluations")
        download_run(view.id, "comparison")


def _show_table(table: pd.DataFrame) -> None:
    formats = {name: st.column_config.NumberColumn(format="%.4g") for name in table.select_dtypes("number")}
    finite = table.replace([float("inf"), -float("inf")], float("nan"))
    st.dataframe(finite, hide_index=True, column_config=formats, placeholder="")


def _show_winners(standings: Standings) -> None:
    names = standings.dataset_names
    dataset = st.selectbox(
        "Dataset", range(len(names)), format_func=names.__getitem__, width=280, help="Whose winners."
    )
    st.caption("Each entrant's best model, from its median seed.")
    columns = st.columns(2)
    for entrant, label in enumerate(standings.labels):
        if (result := standings.winner(dataset, entrant)) is None:
            continue
        model = result.best
        with columns[entrant % 2].container(border=True):
            st.markdown(f"**{literal(label)}**: score {model.score:.3f}" + " (of logs)" * (model.transform == "log"))
            live_chart(
                tree_figure(model.tree, model.dataset.inputs, panel=(450, 190)), key=f"winner_{entrant}", height=190
            )
            live_chart(fit_figure(result), key=f"winner_fit_{entrant}", height=240, view=names[dataset])


def _show_habits(standings: Standings) -> None:
    st.markdown("**The size of the kernels tried**")
    live_chart(race.sizes_figure(standings), key="habit_sizes", height=240)
    left, right = st.columns(2)
    with left:
        st.markdown("**The base kernels used**")
        live_chart(race.usage_figure(standings), key="habit_usage", height=260)
    with right:
        st.markdown("**Where the time went**")
        live_chart(race.time_figure(standings.by_search()), key="habit_time", height=260)
