"""All pairs of a set of rows, in packed order, and the distinct distances between them."""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dspmv, dspr
from scipy.linalg.lapack import dtpttr, dtrttp

from boems_core.base.arrays import Floats, Indices
from boems_core.gp.solvers.memory import keep_freed_memory
from boems_core.kernels.covariance import Effects
from boems_core.kernels.formulas import SAME_ROW

# Distances that differ by less than this share of the range differ only by rounding.
_RESOLUTION = 1e-11


class Distances(NamedTuple):
    distinct: Floats
    places: Indices
    """For each pair, its place in `distinct`."""


@lru_cache(maxsize=4)
def _triangle(n: int) -> tuple[Indices, Indices]:
    keep_freed_memory()
    columns, rows = np.tril_indices(n)
    return rows, columns


class Pairs:
    def __init__(self, x: Floats, effects: Effects | None = None) -> None:
        self.x, self.effects = np.asfortranarray(x), effects
        self.n = len(x)
        self.count = self.n * (self.n + 1) // 2
        self.diagonal = np.cumsum(np.arange(1, self.n + 1)) - 1
        self._distances: dict[int | None, Distances] = {}
        self._squares: dict[int, Floats] = {}

    def distances(self, dim: int | None) -> Distances:
        """On one input; for None, all that is known is whether the two rows are the same."""
        if dim not in self._distances:
            self._distances[dim] = self._find_distances(np.zeros(self.n) if dim is None else self.x[:, dim])
        return self._distances[dim]

    def squared_distances(self, dim: int) -> Floats:
        if dim not in self._squares:
            rows, columns = _triangle(self.n)
            self._squares[dim] = (self.x[:, dim][rows] - self.x[:, dim][columns]) ** 2
        return self._squares[dim]

    @cached_property
    def ones(self) -> Floats:
        return np.ones(self.count)

    def outer(self, vector: Floats) -> Floats:
        return dspr(self.n, 1.0, vector, np.zeros(self.count), overwrite_ap=True)

    def square(self, packed: Floats) -> Floats:
        """The upper triangle, with zeros below it."""
        return dtpttr(self.n, packed)[0]

    def packed(self, square: Floats) -> Floats:
        return dtrttp(square)[0]

    def times(self, packed: Floats, vector: Floats) -> Floats:
        return dspmv(self.n, 1.0, packed, vector)

    def _find_distances(self, values: Floats) -> Distances:
        rows, columns = _triangle(self.n)
        distance = np.abs(values[rows] - values[columns])
        rounded = np.rint(distance / (_RESOLUTION * (np.ptp(values) or 1.0))).astype(np.int64)
        distance[self.diagonal], rounded[self.diagonal] = SAME_ROW, -1
        keys, index = np.unique(rounded, return_inverse=True)
        distinct = np.empty(len(keys))
        distinct[index] = distance
        return Distances(distinct, index)
