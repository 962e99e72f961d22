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
from boems_core.gp.solvers.grid.solver import GridSolver
from boems_core.gp.solvers.interface import EXACT, Limits, LostAccuracy, Solver, SolverPoint, TooCostly
from boems_core.gp.solvers.lattice import Lattice, find_lattice
from boems_core.gp.solvers.posterior import Posterior
from boems_core.gp.solvers.state_space.solver import StateSpaceSolver
from boems_core.gp.solvers.subsets import EXACT_ROWS
from boems_core.gp.solvers.vecchia.solver import VecchiaSolver
from boems_core.kernels.tree import Kernel

AUTO, DENSE = "auto", "dense"
SOLVERS = {
    AUTO: "Every row of a series or a table",
    DENSE: "Any kernel, but past 1,100 rows only a part of them",
}

FEWEST_ROWS = 250
"""Below these the dense solver is the quickest for any tree."""
QUICK_DENSE_ROWS = 600
"""Up to here it is quick enough for any tree, even in a search that is in a hurry."""
_MOST_ODD_ENTRIES, _MOST_ENTRIES = 8_000_000, 16_000_000  # rows times gaps, and times columns or states
_SEARCH_COLUMNS, _SEARCH_STATES = Limits(80, 1e-3), Limits(240, 0.3)
_COLUMNS_FOR_A_NUMBER = 20
# A first solution that is no further off gives, once improved, the dense solver's results to seven digits.
_FIRST_ERROR = 2e-7

T = TypeVar("T")


def lattice_for(times: Floats) -> Lattice | None:
    """The grid of these times, if its gaps leave solving on it affordable."""
    if (lattice := find_lattice(times)) is None:
        return None
    odd = len(lattice.odd_slots)
    return lattice if odd <= 0.6 * len(times) - 100 and odd * lattice.size <= _MOST_ODD_ENTRIES else None


def solver_for(rows: Rows, choice: str = AUTO, hurries: bool = False) -> Solver:
    """The cheapest solver for each tree. One that `hurries` refuses values that need many columns or states."""
    if rows.time_input is None and len(rows) > EXACT_ROWS:
        return VecchiaSolver(rows)
    if choice == DENSE or rows.time_input is None or len(rows) < FEWEST_ROWS:
        return DenseSolver(rows)
    n, lattice = len(rows), lattice_for(rows.x[:, rows.time_input])

    def on_grid(limits: Limits, tolerance: float = 1e-3) -> list[Solver]:
        return [GridSolver(rows, lattice, limits, tolerance)] if lattice else []

    if hurries:
        room = _room_for_inputs(rows)
        columns, states = (usual._replace(most=usual.most + room) for usual in (_SEARCH_COLUMNS, _SEARCH_STATES))
        return Cheapest([*on_grid(columns), StateSpaceSolver(rows, states)])
    if n <= MOST_DENSE_ROWS:
        return Cheapest(
            [*on_grid(Limits(n // 8), _FIRST_ERROR), StateSpaceSolver(rows, Limits(n // 4)), DenseSolver(rows)]
        )
    most, rougher = min(EXACT.most, _MOST_ENTRIES // n), StateSpaceSolver(rows, Limits(slack=_SEARCH_STATES.slack))
    return Cheapest([*on_grid(Limits(most)), StateSpaceSolver(rows, Limits(most, 1e-4))], last_resort=[rougher])


def _room_for_inputs(rows: Rows) -> int:
    """The columns of a plain effect of each further input."""
    levels = (len(np.unique(column)) for dim, column in enumerate(rows.x.T) if dim != rows.time_input)
    return sum(count if count <= MAX_CATEGORY_LEVELS else _COLUMNS_FOR_A_NUMBER for count in levels)


class Cheapest:
    """Where one solver finds the values too slow or too inexact, the next takes them, and then the `last_resort`."""

    def __init__(self, solvers: Sequence[Solver], last_resort: Sequence[Solver] = ()) -> None:
        self._solvers, self._last_resort, self.rows = solvers, last_resort, solvers[0].rows

    def given(self, rows: Rows) -> "Cheapest":
        return Cheapest(*([solver.given(rows) for solver in some] for some in (self._solvers, self._last_resort)))

    def cost(self, tree: Kernel) -> float:
        return min(solver.cost(tree) for solver in self._solvers)

    def bind(self, layout: Layout) -> Callable[[Floats], SolverPoint]:
        able = self._able(layout.tree)
        bound: Callable[[Any], Callable[[Floats], SolverPoint]] = cache(lambda solver: solver.bind(layout))
        return lambda theta: _first(able, lambda solver: bound(solver)(theta))

    def posterior(self, tree: Kernel, variances: Floats) -> Posterior:
        return _first(self._able(tree), lambda solver: solver.posterior(tree, variances))

    def _able(self, tree: Kernel) -> list[Solver]:
        costs = {solver: solver.cost(tree) for solver in self._solvers}
        return [*sorted((one for one in costs if costs[one] < math.inf), key=costs.__getitem__), *self._last_resort]


def _first(able: list[Solver], ask: Callable[[Solver], T]) -> T:
    failure: NumericalError = TooCostly("the kernel is too slow on so many rows")
    for solver in able:
        try:
            return ask(solver)
        except (TooCostly, LostAccuracy) as error:
            failure = error.with_traceback(None)  # which would keep the solver's arrays alive
    raise failure
