"""The standardized rows on which kernels are scored."""

import hashlib
import math
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.data.dataset import Dataset
from boems_core.gp.clues import Clues, data_clues
from boems_core.gp.likelihoods.interface import GAUSSIAN, Noise
from boems_core.gp.likelihoods.propagation import approximation_of, first_sites
from boems_core.gp.likelihoods.table import likelihood_of
from boems_core.gp.observations.observations import Observations, Observed, filled
from boems_core.gp.observations.suspects import mask_of, wild
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.interface import Solver
from boems_core.gp.solvers.scoring import Scoring, scoring_for
from boems_core.gp.threads import one_thread
from boems_core.kernels.tree import Kernel


@dataclass(frozen=True)
class Problem:
    """Sent to a worker with every fit. Equal when `key` is."""

    key: tuple[object, ...]
    rows: Rows = field(compare=False)
    clues: tuple[Clues, ...] = field(compare=False)
    """For each input; for time, from all the rows."""
    log_jacobian: float = field(default=0.0, compare=False)
    finest_step: float = 1.0
    """Along time: the shortest gap between rows that is not a rarity."""
    is_irregular: bool = False
    scoring: Scoring = Scoring(np.empty(0, dtype=int))
    observed: Observed | None = field(default=None, compare=False)
    """None if `rows` are the sites, whatever the fit. Otherwise those are only for a quick look, with no wild value."""

    @classmethod
    @one_thread()
    def of(cls, dataset: Dataset, observations: Observations, scoring: Scoring | None = None) -> "Problem":
        scoring = scoring or scoring_for(dataset)
        every, chosen, time = observations.rows(dataset), scoring.rows, dataset.time_input
        target, is_irregular = observations.target, observations.target.is_irregular
        is_plain = observations.likelihood == GAUSSIAN and not (
            target.has_outliers or target.noise_changes or target.resolution
        )
        observed = None if is_plain else Observed(observations, dataset.take(chosen))
        if observed and target.has_outliers:
            every = replace(every, y=filled(every.y, wild(every.y) & ~mask_of(chosen[observed.protected], len(every))))
        return cls(
            (
                dataset.fingerprint,
                time,
                observations.transform,
                target,
                observations.scaling.y_scale,
                observations.scaling.warps,
                observations.likelihood,
                hashlib.sha256(every.x.tobytes() + every.y.tobytes()).digest(),
                observations.scaling.relevance,
            ),
            every.take(chosen),
            tuple(
                data_clues(column, every.y, is_irregular, every.own_noise)
                if dim == time
                else data_clues(column[chosen], every.y[chosen])
                for dim, column in enumerate(every.x.T)
            ),
            float(observations.log_jacobian(dataset)[chosen].sum()),
            1.0 if time is None else _finest_step(every.x[:, time]),
            is_irregular,
            scoring,
            observed,
        )

    @property
    def size(self) -> int:
        """The number of rows that a score is per."""
        return len(self.rows)

    @property
    def time_input(self) -> int | None:
        return self.rows.time_input


def _finest_step(times: Floats) -> float:
    gaps = np.diff(np.unique(times))
    return float(np.quantile(gaps, 0.02)) if len(gaps) else 1.0


@lru_cache(maxsize=6)
def solver_of(problem: Problem) -> Solver:
    """Cached, because preparing the rows costs as much as several Newton steps."""
    return problem.scoring.solver_for(problem.rows)


class Sites(NamedTuple):
    """The Gaussian rows that stand in for a problem's under some noise."""

    solver: Solver
    rows: Rows
    offset: float
    """What turns their log likelihood into that of the standardized target, less the noise's price."""


@lru_cache(maxsize=6)
def sites_of(problem: Problem, tree: Kernel | None, noise: Noise) -> Sites:
    """Under a fitted `tree` and its noise. They are near to those of its children, whose fits start from them."""
    solver = solver_of(problem)
    if problem.observed is None:
        return Sites(solver, problem.rows, problem.log_jacobian)
    if tree is None:
        rows = first_sites(likelihood_of(problem.observed, noise))
        return Sites(
            solver.given(rows),
            rows,
            problem.log_jacobian if noise.name == problem.observed.observations.likelihood == GAUSSIAN else math.inf,
        )
    with one_thread(), np.errstate(all="ignore"):
        found = approximation_of(solver, problem.observed, tree, noise).settled()
        return Sites(solver.given(found.sites), found.sites, found.correction - found.price)
