"""Values at the rows, recast as each slot's mean followed by the deviations of rows that share a slot.

A stationary kernel sees only the means. The deviations are white noise.
"""

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.solvers.lattice import Lattice


class Coordinates:
    """The map J from rows to coordinates, for which K⁻¹ = Jᵀ·(the inverse in coordinates)·J."""

    def __init__(self, lattice: Lattice) -> None:
        self._slots, self._size = lattice.slots, lattice.size
        self._filled = np.flatnonzero(lattice.counts)
        self._firsts = np.searchsorted(lattice.slots, self._filled)
        self.shares = 1.0 / lattice.counts[lattice.slots]
        """Each row's in the mean of its slot."""
        self._sharing = np.flatnonzero(self.shares < 1)
        self.repeats = len(self._slots) - len(self._filled)
        self.length = self._size + len(self._sharing)
        self.log_jacobian = float(np.log(lattice.counts[self._filled]).sum())

    def of(self, vectors: Floats) -> Floats:
        """J. Gaps hold zero."""
        if not self.repeats:
            return self.sums(vectors)
        means = self.sums(vectors * self.shares)
        deviations = vectors[..., self._sharing] - means[..., self._slots[self._sharing]]
        return np.concatenate([means, deviations], axis=-1)

    def to_rows(self, vectors: Floats) -> Floats:
        """Jᵀ, for vectors whose deviations sum to zero in each slot."""
        at_rows = self.spread(vectors)
        if self.repeats:
            at_rows *= self.shares
            at_rows[..., self._sharing] += vectors[..., self._size :]
        return at_rows

    def sums(self, vectors: Floats) -> Floats:
        """From rows to slots."""
        sums = np.zeros((*vectors.shape[:-1], self._size))
        sums[..., self._filled] = np.add.reduceat(vectors, self._firsts, axis=-1) if self.repeats else vectors
        return sums

    def spread(self, vectors: Floats) -> Floats:
        """From slots to rows."""
        return vectors.take(self._slots, axis=-1)
