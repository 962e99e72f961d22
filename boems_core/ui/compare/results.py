"""The tabs under a race that has stopped or ended."""

from functools import lru_cache

import pandas as pd
import streamlit as st

from boems_core.base.numerals import numeral
from boems_core.plots import race
from boems_core.plots.fit import fit_figure
from boems_core.plots.report import comparison_html
from boems_core.plots.tree import model_tree_figure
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
from boems_core.ui.downloads import download, download_run, download_table
from boems_core.ui.live_chart import live_chart
from boems_core.ui.state import OneOf
from boems_core.ui.tables import show_table
from boems_core.ui.text import literal

standings_of = lru_cache(maxsize=4)(Standings)


@lru_cache(maxsize=4)
def _by_search(log: RunLog) -> pd.DataFrame:
    return standings_of(log).by_search(held_out=True)


def show_results(view: RunView) -> None:
    standings, name = standings_of(view.log), view.log.name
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


def show_winners(view: RunView) -> None:
    standings = standings_of(view.log)
    names, places = standings.dataset_names, sorted({lane.dataset for lane in standings.judged})
    choice = OneOf(
        "winners", places[0], "Dataset", "Whose winners.", options=places, titles=names.__getitem__, scope=view.id
    )
    dataset = choice.draw(width=280)
    st.caption("Each entrant's highest-scoring model, from its median seed: of two in the middle, the lower.")
    columns = st.columns(2)
    for entrant, label in enumerate(standings.labels):
        if (result := standings.winner(dataset, entrant)) is None:
            continue
        top, chosen = top_evaluation(result), result.best_evaluation
        model = result.model(top.index)
        with columns[entrant % 2].container(border=True):
            st.markdown(f"**{literal(label)}**: score {numeral(top.score)}{model.observations.transform.tag}")
            live_chart(model_tree_figure(model, (450, 190)), key=f"winner_{entrant}", height=190)
            live_chart(
                fit_figure(model, result.setup), key=f"winner_fit_{entrant}", height=240, view=f"{view.id}/{dataset}"
            )
            if chosen is not top:
                own = f"{chosen.label}, which scores {numeral(chosen.score)}"
                st.caption(literal(f"It prefers short kernels, and itself chooses {own}."))


def show_habits(standings: Standings) -> None:
    st.markdown("**The size of the kernels tried**")
    live_chart(race.sizes_figure(standings), key="habit_sizes", height=240)
    left, right = st.columns(2)
    with left:
        st.markdown("**The base kernels used**")
        live_chart(race.usage_figure(standings), key="habit_usage", height=260)
    with right:
        st.markdown("**Where the time went**")
        live_chart(race.time_figure(standings.by_search()), key="habit_time", height=260)
