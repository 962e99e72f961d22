"""The posterior mean given more rows, or more gaps, than a factorization can hold. The cost is about linear.

T⁻¹ is exact here too. But Woodbury's inner system, for the values in the gaps and the weights of the other columns,
is solved by conjugate gradients, and so is never formed.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from boems_core.base.arrays import Floats, Indices
from boems_core.base.errors import NumericalError
from boems_core.base.limits import MAX_HORIZON
from boems_core.gp.layout import Layout
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.grid.low_rank import RankLimit
from boems_core.gp.solvers.grid.matrix import Grid, Matrix, compile_tree
from boems_core.gp.solvers.grid.toeplitz import Toeplitz
from boems_core.gp.solvers.lattice import find_lattice
from boems_core.kernels.tree import Kernel

_RANK = RankLimit(300, 1e-3)
_MOST_ITERATIONS = 200
_TOLERANCE = 1e-7


class LongMean:
    """The rows must have distinct times, on a grid."""

    def __init__(self, tree: Kernel, noise: float, rows: Rows) -> None:
        if (lattice := find_lattice(rows.x[:, rows.time_input])) is None:
            raise NumericalError("the times are not on a grid")
        self._layout, self._noise, self._rows, self._lattice = Layout(tree), noise, rows, lattice
        self._time = rows.time_input or 0
        self._weights = _weights(self._matrix(rows.x, lattice.row_ticks), noise, rows.y)

    def _matrix(self, x: Floats, ticks: Indices) -> Matrix:
        """For points in the order of their ticks. It knows of no pattern in them."""
        lattice = replace(self._lattice, ticks=np.arange(ticks[-1] - ticks[0] + 1), block=1, slots=ticks - ticks[0])
        grid = Grid(replace(self._rows, x=x, y=np.zeros(len(x))), lattice)
        return compile_tree(self._layout, grid, _RANK)(self._layout.theta(self._noise))

    def reaches(self, x: Floats) -> np.ndarray:
        """A mask of the points that `at` takes."""
        return np.abs(self._places(x) - self._lattice.span / 2) <= self._lattice.span + MAX_HORIZON

    def _places(self, x: Floats) -> Floats:
        return (x[:, self._time] - self._lattice.origin) / self._lattice.step

    def at(self, x: Floats) -> Floats:
        """Between two ticks it is interpolated."""
        below, shares = np.divmod(np.round(self._places(x), 6), 1.0)
        ticks = np.concatenate([self._lattice.row_ticks, below.astype(int), below.astype(int) + 1])
        points, order = np.vstack([self._rows.x, x, x]), np.argsort(ticks, kind="stable")
        points[:, self._time] = self._lattice.origin + self._lattice.step * ticks
        means = np.append(self._weights, np.zeros(2 * len(x)))
        means[order] = self._matrix(points[order], ticks[order]).times(means[order])
        before, after = np.split(means[len(self._rows) :], 2)
        return before + shares * (after - before)


def _weights(matrix: Matrix, noise: float, y: Floats) -> Floats:
    """K⁻¹y."""
    from scipy.sparse.linalg import LinearOperator, cg  # slow to import, and seldom needed

    grid, curve, slots = matrix.grid, matrix.curve.copy(), matrix.grid.lattice.slots
    curve[0] += noise + matrix.white
    core = Toeplitz(curve)
    sparse = grid.joined((grid.odd_vectors, *(effect.vectors for effect in matrix.effects)))
    count, factor = len(sparse), matrix.factor
    prior = np.concatenate(
        [np.zeros(len(grid.odd_vectors)), *(1 / effect.variances for effect in matrix.effects), np.ones(len(factor))]
    )

    def solved(by_slot: Floats) -> Floats:
        return core.solve(by_slot[None])[0]

    def seen(by_slot: Floats) -> Floats:
        return np.append(sparse.dot(by_slot), factor @ by_slot[slots])

    def combined(weights: Floats) -> Floats:
        return sparse.combined(weights[:count]) + grid.coordinates.sums(weights[count:] @ factor)

    # With the gaps filled roughly, less is left to solve for.
    filled = solved(np.interp(np.arange(len(curve)), slots, y))
    if not len(prior):
        return filled
    own = np.reshape([seen(solved(grid.coordinates.sums(row)))[count:] for row in factor], (len(factor),) * 2)
    block, diagonal = cho_factor(own + np.eye(len(factor))), prior[:count] + sparse.dot(core.diagonal())
    shape = (len(prior), len(prior))
    inner = LinearOperator(shape, lambda w: prior * w + seen(solved(combined(w))), dtype=float)
    rough = LinearOperator(shape, lambda r: np.append(r[:count] / diagonal, cho_solve(block, r[count:])), dtype=float)
    weights = cg(inner, seen(filled), rtol=_TOLERANCE, maxiter=_MOST_ITERATIONS, M=rough)[0]
    return (filled - solved(combined(weights)))[slots]
