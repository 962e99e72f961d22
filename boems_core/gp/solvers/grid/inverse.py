"""K⁻¹ by Woodbury's identity: in coordinates K = T + Uᵀ·diag(v)·U, so K⁻¹ = T⁻¹ − WᵀM⁻¹W.

Here W = U·T⁻¹ and M = diag(1/v) + U·Wᵀ. T has the noise of a slot with the usual number of rows. Any other slot is
a unit vector in U: of infinite variance for a gap, of negative variance for a slot with more rows, and of its extra
noise for a row that has more than the others. The negative ones come first, so M = Cᵀ·diag(signs)·C with C triangular.
"""

import math
from functools import cached_property, lru_cache

import numpy as np
from scipy.linalg import lapack
from scipy.linalg.blas import dtrmm, dtrsm

from boems_core.base.arrays import Floats
from boems_core.gp.solvers.grid.matrix import GridMatrix
from boems_core.gp.solvers.grid.toeplitz import toeplitz_of
from boems_core.gp.solvers.interface import LostAccuracy

# A solution is improved if K times it is further than this from its target, whose entries are near 1.
_CLOSE = 1e-9
_PROBES = 12


class Inverse:
    """The vectors of U are those of the odd slots, of each term of the calendar, and of the low-rank factor.

    It raises LostAccuracy if its first solution for y is off by more than `tolerance`, in the norm that K gives.
    """

    def __init__(self, matrix: GridMatrix, noise: float, tolerance: float) -> None:
        self.matrix, self.noise = matrix, noise + matrix.white
        self._grid = grid = matrix.grid
        self._size, lattice = grid.lattice.size, grid.lattice
        self._curve = matrix.curve.copy()
        self._curve[0] += self.noise / lattice.usual_count
        self._core = toeplitz_of(self._curve.tobytes())
        self._parts = (grid.odd_vectors, *(effect.vectors for effect in matrix.effects))
        self._sparse = grid.joined(self._parts)
        self._dense = grid.coordinates.of(matrix.factor)
        counts = lattice.counts[lattice.odd_slots]
        odd = counts * lattice.usual_count / (lattice.usual_count - counts) / self.noise
        odd = np.append(odd, 1 / grid.extra_noise[grid.extra_noise > 0])
        self._prior = np.concatenate([odd, *(1.0 / e.variances for e in matrix.effects), np.ones(len(self._dense))])
        first = self._factorize()
        residual = self._residual(grid.rows.y, first)
        self.improves = bool(np.abs(residual).max() > _CLOSE)
        correction = self.first_solve(residual[None])[0] if self.improves else np.zeros(len(first))
        self.alpha = first + correction
        """K⁻¹y."""
        self.misfit = float(self.alpha @ grid.rows.y)
        self.error = math.sqrt(abs(correction @ residual) / max(self.misfit, len(first)))
        if not self.error <= tolerance:
            raise LostAccuracy("the covariance matrix is too close to singular")

    def _factorize(self) -> Floats:
        """Returns a first K⁻¹y."""
        grid, sparse, count = self._grid, self._sparse, len(self._sparse)
        y = grid.coordinates.of(grid.rows.y[None])
        solved = np.zeros((len(self._prior) + 1, grid.coordinates.length))
        solved[count:] = self._core_solve(np.vstack([self._dense, y]))
        if count:
            self._core.solve_sparse(sparse, self._parts, solved[:count, : self._size])
        # Only the lower triangle of M is read.
        seen, start = np.zeros((len(solved), len(self._prior))), 0
        for part in self._parts:
            seen[start:, start : start + len(part)] = part.dot(solved[start:])
            start += len(part)
        seen[count:, count:] = solved[count:] @ self._dense.T
        self._solved, self._signs = solved[:-1], np.where(self._prior < 0, -1.0, 1.0)
        seen[:-1].ravel()[:: len(solved)] += self._prior
        self._root = _signed_root(seen[:-1].T, int(np.count_nonzero(self._prior < 0)))
        self.log_determinant = (
            self._core.log_determinant
            + 2.0 * float(np.log(self._root.diagonal()).sum())
            - float(np.log(np.abs(self._prior[self._prior != 0])).sum())
            + grid.coordinates.repeats * math.log(self.noise)
            + grid.coordinates.log_jacobian
        )
        return grid.coordinates.to_rows(solved[-1] - self._inner_solve(seen[-1:])[0] @ self._solved)

    def _residual(self, vector: Floats, solved: Floats) -> Floats:
        return vector - self.matrix.times(solved) - (self.noise + self._grid.extra_noise) * solved

    def _core_solve(self, vectors: Floats) -> Floats:
        solved = self._core.solve(vectors[:, : self._size])
        return np.hstack([solved, vectors[:, self._size :] / self.noise]) if self._grid.coordinates.repeats else solved

    def _inner_solve(self, vectors: Floats) -> Floats:
        return _divided(_divided(vectors, self._root) * self._signs, self._root, transposed=True)

    def solve(self, vectors: Floats) -> Floats:
        """For (m, n) vectors over the rows."""
        solved = self.first_solve(vectors)
        return solved + self.first_solve(self._residual(vectors, solved)) if self.improves else solved

    def first_solve(self, vectors: Floats) -> Floats:
        coordinates = self._grid.coordinates.of(vectors)
        solved = self._core_solve(coordinates)
        solved -= self._inner_solve(coordinates @ self._solved.T) @ self._solved
        return self._grid.coordinates.to_rows(solved)

    def gram(self, vectors: Floats) -> Floats:
        """The (m, m) products of vectors over the rows, through K⁻¹."""
        return np.sum([sign * (left @ right.T) for sign, left, right in self._factors(vectors)], 0)

    def squares(self, vectors: Floats) -> Floats:
        """The diagonal of `gram`, but improved as `solve` is. Its error is the square of the first solution's."""
        if self.improves:
            solved = self.first_solve(vectors)
            return np.einsum("ij,ij->i", solved, vectors + self._residual(vectors, solved))
        return np.sum([sign * np.einsum("ij,ij->i", left, right) for sign, left, right in self._factors(vectors)], 0)

    def _factors(self, vectors: Floats) -> list[tuple[float, Floats, Floats]]:
        coordinates = self._grid.coordinates.of(vectors)
        deviations, seen = coordinates[:, self._size :], _divided(coordinates @ self._solved.T, self._root)
        own = [(1 / self.noise, deviations, deviations), (-1.0, seen * self._signs, seen)]
        return own + self._core.factors(coordinates[:, : self._size])

    @cached_property
    def _whitened(self) -> Floats:
        """V, such that WᵀM⁻¹W = Vᵀ·diag(signs)·V."""
        if not len(self._signs):
            return self._solved
        return dtrmm(1.0, lapack.dtrtri(self._root)[0], self._solved.T, side=1).T

    def precisions(self) -> Floats:
        """The diagonal of K⁻¹."""
        coordinates, whitened = self._grid.coordinates, self._whitened
        own = coordinates.spread(self._core.diagonal()) * coordinates.shares**2 + (1 - coordinates.shares) / self.noise
        if not coordinates.repeats:
            return own - coordinates.spread(np.einsum("ij,ij->j", whitened, whitened))
        return own - self._signs @ coordinates.to_rows(whitened) ** 2

    def lag_weights(self, roughly: bool) -> Floats:
        """At each lag, the sum of ααᵀ − K⁻¹ over the pairs of rows that are so far apart, each pair once.

        `roughly`, the sparse vectors of V are added up into a few, with random signs. Their cross terms then average
        out, and are small anyway beside the information in all the other rows.
        """
        lags, alpha, count = self._grid.lags, self._grid.coordinates.sums(self.alpha[None]), len(self._sparse)
        if roughly and count > 2 * _PROBES:
            mixing, signs = _mixing(np.count_nonzero(self._signs < 0), count, len(self._signs))
            vectors = _divided(mixing, self._root, transposed=True) @ self._solved
        else:
            vectors, signs = self._whitened, self._signs
        return lags.sums(np.vstack([alpha, vectors[:, : self._size]]), np.append(1.0, signs)) - self._core.lag_sums()

    def variance_slopes(self) -> list[Floats]:
        """For each term of the calendar: the log likelihood's slope by the variance of each of its vectors."""
        odd, count, effects = len(self._grid.odd_slots), len(self._sparse), self.matrix.effects
        if not effects:
            return []
        seen, prior = self._sparse.dot(self._grid.coordinates.sums(self.alpha))[odd:], self._prior[odd:count]
        diagonal = np.square(_divided(np.eye(count - odd, len(self._signs) - odd), self._root[odd:, odd:])).sum(axis=1)
        slopes = 0.5 * (seen**2 + (diagonal * prior - 1.0) * prior)
        return np.split(slopes, np.cumsum([len(effect.vectors) for effect in effects[:-1]]))

    def solved_factor(self) -> Floats:
        """K⁻¹ times the low-rank factor."""
        units = np.eye(len(self._dense), len(self._signs), len(self._sparse))
        return self._grid.coordinates.to_rows(self._inner_solve(units) @ self._solved)

    def errors(self) -> Floats:
        """Standardized errors from the slots before, as if the weights of U were known. One for each row."""
        coordinates, lags = self._grid.coordinates, self._grid.lags
        stationary = lags.times(lags.spectrum(self._curve), coordinates.sums(self.alpha))
        of_means = coordinates.spread(self._core.whiten(stationary))
        deviations = self.alpha - coordinates.spread(coordinates.sums(self.alpha)) * coordinates.shares
        return of_means * np.sqrt(coordinates.shares) + deviations * math.sqrt(self.noise)


@lru_cache(maxsize=8)
def _mixing(negative: int, sparse: int, size: int) -> tuple[Floats, Floats]:
    """Adds up the `sparse` vectors into a few, but for the first `negative`, and keeps the rest. With the new signs."""
    mixed, kept = np.arange(negative, sparse), np.r_[:negative, sparse:size]
    mixing = np.zeros((_PROBES + len(kept), size))
    mixing[np.arange(len(mixed)) % _PROBES, mixed] = np.random.default_rng(0).choice([-1.0, 1.0], len(mixed))
    mixing[_PROBES + np.arange(len(kept)), kept] = 1.0
    return mixing, np.append(np.ones(_PROBES), np.where(kept < negative, -1.0, 1.0))


def _signed_root(inner: Floats, negative: int) -> Floats:
    """C, from the upper triangle of M, which it overwrites. The first `negative` signs are −1."""
    if negative:
        first = _signed_root(-inner[:negative, :negative], 0)
        link = -_divided(inner[:negative, negative:].T, first).T
        second = _signed_root(inner[negative:, negative:] + link.T @ link, 0)
        return np.asfortranarray(np.block([[first, link], [np.zeros(link.T.shape), second]]))
    root, failed = lapack.dpotrf(inner, overwrite_a=True) if len(inner) else (inner, 0)
    if failed:
        raise LostAccuracy("the covariance matrix is not positive definite")
    return root


def _divided(vectors: Floats, root: Floats, transposed: bool = False) -> Floats:
    """The (m, k) vectors times C⁻¹, or times its transpose."""
    return dtrsm(1.0, root, vectors.T, trans_a=not transposed).T if vectors.size else vectors
