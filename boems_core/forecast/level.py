"""A group whose rows are too few to search, or all the same, is forecast as a level with noise."""

import numpy as np

from boems_core.base.errors import InputError
from boems_core.base.limits import MIN_ROWS
from boems_core.base.numerals import numeral
from boems_core.data.dataset import Dataset


def is_level(dataset: Dataset) -> bool:
    return len(dataset) < MIN_ROWS or not np.ptp(dataset.y)


def check_searchable(dataset: Dataset) -> None:
    """Raises InputError for rows that can only be forecast as a level."""
    if len(dataset) < MIN_ROWS:
        raise InputError(f"Only {len(dataset)} rows are usable, and a search needs {MIN_ROWS}.")
    if is_level(dataset):
        raise InputError(f"'{dataset.target}' is constant (always {numeral(dataset.y[0], 7)}).")
