"""How much wider or narrower than its own a model's band should be, at each step ahead.

For each step, the sizes of its past errors are regressed on the unrest at their origins. The priors leave the band
about as it is, and were fitted to other series: docs/forecasting.md has the method.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from boems_core.base.arrays import Floats
from boems_core.forecast.track_record import TrackRecord

_MEAN_SIZE = np.sqrt(2 / np.pi)  # of a standard normal number
_LARGEST = 5.0  # standard deviations
_UNREST_MEMORY, _USUAL_ERRORS = 8.0, 3.0  # in rows
# The intercept and the slope beyond 1, with their precisions in independent errors: of a sound model, and of one
# whose band is far too narrow.
_PRIOR_MEANS, _PRIOR_PRECISIONS = np.array([[-0.08, 0.15], [1.0, 0.15]]), np.array([[30.0, 2.7], [1.0, 2.7]])
_PRIOR_CHANCES = (0.97, 0.03)
_PRIOR_DOUBT, _ERRORS_BEHIND_IT = 0.38, 50.0
_NARROWEST = 0.2
_HINDSIGHT = 9.0  # fitted to yearly and quarterly series of 8 to 31 rows


class Widening(NamedTuple):
    """A factor on the model's spread, for each step ahead. It is uncertain itself, which gives the band long tails."""

    median: Floats
    doubt: Floats
    """The standard deviation of its log."""

    def at(self, steps: Floats) -> Floats:
        """(2, m): a calm and a rough future, equally likely. Both are 1 at step 0, and level beyond the record."""
        known, ends = np.arange(len(self.median) + 1), np.log(self.median) + np.outer([-1, 1], self.doubt)
        return np.exp([np.interp(steps, known, np.append(0.0, end)) for end in ends])


def widening_of(record: TrackRecord, rows: float = np.inf) -> Widening:
    """The fewer `rows` the model's values rest on, the more the record flatters it, above all far ahead."""
    errors = np.clip(record.standardized, -_LARGEST, _LARGEST)
    sizes, weights = np.abs(errors) / _MEAN_SIZE, record.counted * record.recency
    weights = weights * _independent_share(errors, weights)[:, None]
    unrest = _unrest(np.where(record.counted[0], sizes[0], 1.0))
    origins = np.arange(len(unrest)) - np.arange(1, len(sizes) + 1)[:, None]
    then = np.where(origins >= 0, unrest[origins], 0.0)

    # One step of a gamma regression, from a band that follows the unrest in full.
    columns = np.stack([np.ones_like(then), then], axis=1)
    told = (weights[:, None] * columns) @ columns.transpose(0, 2, 1)
    intercept, slope = _shrunk(told, (columns @ (weights * (sizes * np.exp(-then) - 1))[..., None])[..., 0]).T
    mean = np.maximum(1 + intercept, _NARROWEST) * np.exp((1 + slope) * unrest[-1])

    # Normal errors with a log-normal spread have a mean square of exp(doubt²) π/2 times their squared mean size.
    count, first, second = ((weights * sizes**power).sum(axis=1) + 1e-9 for power in range(3))
    shown = np.log(count * second * _MEAN_SIZE**2 / first**2)
    variance = np.maximum(count * shown + _ERRORS_BEHIND_IT * _PRIOR_DOUBT**2, 0.0) / (count + _ERRORS_BEHIND_IT)
    median = mean * np.exp(-variance / 2)
    # A calm can end at any step, and the rows before it ends don't show that. So it counts half.
    median = np.maximum(median, np.sqrt(median))
    return Widening(median * (1 + _HINDSIGHT * np.sqrt(np.arange(1, len(median) + 1) / rows**3)), np.sqrt(variance))


def _shrunk(told: Floats, pull: Floats) -> Floats:
    """(steps, 2): the coefficients' posterior mean, from the errors' normal equations."""
    precision = told[:, None] + _PRIOR_PRECISIONS[..., None] * np.eye(2)
    pull = pull[:, None] + _PRIOR_PRECISIONS * _PRIOR_MEANS
    found = np.linalg.solve(precision, pull[..., None])[..., 0]
    fit = (found * pull - _PRIOR_PRECISIONS * _PRIOR_MEANS**2).sum(axis=2) / (np.pi / 2 - 1)
    evidence = (fit + np.log(_PRIOR_PRECISIONS.prod(axis=1) / np.linalg.det(precision))) / 2
    return np.einsum("sp,spc->sc", softmax(evidence + np.log(_PRIOR_CHANCES), axis=1), found)


def _unrest(sizes: Floats) -> Floats:
    """After each row, the log of the mean size of the latest one-step errors, among which are a few usual ones."""
    weights = np.exp(-np.arange(len(sizes)) / _UNREST_MEMORY) / (_UNREST_MEMORY + _USUAL_ERRORS)
    return np.log1p(np.convolve(sizes - 1, weights)[: len(sizes)])


def _independent_share(errors: Floats, weights: Floats) -> Floats:
    """For each step. Far forecasts from neighbouring origins err alike, and so say little more than one of them."""
    lagged = (weights[:, 1:] * errors[:, 1:] * errors[:, :-1]).sum(axis=1) / ((weights * errors**2).sum(axis=1) + 1e-9)
    alike = np.clip(lagged, 0.0, 0.99) ** 2
    return (1 - alike) / (1 + alike)
