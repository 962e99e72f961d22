"""The sidebar step in which a page's data is chosen: a sample, an uploaded file or pasted cells."""

from collections.abc import Sequence
from dataclasses import fields
from functools import lru_cache

import streamlit as st

from boems_core.data.dataset import Dataset
from boems_core.reading.files.source import Upload, sample_path
from boems_core.reading.options import ReadOptions
from boems_core.reading.samples import SAMPLES, Sample, load_sample
from boems_core.runs.runtime import RunView
from boems_core.ui.current_run import current
from boems_core.ui.data_controls import DataChoice, read_with_controls
from boems_core.ui.state import File, OneOf, Pasted, Text, offer_file
from boems_core.ui.state.memory import is_linked
from boems_core.ui.text import literal, show_error

RUN, SAMPLE, UPLOAD, PASTE = "Run", "Sample", "Upload", "Paste"
_SOURCE = "source"
FILE = File("file", "File", "CSV, TSV, aligned text, xlsx, xls, ods or Parquet, just as you got it.")
_CELLS = Pasted("cells", "", "Cells", "With or without a header. One column of numbers is enough.", style="text_area")
cached_sample = lru_cache(load_sample)
DATA_CHOICES = (_SOURCE, "sample", FILE.name, _CELLS.name, *(field.name for field in fields(ReadOptions)))


def pick_data_for(kind: str, default: str) -> tuple[DataChoice | None, RunView | None]:
    """The step, and the page's current run. Until other data are chosen, Start takes that run's own rows."""
    view = current(kind)
    if view and is_linked(_SOURCE, UPLOAD, PASTE):  # whose files stay with the browser that sent them
        use_the_runs_data()
    return pick_data(default, view), view


def starts_on_run(view: RunView | None) -> bool:
    """Whether the step points to the rows of this run."""
    return bool(view) and _source(view).value == RUN


def _source(view: RunView | None) -> OneOf:
    usual = RUN if view and not sample_behind(view.log.dataset) else SAMPLE
    options = (*[RUN] * bool(view), SAMPLE, UPLOAD, PASTE)
    return OneOf(_SOURCE, usual, "Where the data comes from", options=options, style="segmented_control")


def use_the_runs_data() -> None:
    """Before a run starts whose rows are not the sidebar's."""
    Text(_SOURCE, "").set(RUN)


def keep_source(choice: DataChoice) -> None:
    """Before a run starts whose own rows don't show that they came from a sample."""
    if choice.sample:
        Text(_SOURCE, "").set(SAMPLE)
        Text("sample", "").set(choice.sample.name)


def pick_data(default: str = "airline", view: RunView | None = None) -> DataChoice | None:
    """Draws the step, which opens on the run in `view` or else on the sample `default`. None if it reads no file."""
    default = (view and sample_behind(view.log.dataset)) or default
    with st.sidebar:
        st.subheader("1. Data")
        source = _source(view).draw(label_visibility="collapsed", width="stretch")
        with st.container():
            if view and source == RUN:
                st.caption(literal(f"The open run's own rows: {rows_in_words(view.log.datasets)}."))
                return None
            origin = _pick_sample(default) if source == SAMPLE else FILE.draw() if source == UPLOAD else _paste()
        with st.container():
            return read_with_controls(origin) if origin else None


def why_no_data() -> str:
    """For the page's body, since a phone hides the sidebar."""
    source = Text(_SOURCE, "").value
    if (source == UPLOAD and not FILE.value) or (source == PASTE and not _CELLS.value.strip()):
        return "There are no data to show yet. In the sidebar, choose a sample, upload a file or paste cells."
    return "These data can't be read yet. The sidebar says what it needs to know."


def rows_in_words(datasets: Sequence[Dataset]) -> str:
    """Such as "sales in 3 groups, 1,278 rows"."""
    where = f"{len(datasets):,} groups" if len(datasets) > 1 else datasets[0].name
    return f"{datasets[0].target} in {where}, {sum(map(len, datasets)):,} rows"


def _pick_sample(default: str) -> Sample:
    tip, options = "Each comes with its source and a hint of what to look for.", list(SAMPLES)
    name = OneOf("sample", default, "Sample", tip, options=options, titles=lambda n: SAMPLES[n].title)
    sample = SAMPLES[name.draw()]
    st.caption(literal(sample.look_for))
    for purpose, companion in sample.companions:
        offer_file(purpose, Upload((path := sample_path(companion)).name, path.read_bytes()))
    return sample


def _paste() -> Upload | None:
    content = _CELLS.draw(placeholder="Copy cells from a spreadsheet, paste them here and press Ctrl+Enter.").encode()
    if len(content) > (limit := st.get_option("server.maxUploadSize")) * 10**6:
        show_error(f"That is more than the limit of {limit} MB. Paste fewer rows.")
        return None
    return Upload("Pasted cells", content) if content.strip() else None


def sample_behind(dataset: Dataset) -> str | None:
    """The name of the sample whose rows these are, if there is one."""
    is_sample = dataset.name in SAMPLES and cached_sample(dataset.name).fingerprint == dataset.fingerprint
    return dataset.name if is_sample else None
