"""Positive amounts with true zeros, such as rain: a power of the amount is normal, and is cut off at 0."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy.special import log_ndtr, ndtr, ndtri

from boems_core.base.arrays import Floats, Mask
from boems_core.base.errors import InputError
from boems_core.gp.likelihoods.gaussian import Gaussian
from boems_core.gp.likelihoods.interface import Latent, Likelihood, Noise, Tilted, matched
from boems_core.gp.observations.distributions import Normal
from boems_core.gp.observations.transforms import Power, normal_scores
from boems_core.gp.rows import Rows

_EXPONENTS = np.geomspace(1 / 8, 4, 41)
_FEWEST_ZEROS = 0.03  # of the rows. Fewer are for outliers to explain.
_FEWEST_VALUES = 20  # With fewer, they are small counts or marks.
_NODES, _NODE_WEIGHTS = leggauss(24)
_REACH = 6.0  # standard deviations


@dataclass(frozen=True, eq=False)
class Censored(Normal):
    def log_density(self, y: Floats) -> Floats:
        return np.where(y == 0, log_ndtr(-self.centre / self.spread), super().log_density(y))

    def moments(self, low: Floats | float = 0.0, high: Floats | float = np.inf) -> tuple[Floats, Floats]:
        start = np.maximum(-self.centre / self.spread, -_REACH)
        width = np.maximum(_REACH - start, 2.0)
        z = start + width * (_NODES[:, None] + 1) / 2
        weights = _NODE_WEIGHTS[:, None] * width / 2 * np.exp(-0.5 * z**2) / np.sqrt(2 * np.pi)
        values = self.transform.inverse(self.centre + z * self.spread)
        mean = np.sum(weights * values, axis=0)
        variance = np.sum(weights * (values - mean) ** 2, axis=0) + ndtr(start) * mean**2
        return np.clip(mean, low, high), np.where(low == high, 0.0, variance)


class Amounts(Gaussian):
    name = "amounts"
    takes_errors = False

    @classmethod
    def transform_for(cls, y: Floats) -> Power:
        """The power under which the positive values look most like the upper part of a normal distribution."""
        if y.min() < 0 or np.sum(y > 0) < 2:
            raise InputError("Amounts are never negative, and at least two are positive. Choose another likelihood.")
        scores, positive = normal_scores(y)[y > 0], y[y > 0] / y.max()
        edge = ndtri(max(np.mean(y == 0), 0.5 / len(y)))

        def misfit(exponent: float) -> float:
            powers = positive**exponent
            above = (scores - edge) / np.linalg.norm(scores - edge)
            return float(
                np.log(np.sum((powers - above * (above @ powers)) ** 2) + 1e-300) / 2
                - Power(exponent).log_slope(positive).mean()
            )

        return Power(round(float(min(_EXPONENTS, key=misfit)), 3))

    @classmethod
    def suits(cls, y: Floats) -> bool:
        return bool(
            y.min() == 0
            and np.sum(y > 0) >= 2
            and np.sum(y == 0) >= max(_FEWEST_ZEROS * len(y), 2)
            and len(np.unique(y)) >= min(_FEWEST_VALUES, len(y) / 4)
        )

    @property
    def needs_cavity(self) -> bool:
        return True

    def first_sites(self) -> Rows:
        return Likelihood.first_sites(self)

    def tilted(self, cavity: Latent) -> Tilted:
        """A zero's site is one of the function with its noise, so that the noise is still fitted with the kernel."""
        (rows, density), is_zero = super().tilted(cavity), self.observed.dataset.y == 0
        noisy = Latent(cavity.mean, cavity.variance + self.scale)
        z = (rows.y - noisy.mean) / np.sqrt(noisy.variance)
        log_mass = log_ndtr(z)
        hazard = np.exp(-0.5 * z**2 - log_mass) / np.sqrt(2 * np.pi)
        narrowed = noisy.variance * np.clip(1 - hazard * (z + hazard), 1e-6, 1.0)
        y, variances = matched(noisy, noisy.mean - hazard * np.sqrt(noisy.variance), narrowed)
        sites = replace(rows, y=np.where(is_zero, y, rows.y), own_noise=np.where(is_zero, variances, 0.0))
        step = self.observed.observations.target.resolution or 1.0
        return Tilted(sites, np.where(is_zero, log_mass - np.log(step), density))

    def distribution(
        self, x: Floats, latent: Latent, errors: Floats | None, widening: Floats | float = 1.0
    ) -> Censored:
        normal = super().distribution(x, latent._replace(variance=latent.variance * widening**2), errors)
        return Censored(normal.centre, normal.spread, normal.transform)

    def refitted(self, cavity: Latent, ordinary: Mask) -> Noise:
        return self.noise
