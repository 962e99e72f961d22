"""The standardized rows on which kernels are scored."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from boems_core.arrays import Floats
from boems_core.dataset.dataset import Dataset
from boems_core.dataset.scaling import Scaling, log_jacobian
from boems_core.gp.clues import Clues, data_clues
from boems_core.gp.solvers.dense.likelihood import ExactLikelihood
from boems_core.gp.solvers.interface import Likelihood
from boems_core.gp.solvers.subsets import scoring_rows
from boems_core.gp.threads import one_thread


@dataclass(frozen=True)
class Problem:
    """Small enough to send to a worker with every fit. Equal when `key` is."""

    key: tuple[str, str, float]
    x: Floats = field(compare=False)
    y: Floats = field(compare=False)
    log_jacobian: float = field(compare=False)
    clues: tuple[Clues, ...] = field(compare=False)
    """For each input; for time, from all the rows."""
    time_input: int | None
    finest_step: float
    """Along time: the shortest gap between rows that is not a rarity."""

    @classmethod
    @one_thread()
    def of(cls, dataset: Dataset, scaling: Scaling) -> "Problem":
        x, y = scaling.inputs(dataset.x), scaling.target(dataset)
        rows = scoring_rows(dataset)
        return cls(
            (dataset.fingerprint, scaling.transform, scaling.y_scale),
            x[rows],
            y[rows],
            float(log_jacobian(dataset, scaling)[rows].sum()),
            tuple(
                data_clues(column, y) if dim == dataset.time_input else data_clues(column[rows], y[rows])
                for dim, column in enumerate(x.T)
            ),
            dataset.time_input,
            1.0 if dataset.time_input is None else _finest_step(x[:, dataset.time_input]),
        )


def _finest_step(times: Floats) -> float:
    gaps = np.diff(np.unique(times))
    return float(np.quantile(gaps, 0.02)) if len(gaps) else 1.0


@lru_cache(maxsize=6)
def likelihood_of(problem: Problem) -> Likelihood:
    """Cached, because finding the distinct distances costs as much as several Newton steps."""
    return ExactLikelihood(problem.x, problem.y)
