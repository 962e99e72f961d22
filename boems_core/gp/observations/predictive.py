"""A predictive distribution in the user's units: a weighted mixture, kept within the target's limits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.gp.observations.members import Bell, Member, Tally
from boems_core.gp.observations.transforms import UNCHANGED, Transform

_BISECTIONS = 50


@dataclass(frozen=True, eq=False)
class Predictive:
    """At m points. Whatever would pass `low` or `high` stays at it; where they are equal, the value is certain."""

    members: tuple[Member, ...]
    weights: Floats
    low: Floats | float = -np.inf
    high: Floats | float = np.inf
    strays: tuple[tuple[float, Bell], ...] = ()
    """Outliers, each with its probability. They widen the band, but `mean` and `std` are an ordinary row's."""

    @classmethod
    def single(cls, centre: Floats, spread: Floats, transform: Transform = UNCHANGED) -> "Predictive":
        return cls((Bell(centre, spread, transform),), np.ones(1))

    @classmethod
    def mixture(cls, parts: Sequence["Predictive"], weights: Sequence[float]) -> "Predictive":
        """Of parts that have the same limits."""
        shares = np.concatenate([weight * part.weights for part, weight in zip(parts, weights, strict=True)])
        members = tuple(member for part in parts for member in part.members)
        return replace(parts[0], members=members, weights=shares / shares.sum())

    @property
    def is_whole(self) -> bool:
        return isinstance(self.members[0], Tally)

    def kept_positive(self) -> "Predictive":
        return replace(self, members=tuple(member.kept_positive() for member in self.members))

    def widened(self, factors: Floats) -> "Predictive":
        return replace(self, members=tuple(member.widened(factors) for member in self.members))

    @cached_property
    def _moments(self) -> Floats:
        """(2, members, m): means and variances."""
        return np.stack([member.moments(self.low, self.high) for member in self.members], axis=1)

    @cached_property
    def _everything(self) -> tuple[tuple[Member, ...], Floats]:
        chances = [chance for chance, _ in self.strays]
        return (*self.members, *(bell for _, bell in self.strays)), np.append(
            (1 - sum(chances)) * self.weights, chances
        )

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
        members, weights = self._everything
        within = weights @ np.array([member.cdf(y) for member in members])
        return np.where(y < self.low, 0.0, np.where(y >= self.high, 1.0, within))

    def log_density(self, y: Floats) -> Floats:
        """For a count, or a value that is certain, the log of its probability."""
        members, weights = self._everything
        density = logsumexp([member.log_density(y) for member in members], axis=0, b=weights[:, None])
        return np.where((self.low == self.high) & (y == self.low), 0.0, density)

    def quantile(self, probability: float) -> Floats:
        # A mixture's quantile lies between its members'.
        own = np.clip([member.quantile(probability) for member in self._everything[0]], self.low, self.high)
        low, high = own.min(axis=0), own.max(axis=0)
        if self.is_whole:
            low, high = np.ceil(low) - 1, np.minimum(np.ceil(high), np.floor(self.high))
        for _ in range(_BISECTIONS if len(own) > 1 else 0):
            # Halving the ratio copes with ends that are many powers of ten apart.
            middle = np.where(low > 0, np.sqrt(np.abs(low)) * np.sqrt(np.abs(high)), 0.5 * (low + high))
            if self.is_whole:
                if (high - low <= 1).all():
                    break
                middle = np.clip(np.rint(middle), low + 1, high)
            below = self.cdf(middle) < probability
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        if self.is_whole:
            return high + 0.0  # not −0
        return np.where(low == self.low, low, np.where(high == self.high, high, 0.5 * (low + high)))

    def interval(self, level: float = 95.0) -> tuple[Floats, Floats]:
        """The central band that holds `level` percent."""
        check_level(level)
        return self.quantile(0.5 - level / 200), self.quantile(0.5 + level / 200)


def check_level(level: float) -> None:
    if not 1 <= level < 100:
        raise InputError(f"The level is a percentage from 1 to below 100, such as 95, not {level:g}.")
