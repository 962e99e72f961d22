"""The exact likelihood, on LAPACK's rectangular full packed matrices."""

import math
from functools import cached_property, lru_cache

import numpy as np
from scipy.linalg import lapack
from scipy.linalg.blas import dspr

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.gp.layout import NOISE_FLOOR, Layout
from boems_core.gp.solvers.dense.matrices import Matrix
from boems_core.gp.solvers.dense.pairs import Pairs
from boems_core.gp.solvers.rows import Rows


class Groups:
    """Rows with equal inputs, replaced by their mean. With their scatter about it, that loses nothing."""

    def __init__(self, rows: Rows, group: np.ndarray) -> None:
        self.counts = np.bincount(group).astype(float)
        self.means = np.bincount(group, rows.y) / self.counts
        self.scatter = float(np.sum((rows.y - self.means[group]) ** 2))
        self.repeats = len(rows) - len(self.counts)
        self.constant = len(rows) * math.log(math.tau) + float(np.log(self.counts).sum())
        self.own_noise = 0.0 if rows.own_noise is None else rows.own_noise
        self.pairs = Pairs(rows.x[np.unique(group, return_index=True)[1]], rows.effects)


class DensePoint:
    def __init__(self, groups: Groups, matrix: Matrix, noise: float, layout: Layout) -> None:
        self._groups, self._matrix, self._noise = groups, matrix, noise
        self._size, self._noise_place = layout.size, layout.noise_place
        n, diagonal = groups.pairs.n, _diagonal_places(groups.pairs.n)
        covariance = lapack.dtpttf(n, matrix.packed)[0]
        covariance[diagonal] += noise / groups.counts + groups.own_noise
        self._factor, failed = lapack.dpftrf(n, covariance, overwrite_a=True)
        if failed:
            raise NumericalError("the covariance matrix is not positive definite")
        self._whitened = self._whiten(groups.means[:, None])[:, 0]
        self.misfit = float(self._whitened @ self._whitened) + groups.scatter / noise
        log_determinant = 2.0 * float(np.log(self._factor[diagonal]).sum()) + groups.repeats * math.log(noise)
        self.value = -0.5 * (self.misfit + log_determinant + groups.constant)
        if not math.isfinite(self.value):
            raise NumericalError("the likelihood is not finite")

    def _whiten(self, columns: Floats) -> Floats:
        return lapack.dtfsm(1.0, self._factor, columns, trans="T")

    @cached_property
    def _alpha(self) -> Floats:
        return lapack.dtfsm(1.0, self._factor, self._whitened[:, None])[:, 0]

    def gradient(self, roughly: bool = False) -> Floats:
        groups, noise, pairs = self._groups, self._noise, self._groups.pairs
        inverse = lapack.dtfttp(pairs.n, lapack.dpftri(pairs.n, self._factor)[0])[0]
        # ½(K⁻¹ − ααᵀ), where a pair off the diagonal stands for two entries.
        weights = dspr(pairs.n, -1.0, self._alpha, inverse, overwrite_ap=True)
        weights[pairs.diagonal] *= 0.5
        gradient = np.zeros(self._size)
        for place, share in self._matrix.gradient(weights):
            gradient[place] -= share
        within = 0.5 * (groups.scatter / noise - groups.repeats) / noise
        by_noise = within - weights[pairs.diagonal] @ (1.0 / groups.counts)
        gradient[self._noise_place] = (noise - NOISE_FLOOR) * by_noise
        return gradient

    def curvature(self) -> Floats:
        return self._curvature

    @cached_property
    def _curvature(self) -> Floats:
        """The average information ½UᵀK⁻¹U, where column i of U is (∂K/∂θᵢ)α."""
        groups, free_noise = self._groups, self._noise - NOISE_FLOOR
        columns = np.zeros((groups.pairs.n, self._size), order="F")
        for place, column in self._matrix.products(None, self._alpha):
            columns[:, place] += column
        columns[:, self._noise_place] = free_noise / groups.counts * self._alpha
        whitened = self._whiten(columns)
        curvature = 0.5 * whitened.T @ whitened
        curvature[self._noise_place, self._noise_place] += 0.5 * groups.scatter * free_noise**2 / self._noise**3
        return curvature

    def innovations(self) -> tuple[Floats, Floats]:
        return self._groups.pairs.x, self._whitened


@lru_cache(maxsize=16)
def _diagonal_places(n: int) -> np.ndarray:
    """Where the rectangular full packed form keeps each diagonal entry."""
    marked = lapack.dtrttf(np.diag(np.arange(1.0, n + 1)))[0]
    places = np.flatnonzero(marked)
    return places[np.argsort(marked[places])]
