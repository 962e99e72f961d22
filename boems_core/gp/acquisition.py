"""Acquisition functions of a Gaussian prediction. All are written for maximizing the objective."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erfcx, log_ndtr, ndtr

from boems_core.base.arrays import Floats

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


@dataclass(frozen=True)
class Acquisition:
    title: str
    value: Callable[[Floats, Floats, float, float], Floats]
    """Of the mean, the standard deviation, the best so far and the exploration, all standardized."""
    exploration: float
    """The default."""
    is_log: bool = False
    samples: bool = False
    """Whether it is given one draw from the posterior in place of the mean."""


ACQUISITIONS = {
    "ei": Acquisition(
        "Expected improvement",
        lambda mean, std, best, margin: log_expected_improvement(mean, std, best + margin),
        exploration=0.0,
        is_log=True,
    ),
    "pi": Acquisition(
        "Probability of improvement",
        lambda mean, std, best, margin: log_ndtr((mean - best - margin) / np.maximum(std, SMALLEST_STD)),
        exploration=0.05,
        is_log=True,
    ),
    "ucb": Acquisition("Upper confidence bound", lambda mean, std, best, width: mean + width * std, 2.0),
    "thompson": Acquisition("Thompson sampling", lambda draw, std, best, _: draw, 0.0, samples=True),
}
