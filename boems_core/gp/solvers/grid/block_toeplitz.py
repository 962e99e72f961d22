"""The inverse of T when the slots repeat a pattern, as working days do. T is then Toeplitz in blocks.

Whittle's recursion takes the place of Durbin's, and the filters of the Gohberg-Semencul formula hold matrices.
"""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.linalg import lapack, solve_triangular

from boems_core.base.arrays import Floats
from boems_core.gp.solvers.grid.schur import LostAccuracy
from boems_core.gp.solvers.grid.sparse import Sparse
from boems_core.gp.solvers.lattice import Lattice


class BlockToeplitz:
    def __init__(self, curve: Floats, lattice: Lattice) -> None:
        self._span, self._block = lattice.span, (block := lattice.block)
        self._count = count = lattice.size // block
        self._lags = lattice.ticks.reshape(count, block, 1) - lattice.ticks[:block]
        self._blocks = curve[np.abs(self._lags)].transpose(1, 0, 2).reshape(block, -1)
        forward, backward, roots, _ = self._recursion()
        self.log_determinant = 2.0 * float(np.log(roots.diagonal(axis1=1, axis2=2)).sum())
        self._filters = np.zeros((count, block, 2 * block))
        self._filters[:, :, :block] = backward.reshape(count, block, block)[::-1]
        self._filters[1:, :, block:] = forward.reshape(count, block, block)[:0:-1]
        self._signs = np.repeat([1.0, -1.0], block)
        self._length = next_fast_len(2 * count - 1, real=True)
        self._spectra = rfft(self._filters, self._length, axis=0)

    def _recursion(self, vector: Floats | None = None) -> tuple[Floats, Floats, Floats, list[Floats]]:
        """The last two filters, transposed and standardized; each block's error's Cholesky factor; and the errors."""
        block, size = self._block, self._blocks.shape[1]
        forward, backward = np.zeros((2, size, block))
        forward[:block] = backward[-block:] = np.eye(block)
        ahead, behind = np.array([self._blocks[:, :block]] * 2)
        latest_first = None if vector is None else vector.reshape(-1, block)[::-1].ravel()
        roots, errors = [], []
        for end in range(block, size + 1, block):
            (root, failed), (other_root, other_failed) = lapack.dpotrf(ahead, 1), lapack.dpotrf(behind, 1)
            if failed or other_failed:
                raise LostAccuracy("the covariance matrix is not positive definite")
            roots.append(root)
            if latest_first is not None:
                errors.append(lapack.dtrtrs(root, latest_first[-end:] @ forward[:end], 1)[0])
            if end < size:
                first, second = forward[: end + block], backward[-end - block :]
                link = self._blocks[:, : end + block] @ second
                gain, other_gain = lapack.dpotrs(other_root, link.T, 1)[0], lapack.dpotrs(root, link, 1)[0]
                change = second @ gain
                second -= first @ other_gain
                first -= change
                ahead, behind = ahead - link @ gain, behind - link.T @ other_gain
        standardized = (solve_triangular(r, f.T, lower=True).T for r, f in ((root, forward), (other_root, backward)))
        return next(standardized), next(standardized), np.array(roots), errors

    def solve(self, vectors: Floats) -> Floats:
        spectra = rfft(vectors.T.reshape(self._count, self._block, -1), self._length, axis=0)
        halfway = irfft(self._spectra.conj().transpose(0, 2, 1) @ spectra, self._length, axis=0)
        again = rfft(halfway[: self._count] * self._signs[:, None], self._length, axis=0)
        solved = irfft(self._spectra @ again, self._length, axis=0)[: self._count]
        return np.ascontiguousarray(solved.reshape(vectors.shape[::-1]).T)

    def factors(self, vectors: Floats) -> list[tuple[float, Floats, Floats]]:
        return [(1.0, vectors, self.solve(vectors))]

    def solve_sparse(self, vectors: Sparse, out: Floats) -> None:
        out[:] = self.solve(vectors.dense())

    def diagonal(self) -> Floats:
        return np.cumsum(self._filters**2 @ self._signs, axis=0).ravel()

    def lag_sums(self) -> Floats:
        """Of T⁻¹ over the pairs of slots that are each number of ticks apart."""
        tapered = self._filters * self._signs * np.arange(self._count, 0, -1)[:, None, None]
        products = rfft(tapered, self._length, axis=0) @ self._spectra.conj().transpose(0, 2, 1)
        sums, is_later = irfft(products, self._length, axis=0)[: self._count], self._lags >= 0
        return np.bincount(self._lags[is_later], sums[is_later], self._span).astype(float)

    def whiten(self, vector: Floats) -> Floats:
        return np.concatenate(self._recursion(vector)[3])
