"""The distributions that a prediction mixes, each at m points and in the user's units."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy.special import ndtr, ndtri

from boems_core.base.arrays import Floats
from boems_core.gp.observations.transforms import UNCHANGED, Transform


class Distribution(Protocol):
    def cdf(self, y: Floats) -> Floats: ...

    def log_density(self, y: Floats) -> Floats:
        """At a value that has a probability of its own, such as a count, the log of that."""

    def quantile(self, probability: Floats | float) -> Floats: ...

    def moments(self, low: Floats | float = -np.inf, high: Floats | float = np.inf) -> tuple[Floats, Floats]:
        """The mean and the variance, where whatever would pass a limit stays at it."""


@dataclass(frozen=True, eq=False)
class Normal:
    """The transformed target is normal with this centre and spread."""

    centre: Floats
    spread: Floats
    transform: Transform = UNCHANGED

    def _inside(self, y: Floats) -> tuple[np.ndarray, Floats]:
        """Where the transform admits y, and y with a stand-in elsewhere."""
        admitted = self.transform.admits(y)
        return admitted, np.where(admitted, y, self.transform.inverse(np.ones(1)))

    def _standardized(self, y: Floats) -> Floats:
        admitted, inside = self._inside(y)
        outside = np.where(y < inside, -np.inf, np.inf)
        return np.where(admitted, (self.transform.forward(inside) - self.centre) / self.spread, outside)

    def cdf(self, y: Floats) -> Floats:
        return ndtr(self._standardized(y))

    def log_density(self, y: Floats) -> Floats:
        normal = -0.5 * (self._standardized(y) ** 2 + np.log(2 * np.pi)) - np.log(self.spread)
        return normal + self.transform.log_slope(self._inside(y)[1])

    def quantile(self, probability: Floats | float) -> Floats:
        return self.transform.inverse(self.centre + ndtri(probability) * self.spread)

    def moments(self, low: Floats | float = -np.inf, high: Floats | float = np.inf) -> tuple[Floats, Floats]:
        mean, variance = self.transform.moments(self.centre, self.spread)
        if self.transform == UNCHANGED:
            mean = mean + self.spread * (
                _overshoot((low - mean) / self.spread) - _overshoot((mean - high) / self.spread)
            )
        return np.clip(mean, low, high), np.where(low == high, 0.0, variance)

    def lifted(self) -> "Normal":
        """With its centre at 0 or above."""
        return replace(self, centre=np.maximum(self.centre, 0.0)) if self.transform == UNCHANGED else self


def _overshoot(z: Floats) -> Floats:
    """The mean of max(z − Z, 0) for a standard normal Z."""
    z = np.maximum(z, -40.0)
    return z * ndtr(z) + np.exp(-0.5 * np.minimum(z, 40.0) ** 2) / np.sqrt(2 * np.pi)
