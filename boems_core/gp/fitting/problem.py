"""The standardized rows on which kernels are scored."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.data.dataset import Dataset
from boems_core.gp.clues import Clues, data_clues
from boems_core.gp.observations.observations import Observations
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.interface import Solver
from boems_core.gp.solvers.scoring import Scoring, scoring_for
from boems_core.gp.threads import one_thread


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

    @classmethod
    @one_thread()
    def of(cls, dataset: Dataset, observations: Observations, scoring: Scoring | None = None) -> "Problem":
        scoring = scoring or scoring_for(dataset)
        every, chosen, time = observations.rows(dataset), scoring.rows, dataset.time_input
        is_irregular = observations.target.is_irregular
        return cls(
            (dataset.fingerprint, time, observations.transform, observations.target, observations.scaling.y_scale),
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
