"""Negative binomial counts, whose mean is the exponential of the function. Without dispersion they are Poisson's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, gammaln

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.gp.likelihoods.interface import Latent
from boems_core.gp.likelihoods.quadrature import ByQuadrature
from boems_core.gp.observations.bounds import are_counts
from boems_core.gp.observations.transforms import LOGARITHM, Rate

# Where three quarters of the counts are larger, a normal noise is as good, and quicker.
_LARGE, _LARGE_IN_MANY_ROWS, _MANY_ROWS = 50, 10, 600
_LEAST_DISPERSION = 1e-7
_MOST_HALVINGS = 60
_MOST_SUMMED = 1_000  # up to such a bound, the mean allows for it exactly


def _log_mass(y: Floats, log_mean: Floats, dispersion: Floats | float) -> Floats:
    size = 1 / np.maximum(dispersion, _LEAST_DISPERSION)
    ways, log_odds = gammaln(y + size) - gammaln(size) - gammaln(y + 1), log_mean - np.log(size)
    return ways + y * log_odds - (y + size) * np.log1p(np.exp(np.minimum(log_odds, 300.0)))


@dataclass(frozen=True, eq=False)
class NegativeBinomial:
    """With the variance mean + dispersion · mean²."""

    mean: Floats
    dispersion: Floats

    def moments(self, low: Floats | float = 0.0, high: Floats | float = np.inf) -> tuple[Floats, Floats]:
        mean = self.mean
        if 0 < np.max(high) <= _MOST_SUMMED:
            counts = np.arange(np.max(high))[:, None]
            mean = np.sum((1 - self.cdf(counts)) * (counts + 1 <= high), axis=0)
        return np.clip(mean, low, high), np.where(low == high, 0.0, self.mean + self.dispersion * self.mean**2)

    def cdf(self, y: Floats) -> Floats:
        size = 1 / np.maximum(self.dispersion, _LEAST_DISPERSION)
        return np.where(y < 0, 0.0, betainc(size, np.floor(np.maximum(y, 0.0)) + 1, size / (size + self.mean)))

    def log_density(self, y: Floats) -> Floats:
        return np.where(y < 0, -np.inf, _log_mass(np.maximum(y, 0.0), np.log(self.mean), self.dispersion))

    def quantile(self, probability: Floats | float) -> Floats:
        mean, variance = self.moments()
        odds = np.sqrt(probability / (1 - probability))  # Cantelli's inequality bounds it on both sides
        low = np.maximum(np.ceil(mean - np.sqrt(variance) / odds) - 1, -1.0)
        high = np.ceil(mean + np.sqrt(variance) * odds) + 1
        if np.ndim(probability) == 2 and (most := self.quantile(np.max(probability)).max()) <= 4 * len(high):
            table = self.cdf(np.arange(most + 1)[:, None])  # for many paths, small counts are quicker looked up
            return np.column_stack(list(map(np.searchsorted, table.T, np.transpose(probability)))).astype(float)
        for _ in range(_MOST_HALVINGS):
            if (high - low <= 1).all():
                break
            middle = np.ceil((low + high) / 2)
            below = self.cdf(middle) < probability
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return high


class Counts(ByQuadrature):
    name = "counts"
    is_whole = True
    medians = {"dispersion": 0.05}  # noqa: RUF012

    @classmethod
    def transform_for(cls, y: Floats) -> Rate:
        if not are_counts(y):
            raise InputError("Counts are whole numbers, and never negative. Choose another likelihood.")
        return Rate(min(float(y.mean()), 0.5))

    @classmethod
    def suits(cls, y: Floats) -> bool:
        return are_counts(y) and bool(np.quantile(y, 0.25) <= (_LARGE if len(y) <= _MANY_ROWS else _LARGE_IN_MANY_ROWS))

    def log_density(self, y: Floats, link: Floats, values: Sequence[float]) -> Floats:
        return _log_mass(y, link, values[0])

    def distribution(
        self, x: Floats, latent: Latent, errors: Floats | None, widening: Floats | float = 1.0
    ) -> NegativeBinomial:
        """The doubt about the rate adds to the dispersion, so that the mean and the variance are exact."""
        rate = self.observed.observations.normal(x, *latent)
        mean = np.maximum(LOGARITHM.moments(rate.centre, rate.spread)[0], 1e-12)
        doubt = np.exp(np.minimum(rate.spread * widening, 10.0) ** 2)
        return NegativeBinomial(mean, (1 + self.values[0]) * doubt - 1)

    def variance_at(self, x: Floats, mean: Floats, errors: Floats | None) -> Floats:
        rate = self.observed.observations.normal(x, mean, np.zeros_like(mean)).quantile(0.5)
        return np.log1p(1 / np.maximum(rate, 1e-12) + self.values[0]) / self.observed.observations.scaling.y_scale**2
