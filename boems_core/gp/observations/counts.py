"""Whether a target is a count, and how its counts scatter."""

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.observations.members import Bell, Dispersion, log_mass, positive_rate

_LARGEST_SMALL_MEDIAN = 20
_LATEST_ROWS = 1_500
_RATIOS = np.geomspace(1, 64, 19)[:, None, None]
_EXCESSES = np.append(0.0, np.geomspace(0.004, 16, 19))[:, None]
# Counts that scatter nearly as much as Poisson's are taken to be Poisson's.
_CLEARLY_NARROW = 0.7


def are_counts(y: Floats) -> bool:
    return bool(y.min() >= 0 and (y % 1 == 0).all())


def look_like_counts(y: Floats) -> bool:
    return are_counts(y) and bool(np.median(y) <= _LARGEST_SMALL_MEDIAN)


def dispersion_of(y: Floats, left_out: Bell) -> Dispersion:
    """By maximum likelihood, from each row's prediction by the others."""
    mean, variance = left_out.moments()
    y, mean = y[-_LATEST_ROWS:], positive_rate(mean, 0.02 * variance)[-_LATEST_ROWS:]
    usual_spread = float(np.median(left_out.spread))
    if (ratio := float(np.sum((y - mean) ** 2) / mean.sum())) < _CLEARLY_NARROW:
        return Dispersion(ratio, 0.0, usual_spread)
    likelihoods = log_mass(y, mean, _RATIOS * mean + _EXCESSES * mean**2).sum(axis=-1)
    row, column = np.unravel_index(np.argmax(likelihoods), likelihoods.shape)
    return Dispersion(_RATIOS[row].item(), _EXCESSES[column].item(), usual_spread)
