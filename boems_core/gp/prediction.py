"""From a belief about the function to a predictive distribution in the user's units."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.data.dataset import Dataset
from boems_core.gp.likelihoods.interface import Latent, Likelihood
from boems_core.gp.likelihoods.propagation import Approximation
from boems_core.gp.likelihoods.tails import expected_outliers
from boems_core.gp.observations.distributions import Normal
from boems_core.gp.observations.observations import Observations
from boems_core.gp.observations.predictive import Outlier, Predictive
from boems_core.gp.observations.transforms import LOGARITHM, UNCHANGED, Angle
from boems_core.gp.solvers.posterior import Posterior

# In logs, the doubt about the function stops at so many of the past's standard deviations, and this much more. Far
# from the rows it would else grow until the mean lay beyond any value that the band holds.
_MOST_DOUBT, _LEAST_CAP = 1.5, 0.7
_SHOWN = 3.0  # in log evidence, for a floor of zero


@dataclass(frozen=True, eq=False)
class Predictor:
    posterior: Posterior
    approximation: Approximation
    likelihood: Likelihood
    """Of new rows."""

    @property
    def _observations(self) -> Observations:
        return self.approximation.likelihood.observed.observations

    @property
    def _dataset(self) -> Dataset:
        return self.approximation.likelihood.observed.dataset

    def white_at(self, x: Floats) -> Floats:
        """The standardized variance of the kernel's own white noise, at these coordinates."""
        return self.posterior.white_at(self._observations.scaling.inputs(x))

    def or_usual(self, errors: Floats | None) -> Floats | None:
        known = self._dataset.errors
        return np.median(known, keepdims=True) if errors is None and known is not None else errors

    def at(
        self,
        x: Floats,
        latent: Latent,
        errors: Floats | None = None,
        noise: bool = True,
        widening: Floats | float = 1.0,
    ) -> Predictive:
        """At the coordinates `x`, where the function is `latent`. It has no floor that is only guessed."""
        observations, (mean, variance), errors = self._observations, latent, self.or_usual(errors)
        if observations.transform.multiplies:
            variance = np.minimum(variance, (_MOST_DOUBT + _LEAST_CAP / observations.scaling.y_scale) ** 2)
        white = self.white_at(x)
        found = self._of_rows(x, Latent(mean, variance + white), errors, widening)
        if noise:
            return found
        lasting = tuple(one for one in found.outliers if one.lasts)
        share, spread = 1 - sum(one.chance for one in lasting), np.sqrt(np.maximum(variance, 1e-12))

        def expected(at: Floats, doubt: Floats | float = 0.0) -> Floats:
            """Noise and passing outliers move the mean, and that much of them stays."""
            rows = self._of_rows(x, Latent(at, white + doubt), errors, 1.0)
            passing = tuple(one._replace(chance=one.chance / share) for one in rows.outliers if not one.lasts)
            return replace(rows, low=-np.inf, high=np.inf, outliers=passing).mean

        if observations.transform.is_positive:
            means = (expected(mean - spread), expected(mean + spread), expected(mean, variance))
            low, high, middle = np.log(np.maximum(means, 1e-100))
            spread = np.clip((high - low) / 2, 1e-9, 2 * _MOST_DOUBT)
            member = Normal(middle - spread**2 / 2, spread * widening, LOGARITHM)
        else:
            transform, normal = (
                UNCHANGED if found.turn else observations.transform,
                observations.normal(x, mean, spread**2),
            )
            inside = transform.admits(middle := expected(mean))
            centre = transform.forward(np.where(inside, middle, transform.inverse(np.ones(1))))
            member = Normal(np.where(inside, centre, normal.centre), normal.spread * widening, transform)
        return replace(found, members=(member,), outliers=lasting, is_whole=False)

    def _of_rows(self, x: Floats, latent: Latent, errors: Floats | None, widening: Floats | float) -> Predictive:
        target, transform, fitted = self._observations.target, self._observations.transform, self.approximation
        ordinary, outliers = self.likelihood.distribution(x, latent, errors, widening), tuple[Outlier, ...]()
        if fitted.outliers.any():
            spread = np.sqrt(ordinary.moments()[1])
            outliers = expected_outliers(fitted.offsets, fitted.outliers, x, latent.mean, errors, spread)
        floor = max(target.low, 0.0) if transform.is_positive and self._dataset.y.min() >= 0 else target.low
        low, high = (np.where(target.closed_at(x), 0.0, limit) for limit in (floor, target.high))
        turn = transform.turn if isinstance(transform, Angle) else 0.0
        return Predictive(
            (ordinary,), np.ones(1), low, high, outliers, target.is_whole or fitted.likelihood.is_whole, turn
        )

    def floored(self, predictive: Predictive) -> Predictive:
        is_guessed = self._observations.target.seems_positive and not predictive.turn
        return predictive.floored(self._shows_a_floor) if is_guessed else predictive

    @cached_property
    def _shows_a_floor(self) -> bool:
        """Whether the rows are much likelier if the target can't be negative: they stop at 0, or avoid it."""
        if self._observations.transform.is_positive:
            return True
        y, normal = self._dataset.y, self._observations.normal(self._dataset.x, *self.posterior.leave_one_out)
        below = np.clip(normal.cdf(np.zeros(len(y))), 1e-300, 1 - 1e-12)
        at_zero = np.minimum(normal.log_density(y) + np.log(np.diff(np.unique(y)).min(initial=np.inf)), 0.0)
        gains = np.where(y > 0, -np.log1p(-below), np.maximum(np.log(below) - at_zero, 0.0))
        return bool(gains[~self.approximation.outliers].sum() > _SHOWN)
