"""The posterior on a grid."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from boems_core.arrays import Floats
from boems_core.gp.layout import Layout
from boems_core.gp.solvers.dense.posterior import DensePosterior
from boems_core.gp.solvers.grid.inverse import Inverse
from boems_core.gp.solvers.grid.low_rank import GENEROUS
from boems_core.gp.solvers.grid.matrix import Grid, Matrix, compile_tree
from boems_core.gp.solvers.posterior import ORDERED_ROWS, Posterior
from boems_core.kernels.tree import Kernel


class GridPosterior(Posterior):
    def __init__(self, tree: Kernel, noise: float, grid: Grid, tolerance: float) -> None:
        super().__init__(tree, noise, grid.rows)
        self._grid = grid
        self._inverse = Inverse(self._matrix(tree), noise, tolerance)
        self._weights = self._inverse.alpha

    def _matrix(self, tree: Kernel) -> Matrix:
        layout = Layout(tree)
        return compile_tree(layout, self._grid, GENEROUS)(layout.theta(self.noise))

    def solve(self, columns: Floats) -> Floats:
        return self._inverse.solve(np.atleast_2d(columns.T)).T.reshape(columns.shape)

    def gram(self, columns: Floats) -> Floats:
        return super().gram(columns) if self._inverse.improves else self._inverse.gram(columns.T)

    def _log_determinant(self) -> float:
        return self._inverse.log_determinant

    def _precisions(self) -> Floats:
        return self._inverse.precisions()

    def _explained(self, cross: Floats) -> Floats:
        return super()._explained(cross) if self._inverse.improves else self._inverse.squares(cross)

    def latent(self, x: Floats, part: Kernel | None = None) -> tuple[Floats, Floats]:
        """At a row, both follow from what is known already."""
        times = self.rows.x[:, self._grid.time]
        rows = np.minimum(np.searchsorted(times, x[:, self._grid.time]), len(times) - 1)
        is_row, noise = (self.rows.x[rows] == x).all(axis=1) & (part is None), self._inverse.noise
        if not is_row.any():
            return super().latent(x, part)
        means, variances = (self.rows.y - noise * self._weights)[rows], noise - noise**2 / self.leave_one_out[1][rows]
        means[~is_row], variances[~is_row] = super().latent(x[~is_row])
        return means, np.maximum(variances, 0.0)

    def over_rows(self, part: Kernel) -> tuple[Floats, Floats]:
        matrix = self._matrix(part)
        return matrix.times(self._weights), matrix.times(np.full(len(self.rows), 1 / len(self.rows)))

    @cached_property
    def _latest(self) -> DensePosterior:
        return DensePosterior(self.tree, self.noise, self.rows.take(np.arange(len(self.rows))[-ORDERED_ROWS:]))

    def _innovations(self) -> Floats:
        return self._latest.innovations if len(self.rows) <= ORDERED_ROWS else self._inverse.errors()

    def rolling_errors(self, horizon: int) -> Iterator[Floats]:
        return self._latest.rolling_errors(horizon)
