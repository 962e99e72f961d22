"""The exact likelihood on a grid."""

import math
from functools import cached_property

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.gp.layout import Layout, RowNoise
from boems_core.gp.solvers.grid.inverse import Inverse
from boems_core.gp.solvers.grid.matrix import GridMatrix


class GridPoint:
    def __init__(self, matrix: GridMatrix, noise: RowNoise, layout: Layout, tolerance: float) -> None:
        self._matrix, self._noise, self._layout = matrix, noise, layout
        self._inverse = inverse = Inverse(matrix, float(noise.variances.min()), tolerance)
        self.misfit = inverse.misfit
        self.value = -0.5 * (self.misfit + inverse.log_determinant + len(inverse.alpha) * math.log(math.tau))
        if not math.isfinite(self.value):
            raise NumericalError("the likelihood is not finite")

    @cached_property
    def _low_rank(self) -> tuple[Floats, Floats]:
        rest, alpha, size = self._matrix.rest, self._inverse.alpha, self._layout.size
        if rest is None:
            return np.zeros(size), np.zeros((size, len(alpha)))
        return rest.slopes(alpha, self._inverse.solved_factor(), size)

    def gradient(self, roughly: bool = False) -> Floats:
        matrix, inverse, alpha = self._matrix, self._inverse, self._inverse.alpha
        by_lag = inverse.lag_weights(roughly)
        by_lag[0] *= 0.5
        by_noise = 0.5 * (alpha @ alpha - inverse.precisions().sum()) if matrix.grid.coordinates.repeats else by_lag[0]
        gradient = self._low_rank[0].copy()
        for place, slope in self._noise.derivatives():
            gradient[place] += slope[0] * by_noise  # on a grid it is the same in every row
        places, slopes, whites = matrix.derivatives
        gradient[places] += slopes @ by_lag + whites * by_noise
        for effect, by_variance in zip(matrix.effects, inverse.variance_slopes(), strict=True):
            for place, slope in effect.derivatives():
                gradient[place] += slope @ by_variance
        return gradient

    def curvature(self) -> Floats:
        return self._curvature

    @cached_property
    def _curvature(self) -> Floats:
        """The average information ½UK⁻¹Uᵀ, where vector i of U is (∂K/∂θᵢ)α."""
        alpha = self._inverse.alpha
        vectors = self._low_rank[1].copy()
        for place, vector in self._matrix.products(alpha):
            vectors[place] += vector
        for place, slope in self._noise.derivatives():
            vectors[place] += slope * alpha
        curvature = self._inverse.gram(vectors)
        return 0.25 * (curvature + curvature.T)

    def innovations(self) -> tuple[Floats, Floats]:
        return self._matrix.grid.rows.x, self._inverse.errors()

    def leave_one_out(self) -> tuple[Floats, Floats]:
        variances = 1 / self._inverse.precisions()
        return self._matrix.grid.rows.y - self._inverse.alpha * variances, variances
