"""From a source to a dataset."""

import io
from pathlib import PurePath

import pandas as pd

from boems_core.data.arrays_input import dataset_from_arrays
from boems_core.data.dataset import Dataset
from boems_core.data.options import ReadOptions
from boems_core.data.source import Source, fetch


def load_dataset(source: Source, options: ReadOptions | None = None) -> Dataset:
    upload = fetch(source)
    frame = pd.read_csv(io.BytesIO(upload.content))
    inputs = frame.iloc[:, :-1].apply(lambda c: pd.to_datetime(c) if c.dtype == "str" else c)
    return dataset_from_arrays(inputs, frame.iloc[:, -1], PurePath(upload.filename).stem)
