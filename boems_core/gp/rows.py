"""The rows as a solver sees them: each a Gaussian reading of the function, with a variance of its own."""

from dataclasses import dataclass, replace

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.kernels.covariance import Effects


@dataclass(frozen=True, eq=False)
class Rows:
    """`x` (n, d) and `y` (n,) are in the units of the trees that they meet. A series is sorted by its time.

    A row's variance is its `own_noise`, plus its `noise_shape` times a scale that is fitted with the kernel.
    """

    x: Floats
    y: Floats
    time_input: int | None = None
    own_noise: Floats | None = None
    """None is 0 in every row."""
    effects: Effects | None = None
    """For a tree with calendar terms."""
    noise_shape: Floats | None = None
    """None is 1 in every row."""
    relevance: tuple[float, ...] = ()
    """For each input of a table, how much a step along it counts when neighbours are sought. If empty, all alike."""

    def __len__(self) -> int:
        return len(self.y)

    def take(self, chosen: Indices) -> "Rows":
        own_noise, shape = (None if one is None else one[chosen] for one in (self.own_noise, self.noise_shape))
        return replace(self, x=self.x[chosen], y=self.y[chosen], own_noise=own_noise, noise_shape=shape)

    def shaped(self, scale: float) -> Floats:
        return np.full(len(self), scale) if self.noise_shape is None else scale * self.noise_shape

    def variances(self, scale: float) -> Floats:
        return self.shaped(scale) if self.own_noise is None else self.shaped(scale) + self.own_noise
