"""The Compare page: strategies race on datasets, over seeds."""

from functools import lru_cache
from typing import Any

import pandas as pd
import streamlit as st

from boems_core.base.numerals import numeral
from boems_core.plots import race
from boems_core.plots.fit import fit_figure
from boems_core.plots.report import comparison_html
from boems_core.plots.tree import model_tree_figure
from boems_core.runs.comparing.comparison import comparison_log
from boems_core.runs.comparing.standings import (
    ON_DIFFERENCES,
    ON_MEDIANS,
    Standings,
    medians,
    paired_differences,
    top_evaluation,
)
from boems_core.runs.log import RunLog
from boems_core.runs.runtime import RunView
from boems_core.search.strategies import STRATEGIES
from boems_core.ui.compare.settings import Picked, as_compared, from_run, pick
from boems_core.ui.current_run import current, start
from boems_core.ui.job_controls import Start, follow_run
from boems_core.ui.live_chart import chart_grid, live_chart
from boems_core.ui.runtime import visitor_id
from boems_core.ui.state import OneOf, say_if_outdated
from boems_core.ui.text import literal, show_warnings
from boems_core.ui.widgets import cells, download, download_run, download_table, lazy_tabs, show_table

_AXES = ("evaluations", "seconds")
_UNREADABLE = "A file in the sidebar can't be used yet. Mend it, answer its question, or take it out of use."
_standings_of = lru_cache(maxsize=4)(Standings)


def show_compare() -> None:
    """Draws the page: its sidebar, the race, and once that has ended its tabs."""
    view = current("comparison")
    picked = pick(view)
    button = Start(lambda: _begin(picked), view, "" if picked.is_readable else _UNREADABLE)
    if view is None:
        with st.container(horizontal=True, vertical_alignment="center"):
            button.draw()
            st.markdown("Race the strategies. Each curve is the median over seeds of the highest score so far.")
        st.markdown(literal(f"On: {', '.join(dataset.name for dataset in picked.datasets) or 'no data yet'}."))
        for name in picked.values["strategies"]:
            st.markdown(f"**{literal(name)}**: {literal(STRATEGIES[name].summary)}.")
        return
    with st.container():
        say_if_outdated(*as_compared(view, picked), button.cure)
    follow_run(view, _show_race, button)
    if not view.status.active and (standings := _standings_of(view.log)).judged:
        sections = {
            "Results": lambda: _show_results(view),
            "Winners": lambda: _show_winners(view),
            "How they searched": lambda: _show_habits(standings),
        }
        lazy_tabs("compare_tab", sections)


def _begin(picked: Picked) -> None:
    view = start(comparison_log(picked.datasets, picked.settings, visitor_id()))
    # A file that is taken out of use must not come back by way of the run.
    from_run(view.id).set(tuple(range(len(picked.datasets) - picked.held, len(picked.datasets))))


def _show_race(view: RunView, row: Any) -> None:
    standings, tip = _standings_of(view.log), "What the curves are drawn against."
    against = OneOf("against", _AXES[standings.is_timed], "Against", tip, options=_AXES, style="segmented_control")
    axis = against.draw(row, label_visibility="collapsed")
    show_warnings(() if view.status.active else standings.notes)
    races = [
        (name, race.race_figure(standings, at, axis == "seconds")) for at, name in enumerate(standings.dataset_names)
    ]
    chart_grid("race", races, min(len(races), 2), 290, f"{view.id}/{axis}")
    explained = (
        "Each curve is the median of the highest score so far (higher is better), with the middle half of the seeds."
    )
    st.caption(literal(f"{standings.headline} {explained}"))


@lru_cache(maxsize=4)
def _by_search(log: RunLog) -> pd.DataFrame:
    return _standings_of(log).by_search(held_out=True)


def _show_results(view: RunView) -> None:
    standings, name = _standings_of(view.log), view.log.name
    with st.spinner("Testing on the held-out rows"):
        by_search = _by_search(view.log)
    table, differences = medians(by_search), paired_differences(by_search, standings.is_complete)
    st.caption(ON_MEDIANS)
    show_table(table)
    if len(differences):
        st.caption(ON_DIFFERENCES)
        show_table(differences[["dataset", "first", "second", "verdict", *differences.columns[3:-1]]])
    with st.container(horizontal=True):
        download("Report", lambda: comparison_html(standings), f"{name}.html", "One page that works offline.")
        download_table("Medians", lambda: table, f"{name} medians")
        download_table("Differences", lambda: differences, f"{name} differences")
        download_table("Each search", lambda: by_search, f"{name} searches")
        download_table("Each evaluation", standings.by_evaluation, f"{name} evaluations")
        download_run(view.id, name)


def _show_winners(view: RunView) -> None:
    standings = _standings_of(view.log)
    names, places = standings.dataset_names, sorted({lane.dataset for lane in standings.judged})
    choice = OneOf(
        "winners", places[0], "Dataset", "Whose winners.", options=places, titles=names.__getitem__, scope=view.id
    )
    dataset = choice.draw(width=280)
    st.caption("Each entrant's highest-scoring model, from its median seed: of two in the middle, the lower.")
    for (entrant, label), cell in zip(enumerate(standings.labels), cells(2), strict=False):
        if (result := standings.winner(dataset, entrant)) is None:
            continue
        top, chosen = top_evaluation(result), result.best_evaluation
        model = result.model(top.index)
        with cell.container(border=True):
            st.markdown(f"**{literal(label)}**: score {numeral(top.score)}{model.tag}")
            live_chart(model_tree_figure(model, (450, 190)), key=f"winner_{entrant}", height=190)
            live_chart(
                fit_figure(model, result.setup), key=f"winner_fit_{entrant}", height=240, view=f"{view.id}/{dataset}"
            )
            if chosen is not top:
                own = f"{chosen.label}, which scores {numeral(chosen.score)}"
                st.caption(literal(f"It prefers short kernels, and itself chooses {own}."))


def _show_habits(standings: Standings) -> None:
    habits = {
        "The size of the kernels tried": race.sizes_figure(standings),
        "The base kernels used": race.usage_figure(standings),
        "Where the time went": race.time_figure(standings.by_search()),
    }
    chart_grid("habit", habits.items(), 2, 260)
