"""The posterior on a grid."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.layout import Layout
from boems_core.gp.solvers.dense.posterior import DensePosterior
from boems_core.gp.solvers.grid.inverse import Inverse
from boems_core.gp.solvers.grid.matrix import Grid, GridMatrix, compile_tree
from boems_core.gp.solvers.interface import EXACT, Limits
from boems_core.gp.solvers.posterior import ORDERED_ROWS, Posterior
from boems_core.gp.solvers.terms import terms_of
from boems_core.kernels.tree import Kernel

_LONG_ROWS = 3_000
_SOLVED_POINTS = 120


class GridPosterior(Posterior):
    def __init__(self, tree: Kernel, variances: Floats, grid: Grid, rank: Limits, tolerance: float) -> None:
        super().__init__(tree, variances, grid.rows)
        self._grid, self._noise = grid.given(replace(grid.rows, own_noise=variances)), float(variances.min())
        self._inverse = Inverse(self._matrix(tree, rank), self._noise, tolerance)
        self._weights = self._inverse.alpha

    def _matrix(self, tree: Kernel, rank: Limits = EXACT) -> GridMatrix:
        layout = Layout(tree)
        return compile_tree(layout, self._grid, rank)(layout.theta(self._noise))

    def solve(self, columns: Floats) -> Floats:
        return self._inverse.solve(np.atleast_2d(columns.T)).T.reshape(columns.shape)

    def gram(self, columns: Floats) -> Floats:
        return super().gram(columns) if self._inverse.improves else self._inverse.gram(columns.T)

    def _log_determinant(self) -> float:
        return self._inverse.log_determinant

    def _precisions(self) -> Floats:
        return self._inverse.precisions()

    def _explained(self, cross: Floats) -> Floats:
        return self._inverse.squares(cross)

    def latent(self, x: Floats, part: Kernel | None = None) -> tuple[Floats, Floats]:
        """At a row, both follow from what is known already."""
        times = self.rows.x[:, self._grid.time]
        rows = np.minimum(np.searchsorted(times, x[:, self._grid.time]), len(times) - 1)
        is_row = (self.rows.x[rows] == x).all(axis=1) & (part is None)
        if not is_row.any():
            return super().latent(x, part)
        noise = self._inverse.noise + self._grid.extra_noise[rows]
        means, variances = (
            self.rows.y[rows] - noise * self._weights[rows],
            noise - noise**2 / self.leave_one_out[1][rows],
        )
        means[~is_row], variances[~is_row] = super().latent(x[~is_row])
        return means, np.maximum(variances, 0.0)

    def over_rows(self, part: Kernel) -> tuple[Floats, Floats]:
        matrix = self._matrix(part)
        return matrix.times(self._weights), matrix.times(np.full(len(self.rows), 1 / len(self.rows)))

    def centred(self, x: Floats, part: Kernel, with_average: Floats) -> tuple[Floats, Floats]:
        """A solve for each point would make the pictures of a long series slow."""
        stationary, calendar, rest = terms_of(part, self._grid.time)
        if len(self.rows) <= _LONG_ROWS or len(x) <= _SOLVED_POINTS or (stationary and (calendar or rest)):
            return super().centred(x, part, with_average)
        if not stationary:
            return self._centred_by(self._within_columns(self._matrix(part)), x, part, with_average)
        # A stationary part is known about as well at one time as at the next, so its variance is interpolated.
        times, level = x[:, self._grid.time], with_average @ self._weights
        chosen = np.argsort(times)[np.linspace(0, len(x) - 1, _SOLVED_POINTS).astype(int)]
        variances = np.interp(times, times[chosen], super().centred(x[chosen], part, with_average)[1])
        return self.mean(x, part) - level, variances

    def _within_columns(self, matrix: GridMatrix) -> Callable[[Floats], Floats]:
        """`_explained`, for vectors that the matrix's columns span."""
        calendar = [self._grid.coordinates.spread(effect.vectors.dense()) for effect in matrix.effects]
        basis = np.linalg.qr(np.vstack([matrix.factor, *calendar]).T)[0]
        gram = self.gram(basis)
        return lambda cross: np.einsum("ij,ij->i", (seen := cross @ basis) @ gram, seen)

    @cached_property
    def _latest(self) -> DensePosterior:
        latest = np.arange(len(self.rows))[-ORDERED_ROWS:]
        matrix = self._inverse.matrix.among(latest)
        return DensePosterior(self.tree, self.variances[latest], self.rows.take(latest), matrix)

    def _innovations(self) -> Floats:
        return self._latest.innovations if len(self.rows) <= ORDERED_ROWS else self._inverse.errors()

    def rolling_errors(self, horizon: int) -> Iterator[tuple[Floats, Floats]]:
        return self._latest.rolling_errors(horizon)
