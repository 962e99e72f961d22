"""A group whose rows are too few to search, or all the same, is forecast as a level with noise."""

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.base.limits import MIN_ROWS
from boems_core.base.numerals import numeral
from boems_core.data.dataset import Dataset
from boems_core.forecast.band import Band
from boems_core.forecast.sums import Prediction

_DRAWS = 100_000  # for the band of one row


def is_level(dataset: Dataset) -> bool:
    return len(dataset) < MIN_ROWS or not np.ptp(dataset.y)


def why_a_level(dataset: Dataset) -> str:
    if len(dataset) < MIN_ROWS:
        return f"Only {len(dataset)} rows are usable, and a search needs {MIN_ROWS}."
    return f"'{dataset.target}' is constant (always {numeral(dataset.y[0], 7)})."


def check_searchable(dataset: Dataset) -> None:
    """Raises InputError for rows that can only be forecast as a level."""
    if is_level(dataset):
        raise InputError(why_a_level(dataset))


def level_prediction(dataset: Dataset, count: int, band: Band, bounds: tuple[float | None, float | None]) -> Prediction:
    """Of `count` rows: Student's, from normal rows whose mean and variance have their reference prior."""
    size, mean = len(dataset), float(dataset.y[0] + np.mean(dataset.y - dataset.y[0]))  # a constant stays exact
    spread = float(np.sqrt(np.sum((dataset.y - mean) ** 2)))

    def paths(many: int, rows: int) -> Floats:
        rng = np.random.default_rng(int(dataset.fingerprint, 16))
        errors = rng.standard_normal((many, 1)) / np.sqrt(size) + band.noise * rng.standard_normal((many, rows))
        return np.clip(mean + errors * spread / np.sqrt(rng.chisquare(size - 1, (many, 1))), *bounds)

    values = band.of_paths(np.array([mean]), paths(_DRAWS, 1)).loc[[0] * count].reset_index(drop=True)
    return Prediction(np.full(count, mean), values, lambda many, _: paths(many, count))
