"""Which rows a search sees."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from boems_core.base.errors import InputError
from boems_core.base.limits import MIN_ROWS
from boems_core.data.dataset import Dataset
from boems_core.data.ranges import rows_within


class Split(NamedTuple):
    kept: Dataset
    """All but the rows that `left_out` names. A forecast begins after its last row."""
    training: Dataset
    held_out: Dataset
    excluded: Dataset
    """The rest of `kept`: the rows in the ranges to `exclude`."""
    training_rows: np.ndarray
    """Where each row of `training` is in the dataset."""


def split(dataset: Dataset, holdout: float, seed: int, left_out: Sequence[int], exclude: Sequence[str]) -> Split:
    """`left_out` are rows of the dataset, and `exclude` ranges of its time."""
    if left_out and not 0 <= left_out[0] <= left_out[-1] < len(dataset):
        raise InputError(f"The rows to leave out must be among the data's {len(dataset):,}.")
    rows = np.delete(np.arange(len(dataset)), list(left_out))
    kept = dataset.take(rows) if left_out else dataset
    held, excluded = np.zeros(len(kept), dtype=bool), rows_within(kept, exclude)
    if holdout and len(kept):
        count = max(1, round(holdout * len(kept)))
        if kept.time_input is None:
            held[np.random.default_rng(seed).permutation(len(kept))[:count]] = True
        else:
            times = kept.x[:, kept.time_input]
            held = times >= times[-count]
    seen = ~held & ~excluded
    if (left := int(seen.sum())) < min(MIN_ROWS, len(dataset)):
        cure = "Leave out fewer" if excluded.any() else "Hold out fewer"
        raise InputError(f"Only {left} rows are left to search on, and {MIN_ROWS} are needed. {cure}.")
    training = kept if seen.all() else kept.take(seen)
    return Split(kept, training, kept.take(held & ~excluded & ~kept.partial_rows), kept.take(excluded), rows[seen])
