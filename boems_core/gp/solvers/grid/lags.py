"""Products and correlations over the slots, by FFT. A stationary kernel is a curve over the lags."""

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, next_fast_len, rfft

from boems_core.base.arrays import Floats
from boems_core.gp.solvers.lattice import Lattice

_BATCH_ENTRIES = 60_000


def batches(count: int, length: int) -> list[slice]:
    """A few vectors at a time stay in the processor's cache from one pass to the next."""
    size = max(_BATCH_ENTRIES // length // 2 * 2, 2)
    return [slice(start, start + size) for start in range(0, count, size)]


class Lags:
    def __init__(self, lattice: Lattice) -> None:
        self._span = lattice.span
        self._ticks = slice(lattice.size) if lattice.size == lattice.span else lattice.ticks
        self._length = next_fast_len(2 * self._span - 1, real=True)

    def _transform(self, vectors: Floats) -> NDArray[np.complex128]:
        padded = np.zeros((*vectors.shape[:-1], self._length))
        padded[..., self._ticks] = vectors
        return rfft(padded)

    def spectrum(self, curves: Floats) -> Floats:
        return 2.0 * rfft(curves, self._length).real - curves[..., :1]

    def times(self, spectra: Floats, vectors: Floats) -> Floats:
        """The matrix of each curve times each vector. Either may be a single one."""
        return irfft(spectra * self._transform(vectors), self._length)[..., self._ticks]

    def sums(self, vectors: Floats, weights: Floats) -> Floats:
        """At each lag, the sum along that diagonal of Σ weight·v·vᵀ."""
        power = np.zeros(2 * (self._length // 2 + 1))
        for batch in batches(len(vectors), self._length):
            parts = self._transform(vectors[batch]).view(float)
            power += weights[batch] @ np.square(parts, out=parts)
        return irfft(power[::2] + power[1::2], self._length)[: self._span]
