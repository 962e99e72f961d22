"""The Update tab: how the last forecast did, and a place for the next rows."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from boems_core.base.declared import declarations
from boems_core.base.limits import MAX_BUDGET
from boems_core.data.calendar import checked_events
from boems_core.reading.additions import read_additions
from boems_core.reading.events import read_events
from boems_core.reading.options import AmbiguousError, ReadOptions
from boems_core.runs.groups.packing import check_room
from boems_core.runs.groups.starting import updated_groups_log
from boems_core.runs.log import RunLog
from boems_core.runs.runtime import RunView
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.searches import as_search, updated_log
from boems_core.runs.updating.account import account_of
from boems_core.runs.updating.inheriting import DEFAULT_FURTHER
from boems_core.runs.updating.tables import revisions_table, updates_table
from boems_core.ui.current_run import start
from boems_core.ui.data_picker import use_the_runs_data
from boems_core.ui.explore.focus import Focus
from boems_core.ui.runtime import visitor_id
from boems_core.ui.state import File, Number, declared
from boems_core.ui.text import in_page_words, literal
from boems_core.ui.widgets import action_button, download_table, show_table

_ROWS = File("more", "New rows", "Only the new ones, or the whole longer file.", purpose="new rows")
_EVENTS = File("later_events", "Further events", "They join the run's own.", purpose="events")
_FURTHER = Number(
    "further", DEFAULT_FURTHER, "Further models", "To try after refitting the leading ones.", low=0, high=MAX_BUDGET
)
_READING = ("where", "dayfirst", "decimal", "encoding", "zone")


def say_what_changed(focus: Focus) -> None:
    """The last update's account, if the search in `focus` has had one."""
    if focus.log.updates:
        st.info(literal(" ".join(account_of(focus.log.updates[-1], focus.whole))), icon=":material/update:")


def show_update(focus: Focus) -> None:
    """The tab for the one search in `focus`."""
    if updates := focus.log.updates:
        st.subheader("How the earlier forecasts did")
        show_table(table := updates_table(updates))
        if len(revised := revisions_table(updates[-1])):
            st.caption("The old rows that the last update revised:")
            show_table(revised, as_given=("before", "now"), height=min(35 * len(revised) + 38, 220))
        with st.container(horizontal=True):
            download_table("Earlier forecasts", lambda: table, f"{focus.log.name}-updates")
            if len(revised):
                download_table("Revised rows", lambda: revised, f"{focus.log.name}-revised")
    if focus.is_group:
        st.caption("Rows are added for all groups at once, on their own Update tab.")
    else:
        offer_update(focus.view)


def offer_update(view: RunView) -> None:
    """The controls that start a new run from the one in `view` and further rows."""
    st.markdown(
        "Add the rows that have come in since. A new run says how this one's forecast did on them, and goes on from "
        "its leading models. This one stays on the Runs page."
    )
    rows, known = _ROWS.draw(), declarations(ReadOptions)
    choices = {name: declared(f"more_{name}", known[name]) for name in _READING}
    with st.expander("If the new file differs", expanded=any(one.is_chosen for one in choices.values())):
        given = {name: choice.draw(placeholder="As the run's data") for name, choice in choices.items()}
        events = _EVENTS.draw() if view.log.dataset.is_series else None

    # A question and its answers hold for one file, so that the next is not let through unasked.
    asked = st.session_state.setdefault(f"asked_{hash((view.id, rows, *given.values()))}", {})

    def begin(**answers: Any) -> None:
        try:
            asked.clear()
            update(ReadOptions(**given | answers))
        except AmbiguousError as question:
            asked.update(question=question, answers=answers)

    def update(options: ReadOptions) -> None:
        assert rows
        earlier = view.log
        later = checked_events(read_events(events, options.spelled_as(earlier.dataset.read_with))) if events else None
        log: RunLog
        with st.spinner("Reading the new rows"):
            if isinstance(earlier, GroupsLog):
                check_room(log := updated_groups_log(earlier, rows, options, further, later))
            else:
                log = updated_log(as_search(earlier), read_additions(rows, earlier.dataset, options), further, later)
        use_the_runs_data()
        start(replace(log, owner=visitor_id()))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        further = _FURTHER.draw(width=160)
        tip = "Starts a new run." if rows else "Upload the new rows first."
        action_button("Update the run", begin, type="primary", help=tip, disabled=not rows)
    if question := asked.get("question"):
        st.warning(in_page_words(question))
        with st.container(horizontal=True):
            for label, answer in question.offers(ReadOptions(**asked["answers"])).items():
                answered = partial(begin, **asked["answers"] | {question.option: answer})
                action_button(label, answered, help="Starts a new run, read this way.", key=f"answer_{label}")
