"""The floor that every strategy must beat."""

import numpy as np

from boems_core.search.genetic import novel
from boems_core.search.records import Origin, Proposal
from boems_core.search.strategies.base import Strategy

_BATCH = 8
_ATTEMPTS = 20


class RandomWalks(Strategy):
    summary = "Random walks through the grammar, with no learning"

    def propose(self, rng: np.random.Generator) -> list[Proposal]:
        for _ in range(_ATTEMPTS):
            walks = [Proposal(self.grammar.random_walk(rng), Origin("random walk")) for _ in range(_BATCH)]
            if walks := novel(walks, self.grammar, self.seen):
                return walks
        return []
