"""A likelihood from a user's function, which gives a distribution of scipy.stats for each value of the model."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import logsumexp, ndtr

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError, NumericalError
from boems_core.gp.likelihoods.interface import Latent, Likelihood
from boems_core.gp.likelihoods.quadrature import ByQuadrature
from boems_core.gp.observations.transforms import UNCHANGED, Rate, Transform

LINKS = ("identity", "log")
_SCORES = np.linspace(-4, 4, 41)
_WEIGHTS = np.exp(-0.5 * _SCORES**2) / np.exp(-0.5 * _SCORES**2).sum()


def _log_density(given: Any, y: Floats) -> Floats:
    return given.logpmf(y) if hasattr(given, "logpmf") else given.logpdf(y)


@dataclass(frozen=True, eq=False)
class Compound:
    """A mixture of the user's distributions, one for each of some values of the function: (nodes, m)."""

    given: Any

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        """(values, m): quantiles of each, all in their order, and their probabilities."""
        values = self.given.ppf(ndtr(_SCORES)[:, None, None]).reshape(len(_SCORES) ** 2, -1)
        order = np.argsort(values, axis=0)
        return np.take_along_axis(values, order, axis=0), np.outer(_WEIGHTS, _WEIGHTS).ravel()[order]

    def cdf(self, y: Floats) -> Floats:
        return _WEIGHTS @ self.given.cdf(y)

    def log_density(self, y: Floats) -> Floats:
        return logsumexp(_log_density(self.given, y), axis=0, b=_WEIGHTS[:, None])

    def quantile(self, probability: Floats | float) -> Floats:
        values, weights = self._table
        wanted = np.transpose(probability + np.zeros(values.shape[1]))
        return np.transpose(list(map(np.interp, wanted, (weights.cumsum(axis=0) - weights / 2).T, values.T)))

    def moments(self, low: Floats | float = -np.inf, high: Floats | float = np.inf) -> tuple[Floats, Floats]:
        values, weights = np.clip(self._table[0], low, high), self._table[1]
        mean = np.sum(weights * values, axis=0)
        return mean, np.sum(weights * (values - mean) ** 2, axis=0)


def own_likelihood(title: str, function: Callable[..., Any], link: str) -> type[Likelihood]:
    """Raises InputError unless `function` gives a frozen distribution from an array and its own positive values."""
    try:
        defaults = {name: one.default for name, one in list(inspect.signature(function).parameters.items())[1:]}
        starts = {name: 1.0 if one is inspect.Parameter.empty else float(one) for name, one in defaults.items()}
        tried = function(np.full(3, 0.5), *starts.values())
        is_sound = min(starts.values(), default=1.0) > 0 and np.isfinite(_log_density(tried, tried.ppf(0.5))).all()
    except Exception as error:
        raise InputError(
            f"The likelihood {title} must give a distribution of scipy.stats for an array ({error})."
        ) from error
    if not is_sound:
        raise InputError(f"The parameters of the likelihood {title} must be positive, and give it a density.")

    class Own(ByQuadrature):
        name, medians = title, starts
        takes_outliers, is_whole = False, hasattr(tried, "logpmf")

        @classmethod
        def transform_for(cls, y: Floats) -> Transform:
            return (
                UNCHANGED if link == "identity" else Rate(0.0 if y.min() > 0 else float(min(y.mean(), y[y > 0].min())))
            )

        def _given(self, link: Floats, values: Sequence[float]) -> Any:
            try:
                return function(self.observed.observations.transform.inverse(link), *values)
            except Exception as error:
                raise NumericalError(f"the likelihood {title} raised {type(error).__name__}: {error}") from error

        def log_density(self, y: Floats, link: Floats, values: Sequence[float]) -> Floats:
            return _log_density(self._given(link, values), y)

        def distribution(
            self, x: Floats, latent: Latent, errors: Floats | None, widening: Floats | float = 1.0
        ) -> Compound:
            normal = self.observed.observations.normal(x, *latent)
            return Compound(self._given(normal.centre + _SCORES[:, None] * normal.spread * widening, self.values))

        def variance_at(self, x: Floats, mean: Floats, errors: Floats | None) -> Floats:
            observations = self.observed.observations
            normal = observations.normal(x, mean, np.zeros_like(mean))
            spread = np.ptp(self._given(normal.centre, self.values).ppf(ndtr([[-1.0], [1.0]])), axis=0) / 2
            return observations.own_noise(spread, normal.quantile(0.5)) + 1e-6

    return Own
