"""Which solver serves a set of rows."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.limits import MAX_CATEGORY_LEVELS
from boems_core.gp.layout import Layout
from boems_core.gp.solvers.dense.solver import DenseSolver
from boems_core.gp.solvers.grid.low_rank import GENEROUS, RankLimit, RankTooHigh
from boems_core.gp.solvers.grid.schur import LostAccuracy
from boems_core.gp.solvers.grid.solver import GridSolver
from boems_core.gp.solvers.interface import Point, Solver
from boems_core.gp.solvers.lattice import Lattice, find_lattice
from boems_core.gp.solvers.posterior import Posterior
from boems_core.gp.solvers.rows import Rows
from boems_core.kernels.tree import Kernel

AUTO, DENSE = "auto", "dense"
SOLVERS = {
    AUTO: "Every row of a series on an even grid of times, and else as dense",
    DENSE: "Any kernel, but past 1,100 rows only a part of them",
}

SHORT_ROWS = 600
"""Up to here the dense solver is quick enough for any tree."""
MOST_DENSE_ROWS = 3_000
MOST_SLOTS = 24_000
_FEWEST_GRID_ROWS = 250
_MOST_GRID_ROWS = 60_000
_FEWEST_DRAFT_ROWS = 200
_MOST_ODD_ENTRIES = 8_000_000
_SEARCH_RANK, _SEARCH_SLACK = 80, 1e-3
_RANK_FOR_A_NUMBER = 20
# A first solution that is no further off gives, once improved, the dense solver's results to seven digits.
_EXACT = 2e-7


def lattice_for(times: Floats, most_odd_entries: int = _MOST_ODD_ENTRIES) -> Lattice | None:
    """The grid of these times, if solving on it is affordable and quicker than the dense way."""
    has_room = _FEWEST_GRID_ROWS <= len(times) <= _MOST_GRID_ROWS and np.count_nonzero(np.diff(times)) < MOST_SLOTS
    lattice = find_lattice(times) if has_room else None
    if lattice is None or (lattice.jitter and len(times) <= SHORT_ROWS):
        return None
    odd = lattice.columns
    is_quick = odd <= 0.6 * len(times) - 100 and odd * lattice.size <= most_odd_entries
    return lattice if is_quick and lattice.size <= MOST_SLOTS else None


def is_nearly_even(times: Floats) -> bool:
    """Whether a short series would be quicker on a grid, if its times were not rounded."""
    lattice = find_lattice(times) if _FEWEST_DRAFT_ROWS <= len(times) <= SHORT_ROWS else None
    return lattice is not None and lattice.jitter > 0 and lattice.columns < len(times) / 8


def solver_for(rows: Rows, choice: str = AUTO, patient: bool = True) -> Solver:
    """Unless it is `patient`, the likelihood of a long series is undefined where it would be slow."""
    may_use_grid = choice == AUTO and rows.time_input is not None and rows.own_noise is None
    lattice = lattice_for(rows.x[:, rows.time_input]) if may_use_grid else None
    if lattice is None:
        return DenseSolver(rows)
    if len(rows) > MOST_DENSE_ROWS:
        return GridSolver(rows, lattice, GENEROUS if patient else _search_rank(rows))
    if patient:
        return GridOrDense(GridSolver(rows, lattice, RankLimit(len(rows) // 8), _EXACT), (RankTooHigh, LostAccuracy))
    return GridOrDense(GridSolver(rows, lattice, _search_rank(rows)), (LostAccuracy,))


def _search_rank(rows: Rows) -> RankLimit:
    """It leaves room for a plain effect of each further input."""
    levels = (len(np.unique(column)) for dim, column in enumerate(rows.x.T) if dim != rows.time_input)
    room = sum(count if count <= MAX_CATEGORY_LEVELS else _RANK_FOR_A_NUMBER for count in levels)
    return RankLimit(_SEARCH_RANK + room, _SEARCH_SLACK)


class GridOrDense:
    """The grid solver, and on the same rows the dense one wherever that is slow or inexact."""

    def __init__(self, grid: GridSolver, falls_back_on: tuple[type[Exception], ...]) -> None:
        self._falls_back_on = falls_back_on
        self.rows, self._grid, self._dense = grid.rows, grid, DenseSolver(grid.rows)

    def serves(self, tree: Kernel) -> bool:
        return True

    def bind(self, layout: Layout) -> Callable[[Floats], Point]:
        if not self._grid.serves(layout.tree):
            return self._dense.bind(layout)
        on_grid, dense = self._grid.bind(layout), cache(lambda: self._dense.bind(layout))

        def likelihood(theta: Floats) -> Point:
            try:
                return on_grid(theta)
            except self._falls_back_on:
                return dense()(theta)

        return likelihood

    def posterior(self, tree: Kernel, noise: float) -> Posterior:
        if len(self.rows) > SHORT_ROWS and self._grid.serves(tree):
            with suppress(RankTooHigh, LostAccuracy):
                return self._grid.posterior(tree, noise)
        return self._dense.posterior(tree, noise)
