"""Heavy tails for any likelihood: now and then a row is an outlier, which lies at a Cauchy distance from the rest.

Outliers may come in runs, as in a shock. A fit takes the likeliest set of them, and its evidence counts the sets that
differ from that one by single rows too.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import betaln

from boems_core.base.arrays import Floats, Mask
from boems_core.gp.likelihoods.interface import Latent, Likelihood
from boems_core.gp.observations.observations import Observed, filled
from boems_core.gp.rows import Rows

OUTLIER_VARIANCE = 100.0
"""Of an outlier's site, in standardized units. It leaves the row no weight to speak of."""
# Beta priors, as counts of yes and no: that a run of outliers begins at a row, and that it goes on.
_BEGINS, _GOES_ON = np.array([1.0, 30.0]), np.array([0.5, 2.0])
_NARROWEST = 3.0  # the Cauchy distribution's width, in standard deviations of an ordinary row
_ROUNDS = 3
_MOST_OUTLIERS = 0.5  # of the rows. More would be the rule.


def down_weighted(sites: Rows, outliers: Mask) -> Rows:
    if not outliers.any():
        return sites
    # A site of little weight may have a target far off, which is no stand-in for its neighbour's.
    y = np.where(outliers, filled(np.clip(sites.y, -1e3, 1e3), outliers | (sites.variances(0.0) > 1)), sites.y)
    return replace(sites, y=y, own_noise=np.where(outliers, OUTLIER_VARIANCE, sites.variances(0.0)))


@dataclass(frozen=True, eq=False)
class Offsets:
    """How far each row is from what the others expect of it."""

    likelihood: Likelihood
    cavity: Latent

    @cached_property
    def usual_doubt(self) -> float:
        return float(np.median(self.cavity.variance))

    def scale_at(self, x: Floats, mean: Floats, errors: Floats | None) -> tuple[Floats, Floats]:
        """An ordinary row's mean and standard deviation, in the user's units, where the function has this mean."""
        latent = Latent(mean, np.full(len(mean), self.usual_doubt))
        expected, variance = self.likelihood.distribution(x, latent, errors).moments()
        return expected, np.sqrt(variance + self.likelihood.observed.observations.target.resolution**2 / 12 + 1e-300)

    @cached_property
    def scale(self) -> tuple[Floats, Floats]:
        data = self.likelihood.observed.dataset
        return self.scale_at(data.x, self.cavity.mean, data.errors)

    @cached_property
    def sizes(self) -> Floats:
        return np.clip((self.likelihood.observed.dataset.y - self.scale[0]) / self.scale[1], -1e100, 1e100)


@dataclass(frozen=True, eq=False)
class Contamination:
    """The odds of each set of outliers, where the cavities stay as they are. `ordinary` has each row's log density."""

    offsets: Offsets
    ordinary: Floats

    @property
    def _observed(self) -> Observed:
        return self.offsets.likelihood.observed

    def _as_outliers(self, outliers: Mask) -> Floats:
        """Each row's log density, were it one."""
        sizes, spread, data = self.offsets.sizes, self.offsets.scale[1], self._observed.dataset
        width = max(float(np.median(np.abs(sizes[outliers]))), _NARROWEST) if outliers.any() else _NARROWEST
        density = 1 / (np.pi * width * spread * (1 + (sizes / width) ** 2))
        step = self._observed.observations.target.resolution
        if data.is_series:  # a stuck sensor repeats its value
            repeats = np.append(False, outliers[:-1] & (np.diff(data.y) == 0))
            density[repeats] = 0.5 / np.maximum(spread[repeats], step)
        if step and data.y.min() == 0:  # a closed shop's zeros have a probability, as the rival likelihoods' do
            share = (np.sum(data.y[outliers] == 0) + 0.5) / (outliers.sum() + 1)
            density = np.where(data.y == 0, share / step, (1 - share) * density)
        return np.where(self._observed.protected, -np.inf, np.log(density + 1e-300))

    def _transitions(self, outliers: Mask) -> Floats:
        """(2, 2): after an ordinary row and after an outlier, how many outliers came, and how many other rows."""
        after = np.append(False, outliers[:-1]) & self._observed.dataset.is_series
        return np.bincount(2 * after + ~outliers, minlength=4).reshape(2, 2).astype(float)

    def _log_odds(self, outliers: Mask, expected: float = 0.0) -> Floats:
        """That each row is an outlier, given the others. At least the share `expected` is taken to begin a run."""
        counts = self._transitions(outliers) + np.array([_BEGINS, _GOES_ON])
        counts[0, 0] = max(counts[0, 0], expected * len(outliers))
        logs = np.log(counts / counts.sum(axis=1, keepdims=True))
        prior = np.full(len(outliers), logs[0, 0] - logs[0, 1])
        if self._observed.dataset.is_series:
            prior[1:] = (logs[:, 0] - logs[:, 1])[outliers[:-1].astype(int)]
            prior[:-1] += (logs[1] - logs[0])[(~outliers[1:]).astype(int)]
        return np.where(self._observed.refused, np.inf, prior + self._as_outliers(outliers) - self.ordinary)

    def log_density(self, outliers: Mask) -> float:
        """Of all rows, each given the others, with this set's prior."""
        if not outliers.any():
            return float(self.ordinary.sum())
        priors = np.array([_BEGINS, _GOES_ON])
        prior = np.sum(betaln(*(priors + self._transitions(outliers)).T) - betaln(*priors.T))
        others = np.log1p(np.exp(-np.abs(self._log_odds(outliers)))).sum()
        return float(np.where(outliers, self._as_outliers(outliers), self.ordinary).sum() + prior + others)

    def likeliest(self, start: Mask) -> Mask:
        found, sizes = start, self.offsets.sizes
        for turn in range(_ROUNDS):
            # Outliers that are too few to be believed singly may be believed together.
            odds = self._log_odds(found, expected=0.0 if turn else _BEGINS[0] / _BEGINS.sum())
            found = odds > 0
            # A far row pulls the function towards itself, so that its neighbours seem to err the other way.
            new = np.where(found & ~start, sizes, 0.0)
            for other in (np.roll(new, shift) for shift in (-2, -1, 1, 2) if self._observed.dataset.is_series):
                found &= ~((new * other < 0) & (np.abs(other) > np.abs(new))) | self._observed.refused
        return found if found.mean() <= _MOST_OUTLIERS else start
