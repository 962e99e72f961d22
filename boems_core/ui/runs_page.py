"""The Runs page: the queue, and every run that is kept. It is each visitor's own, so its address holds nothing."""

from datetime import datetime

import streamlit as st

from boems_core.base.errors import InputError
from boems_core.base.wording import counted
from boems_core.plots.evidence import overlay_figure
from boems_core.runs.storage.searches import result_of
from boems_core.runs.storage.store import RunSummary
from boems_core.ui.current_run import PAGE_OF, go_to_run
from boems_core.ui.job_controls import run_controls, show_progress
from boems_core.ui.live_chart import live_chart
from boems_core.ui.runtime import runtime, visitor_id
from boems_core.ui.state import Number, Several, Text, forget_choices
from boems_core.ui.text import guarded, literal, show_refusal, show_warnings, shown_errors
from boems_core.ui.widgets import download_run

_PAGE_SIZE = 12
_POLL_SECONDS = 1.0
_FIND = Text("find", "", "Find", "Narrows the list.", private=True)
_UPLOADED = Text("uploaded", "", private=True)


def show_runs() -> None:
    """Draws the page, with this visitor's runs alone."""
    owner = visitor_id()
    active = _active_ids(owner)  # before the list, so that a job that ends in between is noticed
    with st.sidebar:
        st.subheader("Upload a run")
        tip = "One that was downloaded here, or written from the command line or Python."
        st.file_uploader("Run file", key="run_upload", on_change=guarded(_import), help=tip)
        st.subheader("Workers")
        _show_queue(owner, active)
    if not (runs := runtime().list_runs(owner)):
        st.markdown("There are no runs yet. Every search, comparison and tuning run will be kept here.")
        return
    with st.container():
        _show_overlay(runs)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        words = _FIND.draw(placeholder="Part of a name", width=260).casefold()
        # An uploaded run keeps its date, and would otherwise vanish far down the list.
        runs = sorted((run for run in runs if words in run.name.casefold()), key=lambda run: run.id != _UPLOADED.value)
        pages, page = -(-len(runs) // _PAGE_SIZE), 1
        if pages > 1:
            page = Number("page", 1, f"Page of {pages}", "The newest first.", low=1, high=pages, private=True).draw(
                width=130
            )
    if not runs:
        st.markdown("No run has that in its name.")
    for run in runs[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE]:
        _show_run(run, owner, run.id in active)


def _import() -> None:
    if file := st.session_state["run_upload"]:
        _UPLOADED.set(runtime().import_run(file.getvalue(), visitor_id(), file.name))
        forget_choices(_FIND.name, "page")
        st.toast(f"{literal(file.name)} was added to the list.")


def _active_ids(owner: str) -> list[str]:
    return [job.id for job in runtime().jobs.listed(owner) if job.active]


@st.fragment(run_every=_POLL_SECONDS)
def _show_queue(owner: str, listed_as_active: list[str]) -> None:
    """It polls even while nothing runs, since another tab or another visitor may start something."""
    if _active_ids(owner) != listed_as_active:
        st.rerun()
    load, everyones = runtime().workers.load, [job for job in runtime().jobs.listed() if job.active]
    jobs = [job for job in everyones if job.owner == owner]
    others = len(everyones) - len(jobs)
    st.caption(
        f"Jobs going: {len(jobs)}{f' of yours, {others} of others' * bool(others)}. "
        f"Workers busy: {load.busy} of {load.size}. Tasks waiting: {load.waiting}."
    )
    if runtime().workers.scheduler:
        st.caption("Comparisons and forecasts by group go to the Dask cluster.")
    for job in jobs:
        st.text(job.name)
        show_progress(job.status, "step")
        st.button("Stop", key=f"stop_{job.id}", on_click=job.stop, help="Everything so far is kept.")


def _show_summary(run: RunSummary) -> None:
    done, state = run.done, run.state
    if (job := runtime().jobs.find(run.id)) and job.active:
        done, state = job.status.done, job.status.state
    when = datetime.fromtimestamp(run.created).strftime("%d %b %Y, %H:%M")
    unit = "group" if run.kind == "groups" else "evaluation"
    details = run.problem or f"{run.kind}, {done:,} of {counted(run.total, unit)}, {state}, {when}"
    st.markdown(f"**{literal(run.name)}**  \n:gray[{literal(details)}]")


def _show_run(run: RunSummary, owner: str, is_active: bool) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap="xsmall"):
            st.fragment(_show_summary, run_every=_POLL_SECONDS if is_active else None)(run)
            if run.id == _UPLOADED.value:
                with shown_errors():
                    show_warnings(runtime().view_run(run.id).log.notes)
        if not run.problem and run.kind in PAGE_OF:
            if st.button("Open", key=f"open_{run.id}", help="Show it on its own page."):
                go_to_run(run.kind, run.id)
            if st.button("More", key=f"more_{run.id}", help="Continue, rename or download it."):
                _manage(run, owner)
        with st.popover("Delete", key=f"delete_{run.id}", help="It asks first."):
            st.markdown(f"Delete **{literal(run.name)}** for good?")
            st.button(
                "Yes, delete it",
                key=f"really_{run.id}",
                on_click=guarded(runtime().delete_run),
                args=(run.id, owner),
                type="primary",
            )


@st.dialog("Manage the run", on_dismiss="rerun")
def _manage(run: RunSummary, owner: str) -> None:
    def rename() -> None:
        runtime().rename_run(run.id, owner, st.session_state[f"name_{run.id}"])

    show_refusal()
    st.text_input("Name", run.name, key=f"name_{run.id}", on_change=guarded(rename), help="Press Enter to rename it.")
    with shown_errors():
        view = runtime().view_run(run.id)
        if view.status.active and run.state in ("stopped", "failed", "done"):
            st.rerun()  # it was continued, and the queue shows its progress
        show_warnings(view.log.notes)
        with st.container(horizontal=True, vertical_alignment="center"):
            run_controls(view)
        download_run(run.id, view.log.name)


def _show_overlay(runs: list[RunSummary]) -> None:
    searches = [run for run in runs if run.kind == "search" and run.done]
    if len(searches) < 2:
        return
    labels: dict[str, str] = {}
    for run in searches:
        label = f"{run.name} ({datetime.fromtimestamp(run.created):%d %b %H:%M:%S})"
        while label in labels.values():  # an uploaded copy has the same name and date
            label += " again"
        labels[run.id] = label
    tip = "Draws the best score so far of searches that share a dataset."
    overlay = Several(
        "overlay", (), "Overlay searches", tip, options=list(labels), titles=labels.__getitem__, private=True
    )
    if chosen := overlay.draw():
        with shown_errors():
            results = {labels[run_id]: result_of(runtime().view_run(run_id).log) for run_id in chosen}
            if len({(r.setup.training.fingerprint, r.settings.score) for r in results.values()}) > 1:
                raise InputError("These searches differ in their rows or their score, so they share no axis.")
            live_chart(overlay_figure(results), key="overlay", view="/".join(chosen))
