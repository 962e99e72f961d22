"""A predictive distribution in the user's units: a weighted mixture, kept within the target's limits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from scipy.special import logsumexp

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.gp.observations.distributions import Distribution, Normal
from boems_core.gp.observations.transforms import UNCHANGED, Transform

_BISECTIONS = 50
_ROUNDING_MATTERS = 1e-6  # A smaller probability of a whole number is lost in a difference of two cdfs.


class Outlier(NamedTuple):
    """A way in which a row may be out of the ordinary."""

    chance: float
    distribution: Normal
    lasts: bool = False
    """Whether it is a new level, which holds for all rows ahead or for none."""


@dataclass(frozen=True, eq=False)
class Predictive:
    """At m points. Whatever would pass `low` or `high` stays at it; where they are equal, the value is certain."""

    members: tuple[Distribution, ...]
    weights: Floats
    """They sum to 1, and share what chance the `outliers` leave."""
    low: Floats | float = -np.inf
    high: Floats | float = np.inf
    outliers: tuple[Outlier, ...] = ()
    is_whole: bool = False
    """Whether values are rounded to whole numbers."""
    turn: float = 0.0
    """Of an angle, which is told within half a turn of its mean."""

    @classmethod
    def single(cls, centre: Floats, spread: Floats, transform: Transform = UNCHANGED) -> "Predictive":
        return cls((Normal(centre, spread, transform),), np.ones(1))

    @classmethod
    def mixture(cls, parts: Sequence["Predictive"], weights: Sequence[float]) -> "Predictive":
        """Within the first part's limits."""
        shares, first = np.divide(weights, sum(weights)), parts[0]
        members = tuple(member for part in parts for member in part.members)
        if first.turn:
            members = tuple(replace(one, centre=first.nearest(one.centre)) for one in cast(Sequence[Normal], members))
        pairs = list(zip(parts, shares, strict=True))
        ordinary = np.concatenate([share * part.ordinary_chance * part.weights for part, share in pairs])
        outliers = tuple(one._replace(chance=share * one.chance) for part, share in pairs for one in part.outliers)
        is_whole = any(part.is_whole for part in parts)
        return replace(first, members=members, weights=ordinary / ordinary.sum(), outliers=outliers, is_whole=is_whole)

    @property
    def ordinary_chance(self) -> float:
        return 1 - sum(one.chance for one in self.outliers)

    def floored(self, is_shown: bool) -> "Predictive":
        """For a target that was never negative. Unless the rows have shown that it can't be, it may go on below 0."""
        if not is_shown:
            return replace(self, low=np.where(self.mean > 0, np.maximum(self.low, 0.0), self.low))
        members = tuple(one.lifted() if isinstance(one, Normal) else one for one in self.members)
        return replace(self, members=members, low=np.maximum(self.low, 0.0))

    def nearest(self, y: Floats) -> Floats:
        """The same values, each angle by the name that lies nearest to the mean."""
        return y - self.turn * np.rint((y - self.mean) / self.turn) if self.turn else y

    @cached_property
    def _everything(self) -> tuple[tuple[Distribution, ...], Floats]:
        weights = np.append(self.ordinary_chance * self.weights, [one.chance for one in self.outliers])
        return (*self.members, *(one.distribution for one in self.outliers)), weights

    @cached_property
    def _moments(self) -> Floats:
        """(2, parts, m): means and variances."""
        # A normal model of whole numbers has the right mean with what it spills over their ceiling.
        high = np.where(self.is_whole & (self.high > self.low), self.high + 1, self.high)
        return np.stack(
            [part.moments(self.low, high if isinstance(part, Normal) else self.high) for part in self._everything[0]],
            axis=1,
        )

    @property
    def mean(self) -> Floats:
        return np.minimum(self._everything[1] @ self._moments[0], self.high)

    @property
    def std(self) -> Floats:
        means, variances = self._moments
        return np.sqrt(self._everything[1] @ (variances + (means - self.mean) ** 2))

    @property
    def median(self) -> Floats:
        return self.quantile(0.5)

    def cdf(self, y: Floats) -> Floats:
        parts, weights = self._everything
        within = weights @ np.array([part.cdf(np.floor(y) + 0.5 if self.is_whole else y) for part in parts])
        return np.where(y < self.low, 0.0, np.where(y >= self.high, 1.0, within))

    def log_density(self, y: Floats) -> Floats:
        """For a count, or a value that is certain, the log of its probability."""
        parts, weights = self._everything
        density = logsumexp([part.log_density(y) for part in parts], axis=0, b=weights[:, None])
        if self.is_whole:
            mass = self.cdf(y) - self.cdf(y - 1)
            density = np.log(mass, out=density, where=mass > _ROUNDING_MATTERS)
        return np.where((self.low == self.high) & (y == self.low), 0.0, density)

    def quantile(self, probability: float) -> Floats:
        # A mixture's quantile lies between its members'.
        own = np.clip([member.quantile(probability) for member in self._everything[0]], self.low, self.high)
        low, high = own.min(axis=0), own.max(axis=0)
        if self.is_whole:
            low, high = np.floor(low) - 1, np.minimum(np.ceil(high), np.floor(self.high))
        for _ in range(_BISECTIONS if len(own) > 1 or self.is_whole else 0):
            # Halving the ratio copes with ends that are many powers of ten apart.
            middle = np.where(low > 0, np.sqrt(np.abs(low)) * np.sqrt(np.abs(high)), 0.5 * (low + high))
            if self.is_whole:
                if (high - low <= 1).all():
                    break
                middle = np.clip(np.rint(middle), low + 1, high)
            below = self.cdf(middle) < probability
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        if self.is_whole:
            return np.maximum(high, np.ceil(self.low)) + 0.0  # not −0
        return np.where(low == self.low, low, np.where(high == self.high, high, 0.5 * (low + high)))

    def interval(self, level: float = 95.0) -> tuple[Floats, Floats]:
        """The central band that holds `level` percent."""
        check_level(level)
        return self.quantile(0.5 - level / 200), self.quantile(0.5 + level / 200)


def check_level(level: float) -> None:
    if not 1 <= level < 100:
        raise InputError(f"The level is a percentage from 1 to below 100, such as 95, not {level:g}.")
