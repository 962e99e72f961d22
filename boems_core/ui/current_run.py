"""The run that a page shows. Its id is a choice of that page, and so is in no other page's address."""

import streamlit as st

from boems_core.base.errors import InputError
from boems_core.data.dataset import Dataset
from boems_core.runs.groups.packing import check_room
from boems_core.runs.groups.starting import started_anew
from boems_core.runs.log import RunLog
from boems_core.runs.runtime import RunView
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.searches import search_log
from boems_core.search.settings import SearchSettings
from boems_core.ui.navigation import page_file
from boems_core.ui.runtime import runtime, visitor_id
from boems_core.ui.state import Text
from boems_core.ui.state.memory import bookmark
from boems_core.ui.text import show_error

_RUN = Text("run", None)
_CHOICES = {"search": _RUN, "groups": _RUN, "comparison": Text("comparison", None), "tuning": Text("tuning", None)}
PAGE_OF = {"search": "explore", "groups": "explore", "comparison": "compare", "tuning": "tune"}


def start(log: RunLog) -> RunView:
    """Begins a run in the background, as the one that its page shows."""
    choice, run_id = _CHOICES[log.kind], runtime().start_run(log)
    choice.set(run_id)
    bookmark({choice.name: run_id})
    return runtime().view_run(run_id)


def start_search(rows: Dataset | GroupsLog, settings: SearchSettings) -> RunView:
    """`start` for a search of one dataset, or of every group of a run."""
    if isinstance(rows, Dataset):
        return start(search_log(rows, settings, visitor_id()))
    check_room(log := started_anew(rows, settings, visitor_id()))
    return start(log)


def put_away(kind: str) -> None:
    """The page for this `kind` of run then shows none."""
    _CHOICES[kind].forget()


def go_to_run(kind: str, run_id: str) -> None:
    """Opens a run on its page, with the choices that it was started with, if this browser started it."""
    st.switch_page(page_file(PAGE_OF[kind]), query_params={_CHOICES[kind].name: run_id})


def current(kind: str) -> RunView | None:
    """The run on the page for this `kind`, if there is one. It may be of another kind that the same page shows."""
    return run_in(_CHOICES[kind], *(other for other in PAGE_OF if PAGE_OF[other] == PAGE_OF[kind]))


def run_in(choice: Text, *kinds: str) -> RunView | None:
    """The run whose id is this `choice`. One that can't be opened, or is of none of the `kinds`, is reported once."""
    if (run_id := choice.value) is None:
        return None
    try:
        view = runtime().view_run(run_id)
        if view.log.kind not in kinds:
            raise InputError("That link is to another kind of run. Open it from the Runs page.")
    except InputError as error:
        show_error(error)
        choice.forget()
        return None
    return view
