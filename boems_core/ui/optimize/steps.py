"""An optimization a step at a time. Only the count of steps, or the user's clicks, is kept: the rest follows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd
import streamlit as st

from boems_core.base.wording import counted
from boems_core.lab.bayesopt.objectives import Preset
from boems_core.lab.teaching.stepping import MOST_TRIALS, Walk, who_leads
from boems_core.lab.tune.tuning import MANUAL
from boems_core.plots import optimization
from boems_core.plots.theme import ACCENT, MODEL
from boems_core.ui.live_chart import Click, chart_grid, live_chart
from boems_core.ui.optimize.settings import scope_of
from boems_core.ui.state import Flag, Number, Text, session_cached
from boems_core.ui.state.memory import write_address
from boems_core.ui.text import shown_errors
from boems_core.ui.widgets import download_table

_TRIALS_PER_PLAY = 12
_PLAYS_LEFT = "optimize_plays_left"


@dataclass(frozen=True)
class Course:
    preset: Preset
    options: dict[str, Any]

    @cached_property
    def opening(self) -> Walk:
        return Walk.begun(self.preset.objective(), self.options)

    @property
    def is_manual(self) -> bool:
        return bool(self.options["method"] == MANUAL)

    @property
    def _room(self) -> int:
        return MOST_TRIALS - len(self.preset.starts)

    @property
    def _steps(self) -> Number:
        return Number("steps", 0, low=0, high=self._room, scope=scope_of(self.preset))

    @property
    def _clicks(self) -> Text:
        return Text("samples", "", scope=scope_of(self.preset))

    def walks(self) -> tuple[Walk, Walk | None]:
        """The method's, or the user's and that of the Gaussian process which they race."""
        if not self.is_manual:
            return self._after(self._steps.value), None
        clicked = self.opening.points_in(self._clicks.value)[: self._room]
        rival = replace(self, options=self.options | {"method": "gp"})
        return self.opening.through(clicked), rival._after(len(clicked))

    def _after(self, steps: int) -> Walk:
        kept = session_cached(("walk", repr(self)), lambda: [self.opening])
        count = len(self.preset.starts) + steps
        while len(kept[0].points) < count:
            kept[0] = kept[0].after()
        return kept[0] if len(kept[0].points) == count else replace(kept[0], points=kept[0].points[:count])

    def step(self) -> None:
        self._steps.set(min(self._steps.value + 1, self._room))

    def sample(self, click: Click) -> None:
        clicked = [*self.opening.points_in(self._clicks.value), self.opening.point_at(click.x, click.y)]
        self._clicks.set(self.opening.spelled(clicked[: self._room]))

    def reset(self) -> None:
        (self._clicks if self.is_manual else self._steps).forget()
        _play(0)


def _play(steps: int) -> None:
    st.session_state[_PLAYS_LEFT] = steps


def show_steps(course: Course) -> None:
    """The tab that steps through this `course`."""
    is_playing = st.session_state.get(_PLAYS_LEFT, 0) > 0 and not course.is_manual
    with st.container(horizontal=True, vertical_alignment="center"):
        if course.is_manual:
            st.markdown("Click the first plot to take your next sample. The optimizer takes one too.")
        else:
            icon = ":material/skip_next:"
            st.button("Step", type="primary", icon=icon, on_click=course.step, help="Sample the next point.")
            label, icon, plays = ("Pause", "pause", 0) if is_playing else ("Play", "play_arrow", _TRIALS_PER_PLAY)
            tip = f"Take {_TRIALS_PER_PLAY} steps."
            st.button(label, icon=f":material/{icon}:", on_click=_play, args=(plays,), help=tip)
        st.button("Reset", on_click=course.reset, help="Back to the first samples.")
        tip = "The optimizer never sees it. In two inputs it takes the place of the surrogate."
        scope = "manual" * course.is_manual
        truth = Flag("truth", not course.is_manual, "Show the true function", tip, scope=scope).draw()

    @st.fragment(run_every=0.9 if is_playing else None)
    def pictures() -> None:
        if is_playing and st.session_state[_PLAYS_LEFT]:
            _play(st.session_state[_PLAYS_LEFT] - 1)
            course.step()
        elif is_playing:
            st.rerun()
        with shown_errors():  # a fragment's errors don't reach the page's own handler
            _draw(course, truth)
        write_address()

    pictures()


def _draw(course: Course, truth: bool) -> None:
    with st.spinner("Taking the steps"):
        (walk, rival), view = course.walks(), repr(course)
    st.markdown(f"**{who_leads(walk, rival)}** {walk.outcome(truth, 'Your')}" if rival else walk.outcome(truth))
    left, right = st.columns(2)
    with left:
        samples = counted(len(walk.points), "sample")
        st.markdown(f"**{'Your' if rival else 'The function and its'} {samples}**")
        figure = optimization.function_figure(walk, truth)
        live_chart(
            figure, key="function", height=330, view=view, clicks="anywhere" if rival else None, on_click=course.sample
        )
    with right:
        if rival:
            st.markdown("**The optimizer's samples**")
            figure = optimization.function_figure(rival, truth, belief=truth, color=MODEL)
        else:
            st.markdown(f"**The next point**, {walk.reason}")
            figure = optimization.guide_figure(walk)
        live_chart(figure, key="guide", height=330, view=view)
    walks = {"you": (walk, ACCENT), "the optimizer": (rival, MODEL)} if rival else {"": (walk, MODEL)}
    chart_grid(
        "course", [("", optimization.best_figure(walks, truth)), ("", optimization.moves_figure(walks))], 2, 220, view
    )
    if len(walk.points) >= MOST_TRIALS:
        st.caption(f"That is the limit of {MOST_TRIALS} samples. Reset to start again.")
    rows = [row for name, (one, _) in walks.items() for row in _rows(one, name, truth)]
    download_table("Samples", lambda: pd.DataFrame(rows), "samples")


def _rows(walk: Walk, who: str, truth: bool) -> list[dict[str, Any]]:
    return [
        ({"chosen by": who} if who else {})
        | trial.point
        | {"value": trial.value, "failed": trial.value is None}
        | ({"true value": walk.true_value(trial)} if truth and walk.objective.noise else {})
        for trial in walk.trials
    ]
