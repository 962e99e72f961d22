"""The solver for a series on a grid, at a cost that grows with the square of its length or less."""

import copy
import math
from collections.abc import Callable

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.layout import Layout
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.grid.likelihood import GridPoint
from boems_core.gp.solvers.grid.matrix import Grid, compile_tree
from boems_core.gp.solvers.grid.posterior import GridPosterior
from boems_core.gp.solvers.interface import EXACT, Limits
from boems_core.gp.solvers.lattice import Lattice
from boems_core.gp.solvers.terms import suits_a_grid
from boems_core.kernels.tree import Kernel

_SECONDS_PER_SLOT, _SECONDS_PER_ENTRY = 3e-6, 2e-8


class GridSolver:
    """Its likelihood raises TooCostly where the terms that are not stationary need too many columns."""

    def __init__(self, rows: Rows, lattice: Lattice, rank: Limits = EXACT, tolerance: float = 1e-3) -> None:
        self.rows, self._rank, self._tolerance = rows, rank, tolerance
        self._grid = Grid(self.rows, lattice)

    def given(self, rows: Rows) -> "GridSolver":
        solver = copy.copy(self)
        solver.rows, solver._grid = rows, self._grid.given(rows)
        return solver

    def cost(self, tree: Kernel) -> float:
        grid, lattice = self._grid, self._grid.lattice
        noisier = np.count_nonzero(grid.extra_noise)
        is_uneven = self.rows.noise_shape is not None or (noisier and grid.coordinates.repeats)
        if is_uneven or noisier > len(self.rows) / 2 or not suits_a_grid(tree, grid.time):
            return math.inf
        return lattice.size * (_SECONDS_PER_SLOT + _SECONDS_PER_ENTRY * (len(lattice.odd_slots) + noisier))

    def bind(self, layout: Layout) -> Callable[[Floats], GridPoint]:
        build = compile_tree(layout, self._grid, self._rank)
        return lambda theta: GridPoint(build(theta), layout.noise(theta, self.rows), layout, self._tolerance)

    def posterior(self, tree: Kernel, variances: Floats) -> GridPosterior:
        return GridPosterior(tree, variances, self._grid, self._rank, self._tolerance)
