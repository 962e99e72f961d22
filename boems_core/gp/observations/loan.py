"""What a short series borrows from related ones: a pattern over the calendar, and how far they stray from it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from boems_core.base.arrays import Floats
from boems_core.data.calendar import Calendar, EffectGroup
from boems_core.data.dataset import Dataset

GROUPS: tuple[EffectGroup, ...] = ("holidays", "events", "month", "year")
_MOST_ROWS = 300
_NOISE_LOGS = np.linspace(-3.0, 3.0, 7)  # of a series' noise variance over the lenders', in units of LENT_SPREAD
LENT_SPREAD = 1.2
"""Of the log of a borrower's variance about its lenders'."""
_WILD = 6.0  # median distances from the median
_FREE_LEVEL = 1e3  # times the variance of a row


@dataclass(frozen=True)
class Basis:
    """The waves of each season, the longest last, and then the calendar's columns."""

    periods: tuple[float, ...]
    orders: tuple[int, ...]
    calendar: Calendar | None

    def at(self, times: Floats) -> Floats:
        seasons = zip(self.periods, self.orders, strict=True)
        turns = np.concatenate([np.arange(1, order + 1) / period for period, order in seasons])
        waves = np.exp(2j * np.pi * np.outer(times, turns)).view(float)
        if self.calendar is None:
            return waves
        self.calendar.check_reach(times)
        return np.hstack([waves, *(self.calendar.columns(group, times) for group in GROUPS)])


def on_common_scale(y: Floats, multiplies: bool) -> Floats:
    """In logs, series of any size compare. One with zeros is lifted a little."""
    return np.log(y + (y.min() == 0) * max(0.05 * y.mean(), 0.5 * (y == np.rint(y)).all())) if multiplies else y


@dataclass(frozen=True, eq=False)
class Loan:
    """A Gaussian process over series, which the borrower's `times` and `values` narrow down to its own."""

    lenders: int
    odds: float
    """That a further series is like them."""
    multiplies: bool
    """Whether all that follows is in logs."""
    basis: Basis
    known: int
    """How many of its first columns are waves of seasons that the borrower's own rows show."""
    weights: Floats
    """(1 + k, columns): the lenders' mean pattern, then a standard deviation of each way in which they differ."""
    drifts: tuple[tuple[float, float], ...]
    """The variance and the lengthscale of each MAT12 by which they stray from their patterns."""
    noise: float
    slope: float
    """The root mean square of their trends."""
    times: Floats = field(default_factory=lambda: np.empty(0))
    values: Floats = field(default_factory=lambda: np.empty(0))

    def taken_by(self, series: Dataset) -> "Loan | None":
        """None if its rows speak against the pattern, or are long enough to show their own."""
        if self.basis.periods[-1] in series.seasons or (self.multiplies and series.y.min() < 0):
            return None
        rows = np.sort(np.random.default_rng(0).permutation(len(series))[:_MOST_ROWS])
        times, values = series.x[rows, series.time_input], on_common_scale(series.y, self.multiplies)[rows]
        mean = self.basis.at(times) @ self.weights[0]
        rest = values - mean - np.median(values - mean)
        reach = _WILD * max(float(np.median(np.abs(rest))), np.sqrt(self.noise))
        taken = replace(self, times=times, values=mean + np.clip(rest, -reach, reach))
        freer = replace(taken, weights=np.vstack([self.weights, self.weights[0]]))  # with the pattern at any strength
        if taken._fitted[0] + np.log(self.odds) > freer._fitted[0]:
            return taken
        _, factor, solved = freer._fitted
        strength, doubt = 1 + mean @ solved, np.sqrt(abs(1 - mean @ cho_solve(factor, mean)))
        return freer if strength > 2 * doubt else None

    def _ways(self, times: Floats) -> Floats:
        """A season that the borrower knows may have any shape, and so says nothing of the others."""
        columns, known = self.basis.at(times), self.weights[0, : self.known]
        free = columns[:, : self.known] * np.sqrt(known @ known / max(self.known, 1))
        return np.hstack([columns @ self.weights[1:].T, free])

    def _covariance(self, first: Floats, second: Floats) -> Floats:
        left, right, apart = self._ways(first), self._ways(second), np.abs(first[:, None] - second)
        return left @ right.T + self._level + sum(size * np.exp(-apart / length) for size, length in self.drifts)

    @property
    def _level(self) -> float:
        return _FREE_LEVEL * (self.noise + sum(size for size, _ in self.drifts))

    @cached_property
    def _fitted(self) -> tuple[float, tuple[Floats, bool], Floats]:
        """Under the likeliest size of its own noise: the log evidence, the rows' factor, and their solve."""
        rest = self.values - self.basis.at(self.times) @ self.weights[0]
        rest, prior, found = rest - rest.mean(), self._covariance(self.times, self.times), []
        for log in _NOISE_LOGS:
            factor = cho_factor(prior + self.noise * np.exp(LENT_SPREAD * log) * np.eye(len(rest)))
            solved = cho_solve(factor, rest)
            found.append((-0.5 * (rest @ solved + log**2) - np.log(np.diag(factor[0])).sum(), factor, solved))
        return max(found, key=lambda one: one[0])

    @cached_property
    def own_weights(self) -> Floats:
        ways = self.weights[1:]
        return self.weights[0] + ways.T @ ways @ (self.basis.at(self.times).T @ self._fitted[2])

    def pattern(self, times: Floats) -> Floats:
        return self.basis.at(times) @ self.own_weights

    def doubt(self, times: Floats) -> Floats:
        """The variance of the borrower's curve, were it to stray as the lenders do."""
        cross, ways = self._covariance(self.times, times), self._ways(times)
        prior = np.sum(ways**2, axis=1) + self._level + sum(size for size, _ in self.drifts)
        return np.maximum(prior - np.sum(cross * cho_solve(self._fitted[1], cross), axis=0), 1e-300)

    def correlations(self, times: Floats) -> Floats:
        """Of that doubt."""
        cross, spreads = self._covariance(self.times, times), np.sqrt(self.doubt(times))
        joint = self._covariance(times, times) - cross.T @ cho_solve(self._fitted[1], cross)
        return joint / np.outer(spreads, spreads)
