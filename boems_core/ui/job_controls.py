"""Progress, Stop and Continue, and the polling that keeps a page live."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from boems_core.base.limits import MAX_BUDGET
from boems_core.base.numerals import numeral
from boems_core.base.wording import counted
from boems_core.runs.execution.jobs import Job, Status, Work
from boems_core.runs.runtime import RunView
from boems_core.runs.storage.groups import GroupsLog
from boems_core.ui.runtime import is_shared_server, runtime, visitor_id
from boems_core.ui.state import Number, Text, forget_choices, say_if_outdated
from boems_core.ui.state.memory import write_address
from boems_core.ui.state.outdated import Settings
from boems_core.ui.text import guarded, show_error, show_refusal, show_warnings, shown_errors
from boems_core.ui.widgets import action_button

_made_with: WeakKeyDictionary[Job, Settings] = WeakKeyDictionary()


def poll(draw: Callable[[], bool], active: bool) -> None:
    """Redraws a part of the page while `draw` says that its job is active, and then the whole page once."""

    def part() -> None:
        show_refusal()
        with shown_errors():
            if draw() != active:
                st.rerun()
        if (context := get_script_run_ctx()) and context.fragment_ids_this_run:
            write_address()

    if active:
        st.fragment(part, run_every=1.0 if is_shared_server() else 0.4)()
    else:
        # No fragment, or a control in this part would leave the rest of the page as it was.
        with st.container():
            part()


@dataclass(frozen=True)
class Start:
    """A page's Start button, which calls `begin`. Whatever advises pressing it asks here whether it can be pressed."""

    begin: Callable[[], None]
    view: RunView | None
    """The run on screen."""
    obstacle: str = ""
    """Why it can't be pressed, and what to do."""
    label: str = "Start"

    def draw(self) -> None:
        # After a run the pointer still rests here, and a tooltip would cover the bar of pages.
        tip, icon = self.obstacle or (None if self.view else "With the sidebar's settings."), ":material/play_arrow:"
        action_button(self.label, self.begin, type="primary", icon=icon, help=tip, disabled=bool(self.obstacle))

    @property
    def cure(self) -> str:
        """For a run that is out of date."""
        if self.view and self.view.status.active:
            return "The run below goes on as it began."
        return self.obstacle or "Press **Start** for a new run."


def follow_run(view: RunView, draw: Callable[[RunView, Any], object] | None = None, start: Start | None = None) -> None:
    """A run's warnings and its row of controls, kept live. `draw` gets the run as it is by then, and that row."""

    def redraw() -> bool:
        latest = runtime().view_run(view.id)
        with (row := st.container(horizontal=True, vertical_alignment="center")):
            if start and not latest.status.active:
                start.draw()
            run_controls(latest)
        if draw:
            draw(latest, row)
        return latest.status.active

    datasets = () if view.log.kind == "groups" else view.log.datasets  # whose warnings stand in their table
    show_warnings([*view.log.notes, *(warning for dataset in datasets for warning in dataset.warnings)])
    poll(redraw, view.status.active)
    say_address_shares()


def say_address_shares() -> None:
    """To stand under any run whose id is in the address."""
    st.caption(":material/link: Whoever has this page's address can see this run and download its data.")


@dataclass(frozen=True)
class Background:
    """The result of a job that is kept in memory only. `settings` are those that the controls show now."""

    name: str
    settings: Settings
    scope: str = ""

    @property
    def _id(self) -> Text:
        return Text(self.name, "", scope=self.scope)

    @property
    def job(self) -> Job | None:
        job = runtime().jobs.find(self._id.value)
        return job if job and job in _made_with else None

    @property
    def made_with(self) -> Settings:
        return _made_with[job] if (job := self.job) else {}

    def start(self, work: Work, title: str, total: int, cluster: bool = False) -> None:
        """Begins `work`, which yields `total` records, in place of the job before. The Runs page lists its `title`."""
        if (before := self.job) and before.owner == visitor_id():
            before.stop()
        job = runtime().jobs.start(work, name=title, owner=visitor_id(), total=total, cluster=cluster)
        _made_with[job] = dict(self.settings)
        self._id.set(job.id)

    def follow(self, unit: str, draw: Callable[[Job], None], cure: str) -> None:
        """Its progress, and what `draw` makes of its records. `cure` says how to bring it up to date."""
        if (job := self.job) is None:
            if self._id.value:
                st.info(f"The server no longer has this result. {cure}")
            return
        say_if_outdated(self.made_with, self.settings, cure)

        def redraw() -> bool:
            status = job.status
            with st.container(horizontal=True, vertical_alignment="center"):
                if status.active and job.owner == visitor_id():
                    st.button("Stop", key=f"stop_{self.name}", on_click=job.stop, icon=":material/stop:")
                show_progress(status, unit)
            if job.records:
                draw(job)
            return status.active

        poll(redraw, job.active)


def show_progress(status: Status, unit: str, is_timed: bool = False) -> None:
    """A bar and a line about a job, whose records are each a `unit`. One that `is_timed` has no total to reach."""
    done = counted(status.done, unit)
    count = done if is_timed else f"{status.done:,} of {counted(status.total or 0, unit)}"
    took = f", the last {status.done - status.earlier:,}" * bool(status.earlier) + f" in {_duration(status.seconds)}"
    left = "" if status.seconds_left is None else f", about {_duration(status.seconds_left)} left"
    texts = {
        "queued": "Waiting in the queue",
        "starting": "Starting",
        "running": count + left,
        "stopped": f"Stopped after {count}",
        "failed": f"Failed after {count}",
        "done": f"Done: {done}" + took * bool(status.seconds and status.done > status.earlier),
    }
    st.progress(status.fraction_of_time if is_timed else status.fraction, texts[status.state])
    if status.message:
        show_error(status.message)


def _duration(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"


def run_controls(view: RunView) -> None:
    """Stop or Continue, and the progress, of the run in `view`. To be drawn in a horizontal container."""
    status, seconds, whose = view.status, getattr(view.log.settings, "seconds", None), (view.id, visitor_id())
    if view.log.owner != visitor_id():
        st.badge("Shared with you, read-only", color="gray")
    elif status.active:
        tip = "Everything so far is kept."
        st.button("Stop", on_click=guarded(runtime().stop_run), args=whose, icon=":material/stop:", help=tip)
    elif status.state != "done":
        tip = "Go on as if it had never stopped."
        st.button("Continue", on_click=guarded(runtime().continue_run), args=whose, icon=":material/resume:", help=tip)
    elif seconds and view.log.kind == "comparison":
        tip = f"The new total for each search, which has had {numeral(seconds)}."
        _offer_more(
            view, "seconds", Number("go_on", min(2 * seconds, 1e7), "Seconds in all", tip, low=seconds, high=1e7)
        )
    elif (spent := _spent(view)) < MAX_BUDGET:
        tip, usual = (
            "The new total. The run will equal one that had it from the start.",
            min(2 * spent or 1, MAX_BUDGET),
        )
        _offer_more(view, "budget", Number("go_on", usual, "Budget", tip, low=spent + 1, high=MAX_BUDGET))
    show_progress(status, "trial" if view.log.kind == "tuning" else view.log.unit, seconds is not None)


def _spent(view: RunView) -> int:
    if isinstance(view.log, GroupsLog):
        return view.log.spent
    return view.status.done if view.log.kind == "search" else view.log.settings.budget


def _offer_more(view: RunView, setting: str, total: Number) -> None:
    def go_on() -> None:
        runtime().continue_run(view.id, visitor_id(), **{setting: value})
        forget_choices("budget", "seconds")  # the sidebar then shows the run's own

    with st.popover("Continue", icon=":material/resume:", help="Go on with a larger budget."):
        value = replace(total, scope=view.id).draw()
        action_button("Go on", go_on)
