"""The same factor by celerite2, a row at a time. For a few states that is many times as quick as blocks are."""

import numpy as np
from celerite2 import backprop, driver

from boems_core.base.arrays import Floats
from boems_core.gp.solvers.interface import LostAccuracy
from boems_core.gp.solvers.state_space.chain import Chain
from boems_core.kernels.formulas import SAME_ROW


class CompiledFactor:
    """K[i, j] = Σ U[i]·V[j]·exp(−decay·(tᵢ − tⱼ)) below the diagonal. Its vectors are (n, m)."""

    def __init__(self, chain: Chain, variances: Floats) -> None:
        n, diagonal, times = len(variances), variances.copy(), chain.inputs.elapsed
        decays: list[float] = []
        columns: list[tuple[Floats | float, Floats | float]] = []
        for term in chain.terms:
            weights, rates = ([1.0], [0j]) if term.waves is None else term.waves[:2]
            variance = 1.0 if term.waves is None else term.curve(np.array([SAME_ROW]))[0][0]
            for feature in [1.0] if term.features is None else term.features[:n].T:
                diagonal += variance * feature**2
                for weight, rate in zip(weights, rates, strict=True):
                    v = feature * np.exp(1j * rate.imag * times) if rate.imag else feature
                    u = weight.conjugate() * v
                    columns += [(u.real, v.real), (u.imag, v.imag)][: 2 if rate.imag else 1]
                    decays += [rate.real] * (len(columns) - len(decays))
        u, v = np.empty((2, n, len(columns)))
        for place, column in enumerate(columns):
            u[:, place], v[:, place] = column
        self._matrix = times, np.array(decays), diagonal, u, v
        try:
            self._pivots, gains = driver.factor(*self._matrix, diagonal.copy(), v.copy())
        except driver.LinAlgError as error:
            raise LostAccuracy("the covariance matrix is not positive definite") from error
        self._lower, self._deviations = (times, np.array(decays), u, gains), np.sqrt(self._pivots)[:, None]
        self.log_determinant = float(np.log(self._pivots).sum())

    def whiten(self, vectors: Floats) -> Floats:
        found = np.array(vectors, order="C")
        return driver.solve_lower(*self._lower, found, found) / self._deviations

    def finish(self, whitened: Floats) -> Floats:
        found = np.ascontiguousarray(whitened / self._deviations)
        return driver.solve_upper(*self._lower, found, found)

    def precisions(self) -> Floats:
        """The diagonal of K⁻¹ is the slope of log |K| by the diagonal of K."""
        n, states = self._matrix[-1].shape
        pivots, gains, kept = np.empty(n), np.empty((n, states)), np.empty((n, states, states))
        backprop.factor_fwd(*self._matrix, pivots, gains, kept)
        slopes = 1 / pivots, np.zeros(gains.shape), *map(np.empty_like, self._matrix)
        return backprop.factor_rev(*self._matrix, pivots, gains, kept, *slopes)[2]
