"""The Optimize page: step through an optimization, compare methods over seeds, or plan experiments."""

import pandas as pd
import streamlit as st

from boems_core.lab.bayesopt.contest import Heat, entrant_title, run_heat, standings, verdict
from boems_core.lab.bayesopt.peers import installed_peers
from boems_core.lab.teaching.stepping import MOST_TRIALS
from boems_core.lab.tune.tuning import AUTOMATIC_METHODS
from boems_core.plots.optimization import contest_figure
from boems_core.runs.execution.jobs import Job
from boems_core.ui.job_controls import Background
from boems_core.ui.live_chart import live_chart
from boems_core.ui.optimize.settings import pick_function, pick_method, scope_of
from boems_core.ui.optimize.sheet import show_next_experiments
from boems_core.ui.optimize.steps import Course, show_steps
from boems_core.ui.state import Number, Several
from boems_core.ui.widgets import action_button, download_table, lazy_tabs, show_table

_SEEDS = Number("seeds", 10, "Seeds", "Runs of each method.", low=1, high=50)


def show_optimize() -> None:
    """Draws the page: its sidebar and its open tab."""
    sections = {
        "Step by step": lambda: show_steps(_pick_course()),
        "Compare methods": lambda: _show_contest(_pick_course()),
        "Your next experiments": show_next_experiments,
    }
    lazy_tabs("optimize_tab", sections)


def _pick_course() -> Course:
    with st.sidebar:
        return Course(pick_function(), pick_method())


def _show_contest(course: Course) -> None:
    preset, optimum = course.preset, course.opening.optimum
    objective, offered = preset.objective(), [*AUTOMATIC_METHODS, *installed_peers()]
    tip = "scikit-optimize, GPyOpt (with matplotlib) and Optuna are offered where they are installed."
    methods = Several(
        "methods", AUTOMATIC_METHODS, "Methods", tip, options=offered, titles=entrant_title, style="pills"
    )
    entrants = methods.draw()

    def begin() -> None:
        heats = [Heat(objective, entrant, trials, seed) for seed in range(seeds) for entrant in entrants]
        contest.start(lambda workers: workers.map(run_heat, heats), "Comparing optimizers", len(heats))

    def draw(job: Job) -> None:
        results, direction = list(job.records), preset.direction
        if len(results) < len(contest.made_with["Methods"]):
            st.markdown("Not every method has finished a run yet.")
            return
        st.markdown(verdict(results, direction))
        live_chart(contest_figure(results, optimum, direction), key="contest", height=340, view=job.id)
        st.caption("The median over seeds, and their middle half. Each method runs at its defaults, not the sidebar's.")
        table = pd.DataFrame(standings(results, direction))
        show_table(table)
        download_table("Results", lambda: table, "optimizers")

    with st.container(horizontal=True, vertical_alignment="bottom"):
        usual, tip = 12 if len(objective.space) == 1 else 25, "For each run, the first samples included."
        trials, seeds = (
            Number("trials", usual, "Trials", tip, low=3, high=MOST_TRIALS).draw(width=130),
            _SEEDS.draw(width=130),
        )
        titles = tuple(sorted(map(entrant_title, entrants)))
        settings = {"Noise": preset.noise, "Methods": titles, "Trials": trials, "Seeds": seeds}
        contest = Background("contest", settings, scope_of(preset))
        action_button("Compare", begin, type="primary", disabled=not entrants, help="Runs in the background.")
    contest.follow("run", draw, "Press **Compare** again.")
