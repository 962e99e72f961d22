"""The Optimize page: step through an optimization, race it by hand, or compare methods over seeds."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from boems_core.bayesopt.contest import Heat, entrant_title, run_heat, standings
from boems_core.bayesopt.objectives import Preset
from boems_core.bayesopt.peers import installed_peers
from boems_core.execution.jobs import Job, start_job
from boems_core.plots import optimization
from boems_core.plots.theme import ACCENT, MODEL
from boems_core.teaching.stepping import MOST_TRIALS, Walk
from boems_core.tune.tuning import AUTOMATIC_METHODS, MANUAL
from boems_core.ui.downloads import download_table
from boems_core.ui.job_controls import follow_job
from boems_core.ui.live_chart import Click, live_chart
from boems_core.ui.optimize.settings import pick_function, pick_method
from boems_core.ui.sections import lazy_tabs
from boems_core.ui.visitor import visitor_id
from boems_core.ui.widgets import action_button

_TRIALS_PER_PLAY = 12


@dataclass
class _Session:
    settings: tuple[Preset, dict[str, Any]]
    walk: Walk
    rival: Walk | None
    """The Gaussian process, when the user chooses the points."""
    plays_left: int = 0

    def step(self, click: Click | None = None) -> None:
        if len(self.walk.points) < MOST_TRIALS:
            self.walk = self.walk.after(self.walk.point_at(click.x, click.y) if click else None)
            self.rival = self.rival and self.rival.after()


def show_optimize() -> None:
    with st.sidebar:
        settings = preset, options = pick_function(), pick_method()
    session = st.session_state.get("optimize_session")
    if session is None or session.settings != settings:
        objective = preset.objective()
        rival = Walk.begun(objective, options | {"method": "gp"}) if options["method"] == MANUAL else None
        session = st.session_state["optimize_session"] = _Session(settings, Walk.begun(objective, options), rival)
    lazy_tabs(
        "optimize_tab",
        {"Step by step": lambda: _show_steps(session), "Compare methods": lambda: _show_contest(session)},
    )


def _show_steps(session: _Session) -> None:
    is_playing = session.plays_left > 0
    with st.container(horizontal=True, vertical_alignment="center"):
        if session.rival:
            st.markdown("Click the left plot to take your next sample. The optimizer takes one too.")
        else:
            st.button(
                "Step",
                type="primary",
                icon=":material/skip_next:",
                on_click=session.step,
                help="Sample the next point.",
            )
            label, icon, plays = ("Pause", "pause", 0) if is_playing else ("Play", "play_arrow", _TRIALS_PER_PLAY)
            tip = f"Take {_TRIALS_PER_PLAY} steps."
            st.button(label, icon=f":material/{icon}:", on_click=setattr, args=(session, "plays_left", plays), help=tip)
        st.button("Reset", on_click=st.session_state.pop, args=("optimize_session",), help="Back to the first samples.")
        tip = "The optimizer never sees it. In two inputs it takes the place of the surrogate."
        truth = st.toggle("Show the true function", not session.rival, key=f"truth_{bool(session.rival)}", help=tip)

    @st.fragment(run_every=0.9 if is_playing else None)
    def pictures() -> None:
        if session.plays_left:
            session.plays_left -= 1
            session.step()
        elif is_playing:
            st.rerun()
        _draw(session, truth)

    pictures()


def _draw(session: _Session, truth: bool) -> None:
    walk, rival, view = session.walk, session.rival, repr(session.settings)
    left, right = st.columns(2)
    with left:
        st.markdown(f"**{'Your' if rival else 'The function and its'} {len(walk.points)} samples**")
        figure = optimization.function_figure(walk, truth)
        live_chart(
            figure, key="function", height=330, view=view, clicks="anywhere" if rival else None, on_click=session.step
        )
    with right:
        if rival:
            st.markdown("**The optimizer's samples**")
            figure = optimization.function_figure(rival, truth, belief=truth, color=MODEL)
        else:
            st.markdown(
                "**What chooses the next point**" if walk.guides else "**The next point**, chosen without a model"
            )
            figure = optimization.guide_figure(walk)
        live_chart(figure, key="guide", height=330, view=view)
    walks = {"you": (walk, ACCENT), "the optimizer": (rival, MODEL)} if rival else {"": (walk, MODEL)}
    left, right = st.columns(2)
    with left:
        live_chart(optimization.best_figure(walks, truth), key="best", height=220, view=view)
    with right:
        live_chart(optimization.moves_figure(walks), key="moves", height=220, view=view)
    if len(walk.points) >= MOST_TRIALS:
        st.caption(f"That is the limit of {MOST_TRIALS} samples. Reset to start again.")
    download_table("Samples", lambda: pd.DataFrame(point | {"value": value} for point, value in walk.trials), "samples")


def _show_contest(session: _Session) -> None:
    objective, key = session.walk.objective, f"contest_{session.settings[0]}"

    def begin() -> None:
        heats = [Heat(objective, entrant, trials, seed) for seed in range(seeds) for entrant in entrants]
        name = "Comparing optimizers"
        job = start_job(lambda workers: workers.map(run_heat, heats), name=name, owner=visitor_id(), total=len(heats))
        st.session_state[key] = job.id

    def draw(job: Job) -> None:
        live_chart(
            optimization.contest_figure(job.records, session.walk.optimum), key="contest", height=360, view=job.id
        )
        st.caption("The median over seeds, and their middle half. Every method runs at its defaults.")
        table = pd.DataFrame(standings(job.records))
        st.dataframe(table, hide_index=True)
        download_table("Results", lambda: table, "optimizers")

    offered = [*AUTOMATIC_METHODS, *installed_peers()]
    tip = "scikit-optimize, GPyOpt and Optuna are offered where they are installed."
    entrants = st.pills(
        "Methods", offered, selection_mode="multi", default=AUTOMATIC_METHODS, format_func=entrant_title, help=tip
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        usual = 12 if len(objective.space) == 1 else 25
        trials = st.number_input(
            "Trials", 3, MOST_TRIALS, usual, width=130, help="For each run, the first samples included."
        )
        seeds = st.number_input("Seeds", 1, 50, 10, width=130, help="Runs of each method.")
        action_button("Compare", begin, type="primary", disabled=not entrants, help="Runs in the background.")
    follow_job(key, "runs", draw)
