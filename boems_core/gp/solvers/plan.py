"""How all the models of one search are scored: on which rows, by which solver, and which trees are left out."""

import math
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from boems_core.base.arrays import Indices
from boems_core.data.dataset import Dataset
from boems_core.gp.solvers import subsets
from boems_core.gp.solvers.choice import AUTO, DENSE, SHORT_ROWS, is_nearly_even, lattice_for, solver_for
from boems_core.gp.solvers.interface import Scorer
from boems_core.gp.solvers.lattice import find_lattice
from boems_core.gp.solvers.parts import TwoParts
from boems_core.gp.solvers.rows import Rows
from boems_core.gp.solvers.terms import has_fixed_rank, is_served
from boems_core.kernels.tree import Kernel, has

_LATEST_ROWS = (8_000, 4_000, 2_000)
_OVERVIEW_ROWS = (4_000, 2_000, 1_000)
_ODD_ENTRIES_IN_A_PART = 1_000_000
_DISTINCT_TIMES = 0.99
_ROWS_UNDER_MANY_COLUMNS = 150_000
_MOST_TICKS = 1_500_000
_UNSERVED = "noise or rough variation grows, differs by category or changes at a changepoint"


@dataclass(frozen=True)
class Plan:
    scored: Indices = field(compare=False)
    solver: str = DENSE
    overview: int = 0
    """How many of the scored rows, the earliest, are scored apart from the others."""
    is_brisk: bool = False
    """Whether trees that the grid does not serve are left out."""
    is_patient: bool = True
    """Whether a model may take any values, however slow they are."""
    drafts_evenly: bool = False
    """Whether fits climb as if the rounded times were evenly spaced, and only end on the times as they are."""
    is_economical: bool = False
    """Whether fits try few starts, which is enough on many rows, or on fewer whose seasons are known."""
    notes: tuple[str, ...] = field(default=(), compare=False)

    def solver_for(self, rows: Rows) -> Scorer:
        """For the scored rows."""
        if not self.overview:
            return solver_for(rows, self.solver, self.is_patient)
        parts = np.split(np.arange(len(rows)), [self.overview])
        return TwoParts(*(solver_for(rows.take(part), self.solver, self.is_patient) for part in parts))


def plan_for(dataset: Dataset, solver: str = AUTO, start: Kernel | None = None, in_haste: bool = False) -> Plan:
    """`in_haste` takes short cuts even where the dense solver could take all the rows."""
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
        return replace(_dense(dataset), drafts_evenly=in_haste and is_nearly_even(times))
    if is_long and not is_usable:
        return _dense(dataset, f"More rows would be too slow, because in your kernel {_UNSERVED}.")
    is_brisk = is_usable and (is_long or (in_haste and len(dataset) > SHORT_ROWS))
    is_patient = not is_brisk or (start is not None and not has_fixed_rank(start, time))
    is_economical = is_brisk or (in_haste and bool(dataset.seasons))
    return Plan(scored, AUTO, overview, is_brisk, is_patient, is_economical=is_economical, notes=tuple(notes))


def left_out_note(plan: Plan) -> str | None:
    if not plan.is_brisk:
        return None
    return f"For speed, the search left out kernels in which {_UNSERVED}. Other parts that do so were kept smooth."


def conditioning_rows(dataset: Dataset, tree: Kernel, solver: str) -> Indices:
    """Those on which a model's posterior rests."""
    time = dataset.time_input
    is_whole = len(dataset) <= subsets.CONDITIONING_ROWS or (
        solver == AUTO
        and time is not None
        and dataset.errors is None
        and is_served(tree, time)
        and lattice_for(dataset.x[:, time])
    )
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


def _dense(dataset: Dataset, *notes: str) -> Plan:
    return Plan(subsets.scoring_rows(dataset), notes=tuple(filter(None, [subsets.scoring_note(dataset), *notes])))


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
