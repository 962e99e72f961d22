"""An uploader for the rows to predict at."""

import streamlit as st

from boems_core.arrays import Floats
from boems_core.dataset.dataset import Dataset
from boems_core.errors import InputError
from boems_core.reading.files.source import Upload
from boems_core.reading.loading import read_inputs
from boems_core.reading.options import ReadOptions
from boems_core.reading.values.cells import listing
from boems_core.ui.data_controls import in_page_words
from boems_core.ui.text import literal


def upload_inputs(dataset: Dataset, options: ReadOptions | None, key: str) -> Floats | None:
    """The (m, d) coordinates of the uploaded rows, or None while there is no file that can be read."""
    names = literal(listing((column.name for column in dataset.inputs), 12))
    file = st.file_uploader("Inputs to predict at", key=key, help=f"A row for each prediction, with {names}.")
    if file is None:
        return None
    try:
        return read_inputs(Upload(file.name, file.getvalue()), dataset, options)
    except InputError as error:
        st.error(in_page_words(error))
        return None
