"""Acquisition functions of a Gaussian prediction. All are written for maximizing the objective."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erfcx, ndtr

from boems_core.arrays import Floats

SMALLEST_STD = 1e-12
_LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)


def log_expected_improvement(mean: ArrayLike, std: ArrayLike, best: float) -> Floats:
    """log E[max(f - best, 0)] for f ~ N(mean, std²). It stays finite and ordered however far below `best`."""
    spread = np.maximum(std, SMALLEST_STD)
    return np.asarray(np.log(spread) + _log_unit_improvement((np.asarray(mean, dtype=float) - best) / spread))


def _log_density(z: Floats) -> Floats:
    return -0.5 * z**2 - _LOG_ROOT_TWO_PI


def _log_unit_improvement(z: Floats) -> Floats:
    """log(φ(z) + zΦ(z)), in the three ranges of Ament et al. (2023), "Unexpected improvements to EI"."""
    near, far = np.maximum(z, -1.0), np.minimum(z, -1.0)
    direct = np.log(np.exp(_log_density(near)) + near * ndtr(near))
    # Below -1 the two terms cancel, so φ is factored out; below -1e4 what is left is 1/z² to rounding.
    middle = np.maximum(far, -1e4)
    remainder = np.log1p(middle * np.sqrt(np.pi / 2) * erfcx(-middle / np.sqrt(2)))
    tail = _log_density(far) + np.where(z > -1e4, remainder, -2 * np.log(-far))
    return np.where(z > -1, direct, tail)
