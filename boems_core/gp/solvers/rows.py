"""The rows as a solver sees them."""

from dataclasses import dataclass, replace

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.kernels.covariance import Effects


@dataclass(frozen=True, eq=False)
class Rows:
    """`x` (n, d) and `y` (n,) are in the units of the trees that they meet. A series is sorted by its time."""

    x: Floats
    y: Floats
    time_input: int | None = None
    own_noise: Floats | None = None
    """Each row's known variance, which adds to the fitted noise."""
    effects: Effects | None = None
    """For a tree with calendar terms."""

    def __len__(self) -> int:
        return len(self.y)

    def take(self, chosen: Indices) -> "Rows":
        own_noise = None if self.own_noise is None else self.own_noise[chosen]
        return replace(self, x=self.x[chosen], y=self.y[chosen], own_noise=own_noise)

    def noises(self, fitted: float) -> Floats:
        return np.full(len(self), fitted) if self.own_noise is None else fitted + self.own_noise
