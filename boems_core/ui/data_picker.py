"""The sidebar step in which a page's data is chosen: a sample, an uploaded file or pasted cells."""

from dataclasses import fields
from functools import lru_cache

import streamlit as st

from boems_core.data.dataset import Dataset
from boems_core.reading.files.source import Upload, sample_path
from boems_core.reading.options import ReadOptions
from boems_core.reading.samples import SAMPLES, Sample, load_sample
from boems_core.runs.runtime import RunView
from boems_core.ui.current_run import current
from boems_core.ui.data_controls import read_with_controls
from boems_core.ui.data_state import DataChoice
from boems_core.ui.state import File, OneOf, Pasted, Text, offer_file
from boems_core.ui.text import literal, show_error

SAMPLE, UPLOAD, PASTE = "Sample", "Upload", "Paste"
FILE = File("file", "File", "CSV, TSV, aligned text, xlsx, xls, ods or Parquet, just as you got it.")
_CELLS = Pasted("cells", "", "Cells", "With or without a header. One column of numbers is enough.", style="text_area")
DATA_CHOICES = ("source", "sample", FILE.name, _CELLS.name, *(field.name for field in fields(ReadOptions)))


def pick_data_for(kind: str, default: str) -> tuple[DataChoice | None, RunView | None]:
    """The step, and the page's current run. Until the visitor chooses, the step points to where that came from."""
    view = current(kind)
    return pick_data(_sample_behind(view.log.dataset) if view else default), view


def keep_source(choice: DataChoice) -> None:
    """Before a run whose own rows don't show that they came from this sample."""
    if choice.sample:
        Text("source", "").set(SAMPLE)
        Text("sample", "").set(choice.sample.name)


def pick_data(default: str | None = "airline") -> DataChoice | None:
    """Draw the step, which opens on the sample `default`, or else on Upload. None if there is nothing to read."""
    with st.sidebar:
        st.subheader("1. Data")
        source = OneOf(
            "source",
            SAMPLE if default else UPLOAD,
            "Where the data comes from",
            options=(SAMPLE, UPLOAD, PASTE),
            style="segmented_control",
        ).draw(label_visibility="collapsed", width="stretch")
        with st.container():
            origin = _pick_sample(default) if source == SAMPLE else FILE.draw() if source == UPLOAD else _paste()
        with st.container():
            return read_with_controls(origin) if origin else None


def _pick_sample(default: str | None) -> Sample:
    tip, options = "Each comes with its source and a hint of what to look for.", list(SAMPLES)
    name = OneOf("sample", default or options[0], "Sample", tip, options=options, titles=lambda n: SAMPLES[n].title)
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


def _sample_behind(dataset: Dataset) -> str | None:
    is_sample = dataset.name in SAMPLES and _fingerprint(dataset.name) == dataset.fingerprint
    return dataset.name if is_sample else None


@lru_cache
def _fingerprint(sample: str) -> str:
    return load_sample(sample).fingerprint
