"""The posterior on a grid."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from boems_core.arrays import Floats
from boems_core.gp.layout import Layout
from boems_core.gp.solvers.dense.posterior import DensePosterior
from boems_core.gp.solvers.grid.inverse import Inverse
from boems_core.gp.solvers.grid.matrix import Grid, Matrix, compile_tree
from boems_core.gp.solvers.grid.terms import terms_of
from boems_core.gp.solvers.posterior import Posterior
from boems_core.kernels.covariance import covariance
from boems_core.kernels.tree import Kernel, add

_MOST_RANK = 1_000
# Errors in the order of time need a triangular factor, which for so many rows takes a tenth of a second.
_ORDERED_ROWS = 2_200


class GridPosterior(Posterior):
    def __init__(self, tree: Kernel, noise: float, grid: Grid, tolerance: float) -> None:
        super().__init__(tree, noise, grid.rows)
        self._grid = grid
        self._inverse = Inverse(self._matrix(tree), noise, tolerance)
        self._weights = self._inverse.alpha

    def _matrix(self, tree: Kernel) -> Matrix:
        layout = Layout(tree)
        return compile_tree(layout, self._grid, _MOST_RANK)(layout.theta(self.noise))

    def solve(self, columns: Floats) -> Floats:
        return self._inverse.solve(np.atleast_2d(columns.T)).T.reshape(columns.shape)

    def gram(self, columns: Floats) -> Floats:
        return super().gram(columns) if self._inverse.improves else self._inverse.gram(columns.T)

    def _log_determinant(self) -> float:
        return self._inverse.log_determinant

    def _precisions(self) -> Floats:
        return self._inverse.precisions()

    def _covariance(self, tree: Kernel, x: Floats, other: Floats) -> Floats:
        """Between times on the grid, the stationary terms are looked up by lag."""
        time, lattice = self._grid.time, self._grid.lattice
        stationary, calendar, rest = ([node for _, node in placed] for placed in terms_of(tree, time))
        ticks, other_ticks = (lattice.ticks_of(points[:, time]) for points in (x, other))
        if ticks is None or other_ticks is None or not stationary or not len(x) * len(other):
            return super()._covariance(tree, x, other)
        lags = np.abs(ticks[:, None] - other_ticks)
        shortest, longest = int(lags.min()), int(lags.max())
        if longest - shortest > lags.size:
            return super()._covariance(tree, x, other)
        apart = np.repeat(lattice.step * np.arange(shortest, longest + 1.0)[:, None], x.shape[1], axis=1)
        lags -= shortest
        found = covariance(add(stationary), apart, np.zeros((1, x.shape[1])))[:, 0].take(lags)
        if calendar or rest:
            found += super()._covariance(add([*calendar, *rest]), x, other)
        return found

    def over_rows(self, part: Kernel) -> tuple[Floats, Floats]:
        matrix = self._matrix(part)
        return matrix.times(self._weights), matrix.times(np.full(len(self.rows), 1 / len(self.rows)))

    @cached_property
    def _latest(self) -> DensePosterior:
        count, inverse, lattice = min(len(self.rows), _ORDERED_ROWS), self._inverse, self._grid.lattice
        ticks, slots = lattice.row_ticks[-count:], lattice.slots[-count:]
        vectors = [e.vectors.dense()[:, slots] * np.sqrt(e.variances)[:, None] for e in inverse.matrix.effects]
        factor = np.vstack([*vectors, inverse.matrix.factor[:, -count:]])
        matrix = factor.T @ factor
        both_ways = np.concatenate([inverse.matrix.curve[:0:-1], inverse.matrix.curve])
        for row, tick in zip(matrix, ticks.tolist(), strict=True):
            row += both_ways[lattice.span - 1 - tick :].take(ticks)
        matrix[np.diag_indices(count)] += inverse.matrix.white
        return DensePosterior(self.tree, self.noise, self.rows.take(np.arange(len(self.rows))[-count:]), matrix)

    def _innovations(self) -> Floats:
        return self._latest.innovations if len(self.rows) <= _ORDERED_ROWS else self._inverse.errors()

    def rolling_errors(self, horizon: int) -> Iterator[Floats]:
        return self._latest.rolling_errors(horizon)
