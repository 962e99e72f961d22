"""The solver for a series on a grid, at a cost that grows with the square of its length or less."""

from collections.abc import Callable

from boems_core.base.arrays import Floats
from boems_core.gp.layout import Layout
from boems_core.gp.solvers.grid.likelihood import GridPoint
from boems_core.gp.solvers.grid.low_rank import GENEROUS, RankLimit, RankTooHigh
from boems_core.gp.solvers.grid.matrix import Grid, compile_tree
from boems_core.gp.solvers.grid.posterior import GridPosterior
from boems_core.gp.solvers.lattice import Lattice
from boems_core.gp.solvers.rows import Rows
from boems_core.gp.solvers.terms import is_served
from boems_core.kernels.tree import Kernel


class GridSolver:
    """Its likelihood raises RankTooHigh where the terms that are not stationary need too many columns."""

    def __init__(self, rows: Rows, lattice: Lattice, rank: RankLimit = GENEROUS, tolerance: float = 1e-3) -> None:
        rows = lattice.evened(rows)
        self.rows, self._rank, self._tolerance = rows, rank, tolerance
        self._grid = Grid(rows, lattice)

    def serves(self, tree: Kernel) -> bool:
        return is_served(tree, self._grid.time)

    def bind(self, layout: Layout) -> Callable[[Floats], GridPoint]:
        if not self.serves(layout.tree):
            raise RankTooHigh("the kernel is too slow on so many rows")
        build = compile_tree(layout, self._grid, self._rank)
        return lambda theta: GridPoint(build(theta), layout.noise(theta), layout, self._tolerance)

    def posterior(self, tree: Kernel, noise: float) -> GridPosterior:
        return GridPosterior(tree, noise, self._grid, self._tolerance)
