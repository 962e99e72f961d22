"""Predictive distributions in the user's units: normal, log-normal, or a weighted mixture of those."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri

from boems_core.arrays import Floats
from boems_core.errors import InputError

_BISECTIONS = 50
_LARGEST_EXPONENT = 300.0


@dataclass(frozen=True, eq=False)
class Predictive:
    """At m points. Member j, or its log if `is_log[j]`, is normal with `centres[j]` and `spreads[j]`."""

    centres: Floats
    spreads: Floats
    is_log: np.ndarray
    weights: Floats

    @classmethod
    def single(cls, centre: Floats, spread: Floats, is_log: bool = False) -> "Predictive":
        return cls(centre[None], spread[None], np.array([is_log]), np.ones(1))

    @classmethod
    def mixture(cls, members: Sequence["Predictive"], weights: Sequence[float]) -> "Predictive":
        shares = np.concatenate([weight * member.weights for member, weight in zip(members, weights, strict=True)])
        return cls(
            np.vstack([member.centres for member in members]),
            np.vstack([member.spreads for member in members]),
            np.concatenate([member.is_log for member in members]),
            shares / shares.sum(),
        )

    def kept_positive(self) -> "Predictive":
        """Each normal member becomes the log-normal one of the same mean and variance, as far as it can."""
        means = np.maximum(self.centres, 0.5 * self.spreads)
        squares = np.log1p((self.spreads / means) ** 2)
        is_log = self.is_log[:, None]
        centres = np.where(is_log, self.centres, np.log(means) - 0.5 * squares)
        spreads = np.where(is_log, self.spreads, np.sqrt(squares))
        return Predictive(centres, spreads, np.ones_like(self.is_log), self.weights)

    def _untransformed(self, values: Floats) -> Floats:
        return np.where(self.is_log[:, None], np.exp(np.minimum(values, _LARGEST_EXPONENT)), values)

    @property
    def _member_means(self) -> Floats:
        return self._untransformed(self.centres + 0.5 * self.is_log[:, None] * self.spreads**2)

    @property
    def mean(self) -> Floats:
        return self.weights @ self._member_means

    @property
    def std(self) -> Floats:
        means, squares = self._member_means, self.spreads**2
        within = np.where(self.is_log[:, None], means**2 * np.expm1(np.minimum(squares, 100.0)), squares)
        return np.sqrt(self.weights @ (within + (means - self.mean) ** 2))

    @property
    def median(self) -> Floats:
        return self.quantile(0.5)

    def _standardized(self, y: Floats) -> Floats:
        logs = np.log(np.where(y > 0, y, 1.0))
        standardized = (np.where(self.is_log[:, None], logs, y) - self.centres) / self.spreads
        return np.where(self.is_log[:, None] & (y <= 0), -np.inf, standardized)

    def cdf(self, y: Floats) -> Floats:
        return self.weights @ ndtr(self._standardized(y))

    def log_density(self, y: Floats) -> Floats:
        jacobian = self.is_log[:, None] * np.log(np.where(y > 0, y, 1.0))
        members = -0.5 * (self._standardized(y) ** 2 + np.log(2 * np.pi)) - np.log(self.spreads) - jacobian
        return logsumexp(members, axis=0, b=self.weights[:, None])

    def quantile(self, probability: float) -> Floats:
        # A mixture's quantile lies between its members'.
        members = self._untransformed(self.centres + ndtri(probability) * self.spreads)
        low, high = members.min(axis=0), members.max(axis=0)
        for _ in range(_BISECTIONS if len(members) > 1 else 0):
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
