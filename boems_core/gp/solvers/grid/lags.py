"""Products and correlations over the slots, by FFT. A stationary kernel is a curve over the lags."""

import numpy as np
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
        self._size, self._length = lattice.size, next_fast_len(2 * lattice.size - 1, real=True)

    def spectrum(self, curves: Floats) -> Floats:
        return 2.0 * rfft(curves, self._length).real - curves[..., :1]

    def times(self, spectra: Floats, vectors: Floats) -> Floats:
        """The matrix of each curve times each vector. Either may be a single one."""
        return irfft(spectra * rfft(vectors, self._length), self._length)[..., : self._size]

    def sums(self, vectors: Floats, weights: Floats) -> Floats:
        """At each lag, the sum along that diagonal of Σ weight·v·vᵀ."""
        power = np.zeros(2 * (self._length // 2 + 1))
        for batch in batches(len(vectors), self._length):
            parts = rfft(vectors[batch], self._length).view(float)
            power += weights[batch] @ np.square(parts, out=parts)
        return irfft(power[::2] + power[1::2], self._length)[: self._size]
