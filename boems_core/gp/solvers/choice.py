"""Which solver serves a set of rows."""

from boems_core.gp.solvers.dense.solver import DenseSolver
from boems_core.gp.solvers.interface import Solver
from boems_core.gp.solvers.rows import Rows


def solver_for(rows: Rows) -> Solver:
    return DenseSolver(rows)
