"""Which rows of a long dataset are used."""

import numpy as np

from boems_core.arrays import Indices
from boems_core.data.dataset import Dataset

EXACT_ROWS = 1_500


def scoring_rows(dataset: Dataset) -> Indices:
    n = len(dataset)
    if n <= EXACT_ROWS or dataset.is_series:
        return np.arange(max(0, n - EXACT_ROWS), n)
    return np.sort(np.random.default_rng(0).choice(n, EXACT_ROWS, replace=False))


def conditioning_rows(dataset: Dataset) -> Indices:
    return scoring_rows(dataset)


def scoring_note(dataset: Dataset) -> str | None:
    if len(dataset) <= EXACT_ROWS:
        return None
    which = "the latest" if dataset.is_series else "a random"
    return f"Scores and fits use {which} {EXACT_ROWS:,} of the {len(dataset):,} rows."


def conditioning_note(dataset: Dataset) -> str | None:
    return scoring_note(dataset)
