"""How all the models of one search are scored: on which rows, by which solver, and which trees are left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from boems_core.base.arrays import Indices
from boems_core.data.dataset import Dataset
from boems_core.gp.rows import Rows
from boems_core.gp.solvers import subsets
from boems_core.gp.solvers.choice import AUTO, DENSE, FEWEST_ROWS, lattice_for, solver_for
from boems_core.gp.solvers.interface import Solver
from boems_core.gp.solvers.terms import has_fixed_rank, has_states, suits_a_grid
from boems_core.kernels.tree import Kernel

LEFT_OUT_NOTE = "For speed, the search left out the costliest kernels, such as a sharp cycle that changes quickly."
_MOST_TABLE_ROWS = 30_000
_UNSERVED = "More rows would be too slow, because a kernel is your own, or is rough along a further input."


@dataclass(frozen=True)
class Scoring:
    rows: Indices = field(compare=False)
    solver: str = DENSE
    leaves_out: bool = False
    """Whether the rows are so many that a search leaves out what only the dense solver could do."""
    hurries: bool = False
    """Whether values that need many columns or states are refused too."""
    notes: tuple[str, ...] = field(default=(), compare=False)
    is_in_blocks: bool = False
    """Whether it is a table under Vecchia's approximation."""

    def solver_for(self, rows: Rows) -> Solver:
        """For the scored rows."""
        return solver_for(rows, self.solver, self.hurries)


def scoring_for(
    dataset: Dataset,
    solver: str = AUTO,
    start: Kernel | None = None,
    dense_rows: int = subsets.EXACT_ROWS,
    bases: Sequence[Kernel] = (),
) -> Scoring:
    """On every row if the solvers can take the user's `start` and `bases` there, and else on a part.

    Up to `dense_rows`, the dense solver takes whatever the others can't.
    """
    time = dataset.time_input
    if solver != DENSE and time is None and len(dataset) > subsets.EXACT_ROWS:
        rows = subsets.random_rows(len(dataset), _MOST_TABLE_ROWS)
        return Scoring(rows, AUTO, notes=subsets.scoring_notes(dataset, rows, "a random sample"), is_in_blocks=True)
    if solver == DENSE or time is None or len(dataset) < FEWEST_ROWS:
        return _dense(dataset)
    rows = subsets.scoring_rows(dataset, subsets.LINEAR)
    is_even = dataset.errors is None and lattice_for(dataset.x[rows, time]) is not None
    asked = [*bases, start] if start else bases
    if not all(has_states(tree, time) or (is_even and suits_a_grid(tree, time)) for tree in asked):
        is_short = len(dataset) <= subsets.EXACT_ROWS
        return Scoring(rows, AUTO) if is_short else _dense(dataset, _UNSERVED)
    is_long = len(rows) > dense_rows
    is_refusable = start is None or (is_even and has_fixed_rank(start, time))
    return Scoring(rows, AUTO, is_long, is_long and is_refusable, subsets.scoring_notes(dataset, rows))


def conditioning_rows(dataset: Dataset, solver: str) -> Indices:
    """Those on which a model's posterior rests."""
    return subsets.conditioning_rows(dataset, subsets.CUBIC if solver != AUTO and dataset.is_series else subsets.LINEAR)


def _dense(dataset: Dataset, *notes: str) -> Scoring:
    rows = subsets.scoring_rows(dataset)
    return Scoring(rows, notes=(*subsets.scoring_notes(dataset, rows), *notes))
