"""The tree-structured Parzen estimator (Bergstra et al. 2011): densities of the good and the bad trials."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri

from boems_core.base.arrays import Floats
from boems_core.lab.bayesopt.space import Space
from boems_core.lab.bayesopt.trials import History

_GOOD_SHARE = 0.2
_MOST_GOOD = 25
_NARROWEST = 0.03


@dataclass(frozen=True, eq=False)
class Density:
    """Over the unit cube: a truncated normal bump at each trial, and a uniform part that counts as one more."""

    space: Space
    centres: Floats

    @property
    def _widths(self) -> Floats:
        """Scott's rule. The uniform part's spread is mixed in, or a few close trials would freeze the search."""
        count, dims = self.centres.shape
        scatter = count * self.centres.var(axis=0) if count else np.zeros(dims)
        spread = np.sqrt((scatter + 1 / 12) / (count + 1))
        return np.maximum(0.7 * spread * (count + 1) ** (-1 / (dims + 4)), _NARROWEST)

    @property
    def _levels(self) -> Floats:
        return np.where(self.space.is_ordered, 1, [p.count for p in self.space.parameters])

    @property
    def _switch_chance(self) -> float:
        """The chance that a bump draws its category afresh."""
        return 1 / (len(self.centres) + 1)

    def log_density(self, x: Floats) -> Floats:
        widths, offsets = self._widths, x[:, None] - self.centres
        inside = ndtr((1 - self.centres) / widths) - ndtr(-self.centres / widths)
        normal = -0.5 * (offsets / widths) ** 2 - np.log(widths * inside * math.sqrt(math.tau))
        categorical = np.log(self._switch_chance + (1 - self._switch_chance) * self._levels * (offsets == 0))
        bumps = np.where(self.space.is_ordered, normal, categorical).sum(axis=2)
        return logsumexp(np.column_stack([bumps, np.zeros(len(x))]), axis=1) - math.log(len(self.centres) + 1)

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        chosen, widths = rng.integers(len(self.centres) + 1, size=count), self._widths
        centres = self.centres[np.minimum(chosen, len(self.centres) - 1)]
        normal = centres + widths * ndtri(rng.uniform(ndtr(-centres / widths), ndtr((1 - centres) / widths)))
        switches = ~self.space.is_ordered & (rng.random(centres.shape) < self._switch_chance)
        is_uniform = switches | (chosen == len(self.centres))[:, None]
        bumps = np.where(self.space.is_ordered, np.clip(normal, 0, 1), centres)
        return self.space.snap(np.where(is_uniform, rng.random(centres.shape), bumps))


def good_and_bad(space: Space, history: History) -> tuple[Density, Density]:
    """Failed trials count as bad, and so do those under way."""
    count = min(math.ceil(_GOOD_SHARE * history.successes), _MOST_GOOD)
    good, bad = np.split(history.x[history.ranking], [count])
    return Density(space, good), Density(space, np.vstack([bad, history.pending]))
