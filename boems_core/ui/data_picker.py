"""The sidebar step in which a page's data is chosen: a sample, an uploaded file or pasted cells."""

import streamlit as st

from boems_core.errors import InputError
from boems_core.execution.manager import RunView
from boems_core.reading.files.source import Upload
from boems_core.reading.options import AmbiguousError
from boems_core.reading.samples import SAMPLES, find_sample
from boems_core.ui.current_run import current, set_current
from boems_core.ui.data_controls import Controls, in_page_words
from boems_core.ui.data_state import PASTE, SAMPLE, UPLOAD, DataChoice, DataState, data_state
from boems_core.ui.text import literal
from boems_core.ui.widgets import bound


def pick_data_for(kind: str, default: str) -> tuple[DataChoice, RunView | None]:
    """The step, and the page's current run. Choosing other data puts that run away."""
    view, state = current(kind), data_state()
    if view and state.mode == SAMPLE and state.shown.get(kind, ("", ""))[0] != view.id:
        # A run that was opened by a link or from the list brings its sample with it.
        state.sample = view.log.dataset.name if view.log.dataset.name in SAMPLES else state.sample
    choice = pick_data(default)
    now = (view.id if view else "", choice.dataset.fingerprint)
    before, state.shown[kind] = state.shown.get(kind, now), now
    if view and before[0] == now[0] and before[1] != now[1] != view.log.dataset.fingerprint:
        set_current(kind, None)
        return choice, None
    return choice, view


def pick_data(default: str = "airline", step: int = 1) -> DataChoice:
    """Draw the step. The sample `default` is used until the visitor chooses, on this page or another."""
    state = data_state()
    with st.sidebar:
        st.subheader(f"{step}. Data")
        _pick_mode(state)
        if state.mode == SAMPLE:
            _pick_sample(state, default)
        elif state.mode == UPLOAD:
            _upload(state)
        else:
            _paste(state)
        with st.spinner("Reading the data"):
            choice = state.choice(default)
        # One place for whatever comes and goes, so that the controls below it stay open.
        with st.container():
            if choice.problem:
                show = st.warning if isinstance(choice.problem, AmbiguousError) else st.error
                show(in_page_words(choice.problem))
            slot = state.slot(default)
            attempt = state.attempt(slot)
            if attempt is None:
                return choice
            controls = Controls(state, slot, attempt)
            controls.questions()
            if state.mode != SAMPLE:
                controls.columns()
        is_stuck = isinstance(attempt.outcome, InputError) and not isinstance(attempt.outcome, AmbiguousError)
        with st.expander("Columns and rows" if state.mode == SAMPLE else "Rows and spellings", is_stuck):
            if state.mode == SAMPLE:
                controls.columns()
            controls.rows()
            controls.spellings()
    return choice


def choose_sample(name: str) -> None:
    """Choose a sample for the visitor, as a link does. Call it before `pick_data`."""
    state = data_state()
    state.mode, state.sample, state.refusal = SAMPLE, find_sample(name).name, None


def _pick_mode(state: DataState) -> None:
    def store(mode: str) -> None:
        state.mode, state.refusal = mode, None

    bound(
        st.segmented_control,
        "data_mode",
        state.mode,
        store,
        label="Where the data comes from",
        options=(SAMPLE, UPLOAD, PASTE),
        required=True,
        label_visibility="collapsed",
        width="stretch",
    )


def _pick_sample(state: DataState, default: str) -> None:
    sample = SAMPLES[state.slot(default)]
    bound(
        st.selectbox,
        "data_sample",
        sample.name,
        choose_sample,
        label="Sample",
        options=list(SAMPLES),
        format_func=lambda name: SAMPLES[name].title,
        help=literal(sample.credit),
    )
    st.caption(literal(sample.look_for))


def _upload(state: DataState) -> None:
    def store() -> None:
        state.refusal = None
        if file := st.session_state["data_file"]:
            state.open(UPLOAD, Upload(file.name, file.getvalue()))

    tip = "CSV, TSV, aligned text, xlsx, xls, ods or Parquet, just as you got it."
    file = st.file_uploader("File", key="data_file", on_change=store, help=tip)
    attempt = state.attempt(UPLOAD)
    if attempt and isinstance(attempt.origin, Upload) and (file is None or state.refusal):
        st.caption(f"In use: {literal(attempt.origin.filename)}")


def _paste(state: DataState) -> None:
    def store() -> None:
        content, limit = st.session_state["data_cells"].encode(), st.get_option("server.maxUploadSize")
        state.refusal = None
        if len(content) > limit * 10**6:
            state.refusal = InputError(f"That is more than the limit of {limit} MB. Paste fewer rows.")
        elif content.strip():
            state.open(PASTE, Upload("Pasted cells", content))

    st.text_area(
        "Cells",
        key="data_cells",
        on_change=store,
        persist_state="session",
        placeholder="Copy cells from a spreadsheet, paste them here and press Ctrl+Enter.",
        help="With or without a header. One column of numbers is enough.",
    )
