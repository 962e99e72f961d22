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
_SHOWN = 2.0  # in log evidence, for a limit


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
        turn = transform.turn if isinstance(transform, Angle) else 0.0
        limits = (-np.inf, np.inf) if turn else (floor, target.high)
        low, high = (np.where(target.closed_at(x), 0.0, limit) for limit in limits)
        return Predictive(
            (ordinary,), np.ones(1), low, high, outliers, target.is_whole or fitted.likelihood.is_whole, turn
        )

    def limited(self, predictive: Predictive, has_floor: bool = False) -> Predictive:
        """Within the limits that are only guessed. Another model may have shown that the target `has_floor`."""
        if not self._observations.target.seems_positive or predictive.turn:
            return predictive
        if self._shows_a_ceiling:
            most = self._dataset.y.max()
            predictive = replace(
                predictive, high=np.where(predictive.mean < most, np.minimum(predictive.high, most), predictive.high)
            )
        return predictive.floored(has_floor or self._shows_a_floor)

    @cached_property
    def _left_out(self) -> tuple[Floats, Normal]:
        """The ordinary rows, and what the others expect of each."""
        ordinary, (mean, variance) = ~self.approximation.outliers, self.posterior.leave_one_out
        return self._dataset.y[ordinary], self._observations.normal(
            self._dataset.x[ordinary], mean[ordinary], variance[ordinary]
        )

    @cached_property
    def _shows_a_floor(self) -> bool:
        """Whether the rows are likelier if they can't be negative: they avoid 0, stop at it, or calm down near it."""
        if self._observations.transform.is_positive or self._dataset.y.max() <= 1:  # or they are shares
            return True
        y, normal = self._left_out
        below = np.clip(normal.cdf(np.zeros(len(y))), 1e-300, 1 - 1e-12)
        at_zero = np.minimum(normal.log_density(y) + np.log(np.diff(np.unique(y)).min(initial=np.inf)), 0.0)
        gains = np.where(y > 0, -np.log1p(-below), np.maximum(np.log(below) - at_zero, 0.0))
        # With a variance that is proportional to the level, as a count's is.
        logs = np.log(np.maximum(normal.centre, normal.spread))
        calming = 0.5 * (y - normal.centre) ** 2 @ -np.expm1(logs.mean() - logs) / np.mean(normal.spread**2)
        return bool(gains.sum() + max(calming, 0.0) > _SHOWN)

    @cached_property
    def _shows_a_ceiling(self) -> bool:
        """Whether whole numbers have kept to their largest, as marks and answers of yes or no do."""
        if not self._observations.target.is_whole or self.likelihood.is_whole:
            return False
        y, normal = self._left_out
        return bool(-np.log(normal.cdf(np.full(len(y), self._dataset.y.max() + 0.5)) + 1e-300).sum() > _SHOWN)
