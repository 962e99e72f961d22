"""The distributions that a prediction mixes, each at m points."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import betainc, gammaln, ndtr, ndtri, xlog1py, xlogy

from boems_core.base.arrays import Floats
from boems_core.gp.observations.transforms import LOGARITHM, UNCHANGED, Transform

# A count whose variance is within this ratio of its mean is given just that little more or less.
_NEARLY_POISSON = 1e-6
_MOST_DOUBLINGS = 60


@dataclass(frozen=True, eq=False)
class Bell:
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
        """The mean and the variance, where whatever would pass a limit stays at it."""
        mean, variance = self.transform.moments(self.centre, self.spread)
        if self.transform == UNCHANGED:
            mean = mean + self.spread * (
                _overshoot((low - mean) / self.spread) - _overshoot((mean - high) / self.spread)
            )
        return np.clip(mean, low, high), np.where(low == high, 0.0, variance)

    def widened(self, factors: Floats) -> "Bell":
        return replace(self, spread=self.spread * factors)

    def kept_positive(self) -> "Bell":
        """A normal one becomes the log-normal one of the same mean and variance, as far as it can."""
        if self.transform != UNCHANGED:
            return self
        mean = np.maximum(self.centre, 0.5 * self.spread)
        square = np.log1p((self.spread / mean) ** 2)
        return Bell(np.log(mean) - 0.5 * square, np.sqrt(square), LOGARITHM)


def _overshoot(z: Floats) -> Floats:
    """The mean of max(z − Z, 0) for a standard normal Z."""
    z = np.maximum(z, -40.0)
    return z * ndtr(z) + np.exp(-0.5 * np.minimum(z, 40.0) ** 2) / np.sqrt(2 * np.pi)


@dataclass(frozen=True)
class Dispersion:
    """How a series' counts scatter about their mean m: with the variance ratio·m + excess·m²."""

    ratio: float
    excess: float
    usual_spread: float
    """That of the transformed target, one row ahead. It is the part of a bell's spread that the law replaces."""


@dataclass(frozen=True, eq=False)
class Tally:
    """Counts with a bell's mean: negative binomial, or binomial if they scatter less than Poisson's do."""

    bell: Bell
    dispersion: Dispersion

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        bell, law = self.bell, self.dispersion
        mean, variance = bell.transform.moments(bell.centre, bell.spread)
        scatter = bell.transform.moments(bell.centre, np.minimum(bell.spread, law.usual_spread))[1]
        mean = positive_rate(mean, variance - 0.98 * scatter)
        return mean, law.ratio * mean + law.excess * mean**2 + np.maximum(variance - scatter, 0.0)

    def moments(self, low: Floats | float = 0.0, high: Floats | float = np.inf) -> tuple[Floats, Floats]:
        return np.clip(self._moments[0], low, high), np.where(low == high, 0.0, self._moments[1])

    def cdf(self, y: Floats) -> Floats:
        is_wide, size, chance = _shape(*self._moments)
        count = np.floor(np.maximum(y, 0.0))
        wide = betainc(size, count + 1, 1 - chance)
        narrow = np.where(count >= size, 1.0, betainc(np.maximum(size - count, 1.0), count + 1, 1 - chance))
        return np.where(y < 0, 0.0, np.where(is_wide, wide, narrow))

    def log_density(self, y: Floats) -> Floats:
        return log_mass(y, *self._moments)

    def quantile(self, probability: Floats | float) -> Floats:
        mean, variance = self._moments
        # Cantelli's inequality bounds it on both sides.
        odds = np.sqrt(probability / (1 - probability))
        low = np.maximum(np.ceil(mean - np.sqrt(variance) / odds) - 1, -1.0)
        high = np.ceil(mean + np.sqrt(variance) * odds) + 1
        for _ in range(_MOST_DOUBLINGS):
            if (high - low <= 1).all():
                break
            middle = np.ceil((low + high) / 2)
            below = self.cdf(middle) < probability
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return high

    def widened(self, factors: Floats) -> "Tally":
        return replace(self, bell=self.bell.widened(factors))

    def kept_positive(self) -> "Tally":
        return self


Member = Bell | Tally


def positive_rate(mean: Floats, doubt: Floats | float) -> Floats:
    """The mean of a rate that can't be negative, where it would be normal with the variance `doubt`."""
    spread = np.sqrt(np.maximum(doubt, 1e-12))
    return np.maximum(spread * _overshoot(mean / spread), 1e-4)


def _shape(mean: Floats, variance: Floats) -> tuple[np.ndarray, Floats, Floats]:
    """Whether it is negative binomial, its number of successes or of trials, and its chance of a count."""
    is_wide, gap = variance >= mean, np.maximum(np.abs(variance - mean), _NEARLY_POISSON * mean)
    size = np.where(is_wide, mean**2 / gap, np.floor(mean**2 / gap) + 1)
    return is_wide, size, np.where(is_wide, gap / (mean + gap), mean / size)


def log_mass(y: Floats, mean: Floats, variance: Floats) -> Floats:
    is_wide, size, chance = _shape(mean, variance)
    count = np.maximum(np.rint(y), 0.0)
    rest = np.where(is_wide, size, np.maximum(size - count, 0.0))
    ways = np.where(is_wide, gammaln(count + size) - gammaln(size), gammaln(size + 1) - gammaln(rest + 1))
    mass = ways - gammaln(count + 1) + xlogy(count, chance) + xlog1py(rest, -chance)
    return np.where((y < 0) | (~is_wide & (count > size)), -np.inf, mass)
