"""Which solver serves a tree on a set of rows: the one that says that it costs least."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.base.limits import MAX_CATEGORY_LEVELS
from boems_core.gp.layout import Layout
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.dense.solver import MOST_DENSE_ROWS, DenseSolver
from boems_core.gp.solvers.grid.low_rank import RankLimit, RankTooHigh
from boems_core.gp.solvers.grid.schur import LostAccuracy
from boems_core.gp.solvers.grid.solver import GridSolver
from boems_core.gp.solvers.interface import Point, Solver
from boems_core.gp.solvers.lattice import Lattice, find_lattice
from boems_core.gp.solvers.posterior import Posterior
from boems_core.kernels.tree import Kernel

AUTO, DENSE = "auto", "dense"
SOLVERS = {
    AUTO: "Every row of a series on an even grid of times, and else as dense",
    DENSE: "Any kernel, but past 1,100 rows only a part of them",
}

QUICK_DENSE_ROWS = 600
"""Up to here the dense solver is quick enough for any tree, even in a search that is in a hurry."""
MOST_SLOTS = 24_000
_FEWEST_GRID_ROWS = 250
_MOST_GRID_ROWS = 60_000
_MOST_ODD_ENTRIES = 8_000_000
_SEARCH_RANK, _SEARCH_SLACK = 80, 1e-3
_RANK_FOR_A_NUMBER = 20
# A first solution that is no further off gives, once improved, the dense solver's results to seven digits.
_EXACT = 2e-7

T = TypeVar("T")


def lattice_for(times: Floats, most_odd_entries: int = _MOST_ODD_ENTRIES) -> Lattice | None:
    """The grid of these times, if solving on it is affordable and quicker than the dense way."""
    has_room = _FEWEST_GRID_ROWS <= len(times) <= _MOST_GRID_ROWS and np.count_nonzero(np.diff(times)) < MOST_SLOTS
    lattice = find_lattice(times) if has_room else None
    if lattice is None or (lattice.jitter and len(times) <= QUICK_DENSE_ROWS):
        return None
    odd = lattice.columns
    is_quick = odd <= 0.6 * len(times) - 100 and odd * lattice.size <= most_odd_entries
    return lattice if is_quick and lattice.size <= MOST_SLOTS else None


def solver_for(rows: Rows, choice: str = AUTO, dense_rows: float = math.inf) -> Solver:
    """The cheapest solver for each tree. On more than `dense_rows`, what only the dense one could do is refused."""
    dense = DenseSolver(rows)
    lattice = lattice_for(rows.x[:, rows.time_input]) if choice == AUTO and rows.time_input is not None else None
    if lattice is None:
        return dense
    if len(rows) > dense_rows:
        return Cheapest([GridSolver(rows, lattice, _search_rank(rows))], last_resort=dense)
    if len(rows) > MOST_DENSE_ROWS:
        return Cheapest([GridSolver(rows, lattice)])
    return Cheapest([GridSolver(rows, lattice, RankLimit(len(rows) // 8), _EXACT), dense])


def _search_rank(rows: Rows) -> RankLimit:
    """It leaves room for a plain effect of each further input."""
    levels = (len(np.unique(column)) for dim, column in enumerate(rows.x.T) if dim != rows.time_input)
    room = sum(count if count <= MAX_CATEGORY_LEVELS else _RANK_FOR_A_NUMBER for count in levels)
    return RankLimit(_SEARCH_RANK + room, _SEARCH_SLACK)


class Cheapest:
    """Where one solver finds the values too slow or too inexact, the next takes them.

    The `last_resort` is too slow to be chosen, and only steps in where accuracy is lost.
    """

    def __init__(self, solvers: Sequence[Solver], last_resort: Solver | None = None) -> None:
        self._solvers, self._last_resort, self.rows = solvers, last_resort, solvers[0].rows

    def given(self, rows: Rows) -> "Cheapest":
        last_resort = self._last_resort and self._last_resort.given(rows)
        return Cheapest([solver.given(rows) for solver in self._solvers], last_resort)

    def cost(self, tree: Kernel) -> float:
        return min(solver.cost(tree) for solver in self._solvers)

    def bind(self, layout: Layout) -> Callable[[Floats], Point]:
        able = self._able(layout.tree)
        bound: Callable[[Any], Callable[[Floats], Point]] = cache(lambda solver: solver.bind(layout))
        return lambda theta: self._first(able, layout.tree, lambda solver: bound(solver)(theta))

    def posterior(self, tree: Kernel, variances: Floats) -> Posterior:
        return self._first(self._able(tree), tree, lambda solver: solver.posterior(tree, variances))

    def _able(self, tree: Kernel) -> list[Solver]:
        return sorted((one for one in self._solvers if one.cost(tree) < math.inf), key=lambda one: one.cost(tree))

    def _first(self, able: list[Solver], tree: Kernel, ask: Callable[[Solver], T]) -> T:
        failure: NumericalError = RankTooHigh("the kernel is too slow on so many rows")
        for solver in able:
            try:
                return ask(solver)
            except (RankTooHigh, LostAccuracy) as error:
                failure = error.with_traceback(None)  # which would keep the solver's arrays alive
        if isinstance(failure, LostAccuracy) and self._last_resort and self._last_resort.cost(tree) < math.inf:
            return ask(self._last_resort)
        raise failure
