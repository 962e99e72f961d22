"""The exact likelihood, on LAPACK's rectangular full packed matrices."""

import math
from functools import cached_property, lru_cache

import numpy as np
from scipy.linalg import lapack
from scipy.linalg.blas import dspr

from boems_core.base.arrays import Floats, Indices
from boems_core.base.errors import NumericalError
from boems_core.gp.layout import RowNoise
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.dense.matrices import Matrix
from boems_core.gp.solvers.dense.pairs import Pairs


class Repeats:
    """Rows with equal inputs. Their weighted mean, with their scatter about it, loses nothing."""

    def __init__(self, rows: Rows, of_row: Indices) -> None:
        self.of_row = of_row
        self.pairs = Pairs(rows.x[np.unique(of_row, return_index=True)[1]], rows.effects)

    def sums(self, values: Floats) -> Floats:
        return np.bincount(self.of_row, values).astype(float)


class DensePoint:
    def __init__(self, groups: Repeats, y: Floats, matrix: Matrix, noise: RowNoise, size: int) -> None:
        self._groups, self._y, self._matrix, self._noise, self._size = groups, y, matrix, noise, size
        self._weights = 1 / noise.variances
        of_means = 1 / groups.sums(self._weights)
        self._shares = self._weights * of_means[groups.of_row]
        means, self._deviations = self._apart(y)
        n, diagonal = groups.pairs.n, _diagonal_places(groups.pairs.n)
        covariance = lapack.dtpttf(n, matrix.packed)[0]
        covariance[diagonal] += of_means
        self._factor, failed = lapack.dpftrf(n, covariance, overwrite_a=True)
        if failed:
            raise NumericalError("the covariance matrix is not positive definite")
        self._whitened = self._whiten(means[:, None])[:, 0]
        self.misfit = float(self._whitened @ self._whitened + self._weights @ self._deviations**2)
        within = float(np.log(noise.variances).sum() - np.log(of_means).sum())
        log_determinant = 2.0 * float(np.log(self._factor[diagonal]).sum()) + within
        self.value = -0.5 * (self.misfit + log_determinant + len(y) * math.log(math.tau))
        if not math.isfinite(self.value):
            raise NumericalError("the likelihood is not finite")

    def _apart(self, values: Floats) -> tuple[Floats, Floats]:
        """Each group's mean, and each row's deviation from it."""
        means = self._groups.sums(self._shares * values)
        return means, values - means[self._groups.of_row]

    def _whiten(self, columns: Floats) -> Floats:
        return lapack.dtfsm(1.0, self._factor, columns, trans="T")

    @cached_property
    def _alpha(self) -> Floats:
        return lapack.dtfsm(1.0, self._factor, self._whitened[:, None])[:, 0]

    @cached_property
    def _row_alpha(self) -> Floats:
        return self._weights * self._deviations + self._shares * self._alpha[self._groups.of_row]

    @cached_property
    def _inverse(self) -> Floats:
        n = self._groups.pairs.n
        return lapack.dtfttp(n, lapack.dpftri(n, self._factor)[0])[0]

    @cached_property
    def _row_precisions(self) -> Floats:
        of_means = self._inverse[self._groups.pairs.diagonal][self._groups.of_row]
        return self._weights * (1 - self._shares) + self._shares**2 * of_means

    def gradient(self, roughly: bool = False) -> Floats:
        pairs = self._groups.pairs
        # ½(K⁻¹ − ααᵀ), where a pair off the diagonal stands for two entries.
        weights = dspr(pairs.n, -1.0, self._alpha, self._inverse)
        weights[pairs.diagonal] *= 0.5
        gradient = np.zeros(self._size)
        for place, share in self._matrix.gradient(weights):
            gradient[place] -= share
        for place, slope in self._noise.derivatives():
            gradient[place] += 0.5 * slope @ (self._row_alpha**2 - self._row_precisions)
        return gradient

    def curvature(self) -> Floats:
        return self._curvature

    @cached_property
    def _curvature(self) -> Floats:
        """The average information ½UᵀK⁻¹U, where column i of U is (∂K/∂θᵢ)α."""
        columns, within = np.zeros((self._groups.pairs.n, self._size), order="F"), np.zeros((self._size, len(self._y)))
        for place, column in self._matrix.products(None, self._alpha):
            columns[:, place] += column
        for place, slope in self._noise.derivatives():
            columns[:, place], within[place] = self._apart(slope * self._row_alpha)
        whitened = self._whiten(columns)
        return 0.5 * (whitened.T @ whitened + within * self._weights @ within.T)

    def innovations(self) -> tuple[Floats, Floats]:
        return self._groups.pairs.x, self._whitened

    def leave_one_out(self) -> tuple[Floats, Floats]:
        return self._y - self._row_alpha / self._row_precisions, 1 / self._row_precisions


@lru_cache(maxsize=16)
def _diagonal_places(n: int) -> np.ndarray:
    """Where the rectangular full packed form keeps each diagonal entry."""
    marked = lapack.dtrttf(np.diag(np.arange(1.0, n + 1)))[0]
    places = np.flatnonzero(marked)
    return places[np.argsort(marked[places])]
