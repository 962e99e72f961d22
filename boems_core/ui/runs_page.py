"""The Runs page: the queue, and every run that is kept."""

from datetime import datetime

import streamlit as st

from boems_core.errors import InputError
from boems_core.plots.evidence import overlay_figure
from boems_core.storage.searches import result_of
from boems_core.storage.store import RunSummary
from boems_core.ui.current_run import PAGE_OF, go_to_run
from boems_core.ui.downloads import download_run
from boems_core.ui.job_controls import poll, run_controls, show_progress
from boems_core.ui.live_chart import live_chart
from boems_core.ui.runtime import runtime
from boems_core.ui.text import guarded, literal, show_refusal, shown_errors
from boems_core.ui.visitor import visitor_id

_PAGE_SIZE = 12


def show_runs() -> None:
    owner = visitor_id()
    with st.sidebar:
        st.subheader("Upload a run")
        tip = "One that was downloaded here or written by 'boems search --out'."
        st.file_uploader("Run file", key="run_upload", on_change=guarded(_import), help=tip)
        st.subheader("Workers")
        poll(lambda: _show_queue(owner), any(job.active for job in runtime().jobs.listed(owner)))
    if not (runs := runtime().list_runs(owner)):
        st.markdown("There are no runs yet. Every search, comparison and tuning run will be kept here.")
        return
    _show_overlay(runs)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        words = st.text_input("Find", placeholder="Part of a name", width=260, help="Narrows the list.").casefold()
        runs = [run for run in runs if words in run.name.casefold()]
        pages = max(-(-len(runs) // _PAGE_SIZE), 1)
        page = st.number_input(f"Page of {pages}", 1, pages, width=130, help="The newest first.") if pages > 1 else 1
    for run in runs[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE]:
        _show_run(run, owner)


def _import() -> None:
    if file := st.session_state["run_upload"]:
        runtime().import_run(file.getvalue(), visitor_id(), file.name)
        st.toast(f"{literal(file.name)} was added to the list.")


def _show_queue(owner: str) -> bool:
    load, jobs = runtime().workers.load, [job for job in runtime().jobs.listed(owner) if job.active]
    others = sum(job.active for job in runtime().jobs.listed()) - len(jobs)
    st.caption(
        f"{load.busy} of {load.size} busy, {load.waiting} tasks waiting."
        + f" Others have {others} jobs." * bool(others)
    )
    if runtime().workers.scheduler:
        st.caption("Comparisons and forecasts by group go to the Dask cluster.")
    for job in jobs:
        st.text(job.name)
        show_progress(job.status, "steps")
        st.button("Stop", key=f"stop_{job.id}", on_click=job.stop, help="Everything so far is kept.")
    return bool(jobs)


def _show_run(run: RunSummary, owner: str) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        when = datetime.fromtimestamp(run.created).strftime("%d %b %Y, %H:%M")
        details = run.problem or f"{run.kind}, {run.done:,} of {run.total:,} evaluations, {run.state}, {when}"
        st.markdown(f"**{literal(run.name)}**  \n:gray[{literal(details)}]", width="stretch")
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
        with st.container(horizontal=True, vertical_alignment="center"):
            run_controls(view)
        download_run(run.id, run.name)


def _show_overlay(runs: list[RunSummary]) -> None:
    searches = {run.id: run for run in runs if run.kind == "search" and run.done}
    if len(searches) < 2:
        return

    def label(run_id: str) -> str:
        return f"{searches[run_id].name} ({datetime.fromtimestamp(searches[run_id].created):%d %b %H:%M:%S})"

    tip = "Draws the best score so far of searches that share a dataset."
    chosen = st.multiselect("Overlay searches", list(searches), format_func=label, help=tip, select_all=False)
    if chosen:
        with shown_errors():
            results = {label(run_id): result_of(runtime().view_run(run_id).log) for run_id in chosen}
            if len({(r.setup.training.fingerprint, r.settings.score) for r in results.values()}) > 1:
                raise InputError("These searches differ in their rows or their score, so they share no axis.")
            live_chart(overlay_figure(results), key="overlay", view="/".join(chosen))
