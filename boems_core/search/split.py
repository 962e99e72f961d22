"""Which rows a search sees."""

from typing import NamedTuple

import numpy as np

from boems_core.dataset.dataset import Dataset
from boems_core.errors import InputError
from boems_core.limits import MIN_ROWS
from boems_core.search.settings import SearchSettings


class Split(NamedTuple):
    kept: Dataset
    """All but the rows that the user left out: `training` and `held_out` together."""
    training: Dataset
    held_out: Dataset
    training_rows: np.ndarray
    """Where each row of `training` is in the dataset."""


def split(dataset: Dataset, settings: SearchSettings) -> Split:
    if settings.left_out and not 0 <= settings.left_out[0] <= settings.left_out[-1] < len(dataset):
        raise InputError(f"The rows to leave out must be among the data's {len(dataset):,}.")
    rows = np.delete(np.arange(len(dataset)), list(settings.left_out))
    kept = dataset.take(rows) if settings.left_out else dataset
    held = np.zeros(len(kept), dtype=bool)
    if settings.holdout and len(kept):
        count = max(1, round(settings.holdout * len(kept)))
        if kept.time_input is None:
            held[np.random.default_rng(settings.seed).permutation(len(kept))[:count]] = True
        else:
            times = kept.x[:, kept.time_input]
            held = times >= times[-count]
    if (left := int((~held).sum())) < MIN_ROWS:
        raise InputError(f"Only {left} rows are left to search on, and {MIN_ROWS} are needed. Hold out fewer.")
    return Split(kept, kept.take(~held) if held.any() else kept, kept.take(held), rows[~held])
