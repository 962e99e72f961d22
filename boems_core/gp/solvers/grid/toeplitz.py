"""The inverse of a symmetric Toeplitz matrix T, which its longest linear predictor determines.

By the Gohberg-Semencul formula T⁻¹ = L(a)L(a)ᵀ − L(z)L(z)ᵀ, where L(v) is the lower triangular Toeplitz matrix
that starts with v, a is the predictor's filter over the deviation of its error, and z is a reversed and shifted.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.linalg.blas import daxpy, ddot

from boems_core.base.arrays import Floats
from boems_core.gp.solvers.grid.lags import batches
from boems_core.gp.solvers.grid.schur import LinearPredictor, by_doubling
from boems_core.gp.solvers.grid.sparse import Sparse
from boems_core.gp.solvers.interface import LostAccuracy

# One solve by FFT takes as long as this many rows of the recursion in `_sweep`.
_ROWS_FOR_A_SOLVE = 100
_ROWS_FOR_A_LEAP = 70  # to any row, by the second half of a solve
_MOST_FOR_DURBIN = 3_500


def _durbin(curve: Floats, vector: Floats | None) -> LinearPredictor:
    n = len(curve)
    correlations = curve / curve[0]
    forward, backward = np.zeros(n), np.zeros(n)
    forward[0] = backward[-1] = left = 1.0
    shares, errors = [left], [] if vector is None else [vector[0]]
    # `backward` is the reversed filter over `left`, and grows towards its start. So a step is three calls, in place.
    for count in range(2, n + 1):
        start = n - count
        reflection = -ddot(backward, correlations, count, start)
        daxpy(backward, forward, count, reflection * left, start)
        left *= 1.0 - reflection * reflection
        if not left > 0:
            raise LostAccuracy("the covariance matrix is not positive definite")
        daxpy(forward, backward, count, reflection / left, 0, 1, start)
        shares.append(left)
        if vector is not None:
            errors.append(left * ddot(backward, vector, count, start))
    return LinearPredictor(forward, curve[0] * np.array(shares), np.array(errors))


def _rows_to_sweep(vectors: Sparse) -> int:
    return int(np.minimum(vectors.strides, _ROWS_FOR_A_LEAP).sum()) + len(vectors.places) // 2


class Toeplitz:
    def __init__(self, curve: Floats) -> None:
        self._curve, self._size = curve, len(curve)
        self._predict = _durbin if len(curve) <= _MOST_FOR_DURBIN else by_doubling
        predictor, variances, _ = self._predict(curve, None)
        self.log_determinant = float(np.log(variances).sum())
        self._filters = np.array([predictor, np.roll(predictor[::-1], 1)]) / math.sqrt(variances[-1])
        self._filters[1, 0] = 0.0
        self._length = next_fast_len(2 * self._size - 1, real=True)
        self._spectra = rfft(self._filters, self._length)

    def _halfway(self, vectors: Floats) -> Floats:
        """L(a)ᵀ and L(z)ᵀ times each vector, followed by what is of no use."""
        return irfft(rfft(vectors, self._length) * self._spectra.conj()[:, None], self._length)

    def solve(self, vectors: Floats) -> Floats:
        solved = np.empty(vectors.shape)
        for batch in batches(len(vectors), 2 * self._length):
            halfway = self._halfway(vectors[batch])
            halfway[..., self._size :] = 0.0
            solved[batch] = self._finished(halfway)
        return solved

    def _finished(self, halfway: Floats) -> Floats:
        first, second = rfft(halfway, self._length)
        first *= self._spectra[0]
        second *= self._spectra[1]
        first -= second
        return irfft(first, self._length)[..., : self._size]

    def factors(self, vectors: Floats) -> list[tuple[float, Floats, Floats]]:
        """Each (c, L, R) adds c·L·Rᵀ to the vectors' products through T⁻¹."""
        first, second = self._halfway(vectors)[..., : self._size]
        return [(1.0, first, first), (-1.0, second, second)]

    def solve_sparse(self, vectors: Sparse, parts: Sequence[Sparse], out: Floats) -> None:
        """For the `vectors`, which are the `parts` joined. `out` holds zeros."""
        costs = [(_rows_to_sweep(part), _ROWS_FOR_A_SOLVE * len(part)) for part in parts]
        if _rows_to_sweep(vectors) < sum(map(min, costs)):
            self._sweep(vectors, out)
            return
        for part, (to_sweep, to_solve) in zip(parts, costs, strict=True):
            if to_sweep < to_solve:
                self._sweep(part, out[: len(part)])
            elif len(part):
                out[: len(part)] = self.solve(part.dense())
            out = out[len(part) :]

    def _sweep(self, vectors: Sparse, out: Floats) -> None:
        """Each row of T⁻¹ is the one before, shifted, plus a multiple of each filter. The last mirror the first."""
        n, (first, second) = self._size, self._filters
        row, done, up, down = np.zeros(2 * n), 0, first.data, (-second).data
        # Adding backwards is slow, so a vector with many entries gathers its late ones apart.
        late = np.zeros((len(vectors.crowded), n))
        targets = [*out, *late]
        for place, target, value, direction in vectors.folded:
            if place - done > _ROWS_FOR_A_LEAP:
                row[n - place : 2 * n - place], done = self._finished(self._filters[:, place::-1]), place + 1
            while done <= place:
                daxpy(first, row, n, up[done], 0, 1, n - done)
                daxpy(second, row, n, down[done], 0, 1, n - done)
                done += 1
            daxpy(row, targets[target], n, value, n - place, direction)
        out[vectors.crowded] += late[:, ::-1]

    def diagonal(self) -> Floats:
        return np.cumsum(self._filters[0] ** 2 - self._filters[1] ** 2)

    def lag_sums(self) -> Floats:
        """Along each diagonal of T⁻¹."""
        tapered = rfft(self._filters * np.arange(self._size, 0, -1), self._length) * self._spectra.conj()
        return irfft(tapered[0] - tapered[1], self._length)[: self._size]

    def whiten(self, vector: Floats) -> Floats:
        _, variances, errors = self._predict(self._curve, vector)
        return errors / np.sqrt(variances)


@lru_cache(maxsize=4)
def toeplitz_of(curve_as_bytes: bytes) -> Toeplitz:
    """Cached, because a fit tries the same values under other outliers, and its children begin with them."""
    return Toeplitz(np.frombuffer(curve_as_bytes))
