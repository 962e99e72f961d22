"""How all the models of one search are scored: on which rows, by which solver, and which trees are left out."""

import math
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from boems_core.base.arrays import Indices
from boems_core.data.dataset import Dataset
from boems_core.gp.rows import Rows
from boems_core.gp.solvers import subsets
from boems_core.gp.solvers.choice import AUTO, DENSE, lattice_for, solver_for
from boems_core.gp.solvers.dense.solver import DenseSolver
from boems_core.gp.solvers.interface import Scorer
from boems_core.gp.solvers.lattice import find_lattice
from boems_core.gp.solvers.parts import TwoParts
from boems_core.gp.solvers.terms import has_fixed_rank, is_served
from boems_core.kernels.tree import Kernel, has

_LATEST_ROWS = (8_000, 4_000, 2_000)
_OVERVIEW_ROWS = (4_000, 2_000, 1_000)
_ODD_ENTRIES_IN_A_PART = 1_000_000
_DISTINCT_TIMES = 0.99
_ROWS_UNDER_MANY_COLUMNS = 150_000
_MOST_TICKS = 1_500_000
_UNSERVED = "noise or rough variation grows, differs by category or changes at a changepoint"
LEFT_OUT_NOTE = f"For speed, the search left out kernels in which {_UNSERVED}. Other parts that do so were kept smooth."


@dataclass(frozen=True)
class Scoring:
    rows: Indices = field(compare=False)
    solver: str = DENSE
    overview: int = 0
    """How many of the rows, the earliest, are scored apart from the others."""
    dense_rows: float = math.inf
    """Past this many, what only the dense solver could do is left out."""
    notes: tuple[str, ...] = field(default=(), compare=False)

    @property
    def leaves_out(self) -> bool:
        return len(self.rows) > self.dense_rows

    def solver_for(self, rows: Rows) -> Scorer:
        """For the scored rows."""
        if not self.overview:
            return solver_for(rows, self.solver, self.dense_rows)
        parts = np.split(np.arange(len(rows)), [self.overview])
        return TwoParts(*(solver_for(rows.take(part), self.solver, self.dense_rows) for part in parts))


def scoring_for(
    dataset: Dataset, solver: str = AUTO, start: Kernel | None = None, dense_rows: float = subsets.EXACT_ROWS
) -> Scoring:
    """On every row if the solvers can take the user's `start` there, and else on a part that the dense one can."""
    time, is_long = dataset.time_input, len(dataset) > subsets.EXACT_ROWS
    if solver == DENSE or time is None or dataset.errors is not None:
        return _dense(dataset)
    times, is_usable = dataset.x[:, time], start is None or is_served(start, time)
    if lattice := lattice_for(times):
        scored, overview = np.arange(len(dataset)), 0
        notes = [_rounding_note(dataset, lattice.jitter * lattice.step)] if lattice.jitter else []
    elif is_long and (parts := _two_parts(dataset, time)):
        scored, overview = np.concatenate(parts), len(parts[0])
        notes = [
            f"Scores are approximate. They rest on {len(scored):,} of the {len(dataset):,} rows: the latest "
            f"{len(parts[1]):,} in full, and {overview:,} spread over the earlier ones."
        ]
    else:
        return _dense(dataset)
    if is_long and not is_usable:
        return _dense(dataset, f"More rows would be too slow, because in your kernel {_UNSERVED}.")
    is_refusable = start is None or (is_usable and has_fixed_rank(start, time))
    return Scoring(scored, AUTO, overview, dense_rows if is_refusable else math.inf, tuple(notes))


def conditioning_rows(dataset: Dataset, rows: Rows, tree: Kernel, solver: str) -> Indices:
    """Those of the dataset's `rows` on which a model's posterior rests."""
    affordable = DenseSolver(rows.take(np.arange(len(rows))[: subsets.CONDITIONING_ROWS])).cost(tree)
    is_whole = solver_for(rows, solver).cost(tree) <= affordable
    return np.arange(len(dataset)) if is_whole else subsets.conditioning_rows(dataset)


def rows_for_the_mean(dataset: Dataset, tree: Kernel, solver: str) -> Indices | None:
    """Where `conditioning_rows` are few: those on which the mean of a prediction can rest, if they are more."""
    time = dataset.time_input
    if solver != AUTO or time is None or dataset.errors is not None or not is_served(tree, time):
        return None
    rows = np.flatnonzero(np.diff(dataset.x[:, time], append=np.inf))
    if len(rows) < _DISTINCT_TIMES * len(dataset):
        return None
    has_few_columns = has_fixed_rank(tree, time) and not has(tree, lambda kernel: kernel.is_category)
    rows = rows if has_few_columns else rows[-_ROWS_UNDER_MANY_COLUMNS:]
    lattice = find_lattice(dataset.x[rows, time])
    return rows if lattice and lattice.span <= _MOST_TICKS else None


def _dense(dataset: Dataset, *notes: str) -> Scoring:
    return Scoring(subsets.scoring_rows(dataset), notes=tuple(filter(None, [subsets.scoring_note(dataset), *notes])))


def _rounding_note(dataset: Dataset, shift: float) -> str:
    length = dataset.inputs[dataset.time_input or 0].format_length(shift)
    return f"The times were taken as evenly spaced, which moves none by more than {length}."


def _two_parts(dataset: Dataset, time: int) -> tuple[Indices, Indices] | None:
    """An overview and the latest rows, each on a grid of its own."""
    times, rows = dataset.x[:, time], np.arange(len(dataset))

    def is_quick(part: Indices) -> bool:
        return lattice_for(times[part], _ODD_ENTRIES_IN_A_PART) is not None

    latest = next((rows[-size:] for size in _LATEST_ROWS if size < 0.8 * len(rows) and is_quick(rows[-size:])), None)
    if latest is None:
        return None
    earlier = rows[: latest[0]]
    if lattice := find_lattice(times[earlier]):
        strides = (_prime_from(len(earlier) / size) for size in _OVERVIEW_ROWS)
        thinned = (earlier[lattice.row_ticks % stride == 0] for stride in strides)
        if (overview := next(filter(is_quick, thinned), None)) is not None:
            return overview, latest
    return subsets.spread(earlier, min(len(earlier), subsets.SCORED_ROWS // 2), np.random.default_rng(0)), latest


def _prime_from(least: float) -> int:
    """A stride that shares no factor with a day, a week or a year, and so visits every part of each."""
    candidates = count(max(11, math.ceil(least)))
    return next(n for n in candidates if 365 % n and all(n % factor for factor in range(2, math.isqrt(n) + 1)))
