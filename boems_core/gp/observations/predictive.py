"""Predictive distributions in the user's units: a normal one seen through a transform, or a mixture of those."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri

from boems_core.arrays import Floats
from boems_core.errors import InputError
from boems_core.gp.observations.transforms import LOGARITHM, UNCHANGED, Transform

_BISECTIONS = 50


class Bell(NamedTuple):
    """At each of m points, the transformed target is normal with this centre and spread."""

    centre: Floats
    spread: Floats
    transform: Transform

    def _inside(self, y: Floats) -> tuple[np.ndarray, Floats]:
        """Where the transform admits y, and y with a stand-in elsewhere."""
        admitted = self.transform.admits(y)
        return admitted, np.where(admitted, y, self.transform.inverse(np.zeros(1)))

    def standardized(self, y: Floats) -> Floats:
        admitted, inside = self._inside(y)
        outside = np.where(y < inside, -np.inf, np.inf)
        return np.where(admitted, (self.transform.forward(inside) - self.centre) / self.spread, outside)

    def log_density(self, y: Floats) -> Floats:
        normal = -0.5 * (self.standardized(y) ** 2 + np.log(2 * np.pi)) - np.log(self.spread)
        return normal + self.transform.log_slope(self._inside(y)[1])

    def kept_positive(self) -> "Bell":
        """A normal one becomes the log-normal one of the same mean and variance, as far as it can."""
        if self.transform != UNCHANGED:
            return self
        mean = np.maximum(self.centre, 0.5 * self.spread)
        square = np.log1p((self.spread / mean) ** 2)
        return Bell(np.log(mean) - 0.5 * square, np.sqrt(square), LOGARITHM)


@dataclass(frozen=True, eq=False)
class Predictive:
    members: tuple[Bell, ...]
    weights: Floats

    @classmethod
    def single(cls, centre: Floats, spread: Floats, transform: Transform = UNCHANGED) -> "Predictive":
        return cls((Bell(centre, spread, transform),), np.ones(1))

    @classmethod
    def mixture(cls, parts: Sequence["Predictive"], weights: Sequence[float]) -> "Predictive":
        shares = np.concatenate([weight * part.weights for part, weight in zip(parts, weights, strict=True)])
        return cls(tuple(member for part in parts for member in part.members), shares / shares.sum())

    def kept_positive(self) -> "Predictive":
        return replace(self, members=tuple(member.kept_positive() for member in self.members))

    def widened(self, factors: Floats) -> "Predictive":
        return replace(self, members=tuple(one._replace(spread=one.spread * factors) for one in self.members))

    @cached_property
    def _moments(self) -> Floats:
        """(2, members, m): means and variances."""
        return np.stack([one.transform.moments(one.centre, one.spread) for one in self.members], axis=1)

    @property
    def mean(self) -> Floats:
        return self.weights @ self._moments[0]

    @property
    def std(self) -> Floats:
        means, variances = self._moments
        return np.sqrt(self.weights @ (variances + (means - self.mean) ** 2))

    @property
    def median(self) -> Floats:
        return self.quantile(0.5)

    def cdf(self, y: Floats) -> Floats:
        return self.weights @ ndtr([member.standardized(y) for member in self.members])

    def log_density(self, y: Floats) -> Floats:
        return logsumexp([member.log_density(y) for member in self.members], axis=0, b=self.weights[:, None])

    def quantile(self, probability: float) -> Floats:
        # A mixture's quantile lies between its members'.
        own = np.array([one.transform.inverse(one.centre + ndtri(probability) * one.spread) for one in self.members])
        low, high = own.min(axis=0), own.max(axis=0)
        for _ in range(_BISECTIONS if len(own) > 1 else 0):
            # Halving the ratio copes with ends that are many powers of ten apart.
            middle = np.where(low > 0, np.sqrt(np.abs(low)) * np.sqrt(np.abs(high)), 0.5 * (low + high))
            below = self.cdf(middle) < probability
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return 0.5 * (low + high)

    def interval(self, level: float = 95.0) -> tuple[Floats, Floats]:
        """The central band that holds `level` percent."""
        check_level(level)
        return self.quantile(0.5 - level / 200), self.quantile(0.5 + level / 200)


def check_level(level: float) -> None:
    if not 1 <= level < 100:
        raise InputError(f"The level is a percentage from 1 to below 100, such as 95, not {level:g}.")
