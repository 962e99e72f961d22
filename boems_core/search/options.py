"""The moves that a search has in hand, and what it knows of each."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.kernels.tree import Kernel
from boems_core.search.moves import Move
from boems_core.search.records import Evaluation, Proposal


@dataclass(eq=False)
class Family:
    """A parent's moves, with what is known of each."""

    parent: Evaluation
    moves: list[Move]
    best_hint: float
    tags: np.ndarray
    priors: Floats
    """(moves, stages, 2)"""
    is_open: np.ndarray
    tests: Floats
    """(moves, 2): the gains that the score test promised and reached, in units; NaN until then."""
    proposals: dict[int, Proposal]

    @property
    def promises(self) -> Floats:
        return self.tests[:, 0]


class Option(NamedTuple):
    """The move at a `place` in its family, with the surrogate's view of its gain's asinh."""

    family: Family
    place: int
    mean: float
    deviation: float
    log_improvement: float

    @property
    def move(self) -> Move:
        return self.family.moves[self.place]

    @property
    def tree(self) -> Kernel:
        return self.family.proposals[self.place].tree

    @property
    def is_tested(self) -> bool:
        return not math.isnan(self.family.promises[self.place])
