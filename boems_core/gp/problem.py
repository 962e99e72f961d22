"""The standardized rows on which kernels are scored."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from boems_core.arrays import Floats
from boems_core.data.dataset import Dataset
from boems_core.data.scaling import Scaling, log_jacobian
from boems_core.gp.blocks import BlockLikelihood
from boems_core.gp.clues import Clues, data_clues
from boems_core.gp.exact import ExactLikelihood
from boems_core.gp.likelihood import Likelihood
from boems_core.gp.subsets import scoring_blocks


@dataclass(frozen=True)
class Problem:
    """Small enough to send to a worker with every fit. Equal when `key` is."""

    key: tuple[str, str, tuple[int, ...]]
    x: Floats = field(compare=False)
    y: Floats = field(compare=False)
    log_jacobian: float = field(compare=False)
    clues: tuple[Clues, ...] = field(compare=False)
    """For each input; for time, from all the rows."""
    time_input: int | None
    finest_step: float
    """Along time: the shortest gap between rows that is not a rarity."""

    @property
    def blocks(self) -> list[tuple[Floats, Floats]]:
        ends = np.cumsum(self.key[2])[:-1]
        return list(zip(np.split(self.x, ends), np.split(self.y, ends), strict=True))

    @classmethod
    def of(cls, dataset: Dataset, scaling: Scaling) -> "Problem":
        x, y = scaling.inputs(dataset.x), scaling.target(dataset)
        blocks = scoring_blocks(dataset)
        rows = np.concatenate(blocks)
        return cls(
            (dataset.fingerprint, scaling.transform, tuple(map(len, blocks))),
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
    blocks = [ExactLikelihood(x, y) for x, y in problem.blocks]
    return blocks[0] if len(blocks) == 1 else BlockLikelihood(blocks)
