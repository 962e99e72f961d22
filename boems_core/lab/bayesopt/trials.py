"""What a method is given: the settings, and the trials so far."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.lab.bayesopt.space import Point, Space

DIRECTIONS = {"minimize": -1.0, "maximize": 1.0}

# Points closer than this in the unit cube count as the same.
_SAME = 1e-6
# A trial under way keeps others this far off, along at least one parameter.
ELBOW_ROOM = 0.05


class Trial(NamedTuple):
    point: Point
    value: float | None
    """None if the trial failed."""


@dataclass(frozen=True)
class TrialPlan:
    """The arguments of `Optimizer`, which documents and checks them."""

    space: Space
    method: str = "gp"
    direction: str = "minimize"
    acquisition: str = "ei"
    kernel: str | None = None
    noise: float | None = None
    exploration: float | None = None
    initial: int | None = None
    seed: int = 0

    @property
    def sign(self) -> float:
        return DIRECTIONS[self.direction]


@dataclass(frozen=True, eq=False)
class History:
    """`x` (n, d) and `gains` (n,), where higher is better and NaN is a failure. `pending` awaits its values."""

    x: Floats
    gains: Floats
    pending: Floats

    @classmethod
    def of(cls, plan: TrialPlan, trials: Sequence[Trial], pending: Sequence[Point] = ()) -> "History":
        def places(points: Sequence[Point]) -> Floats:
            return np.reshape([plan.space.encode(point) for point in points], (-1, len(plan.space)))

        gains = [math.nan if value is None else plan.sign * value for _, value in trials]
        return cls(places([point for point, _ in trials]), np.array(gains), places(pending))

    def __len__(self) -> int:
        return len(self.x) + len(self.pending)

    @property
    def successes(self) -> int:
        return int(np.isfinite(self.gains).sum())

    @property
    def ranking(self) -> np.ndarray:
        """From the best trial to the worst, then the failures. The earlier of two ties comes first."""
        return np.argsort(-self.gains, kind="stable")

    def is_new(self, x: Floats) -> np.ndarray:
        return (nearest(x, self.x) > _SAME) & self.is_clear(x)

    def is_clear(self, x: Floats) -> np.ndarray:
        """Of the trials under way. However many there are, they claim at most half of the cube."""
        room = min(ELBOW_ROOM, 0.5 * (2 * len(self.pending) or 1) ** (-1 / x.shape[1]))
        return nearest(x, self.pending) > room


def nearest(x: Floats, others: Floats) -> Floats:
    """The distance from each place to the closest of `others`, along the parameter in which they differ most."""
    from scipy.spatial.distance import cdist  # slow to import, and every command loads this module

    return cdist(x, others, "chebyshev").min(axis=1, initial=1.0)


def best_so_far(values: Sequence[float | None], direction: str) -> Floats:
    """After each trial; NaN until one succeeds."""
    sign = DIRECTIONS[direction]
    return sign * np.fmax.accumulate(sign * np.array(values, dtype=float))
