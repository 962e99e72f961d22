"""Bayesian optimization for model selection (Malkomes, Schaff and Garnett 2016)."""

import numpy as np

from boems_core.search.brief import Brief
from boems_core.search.distances import Hellinger
from boems_core.search.genetic import novel
from boems_core.search.grammar import pick
from boems_core.search.records import Origin, Proposal
from boems_core.search.strategies.base import Strategy
from boems_core.search.surrogate import Surrogate

_POOL = 600
_WALKS = 15
_EXPANDED_MODELS = 3
# On a table one model has hundreds of neighbours, and each costs a factorization for every evaluated model.
_NEIGHBOURS = 60


class Boms(Strategy):
    summary = "A surrogate with the Hellinger distance picks from a pool of neighbours and random walks"

    def __init__(self, brief: Brief) -> None:
        super().__init__(brief)
        self._distance = Hellinger(brief.problem.rows.x)
        self._pool: list[Proposal] = []

    def propose(self, rng: np.random.Generator) -> list[Proposal]:
        walks = [Proposal(self.grammar.random_walk(rng), Origin("random walk")) for _ in range(_WALKS)]
        pool = novel([*self._neighbours(rng), *(self._pool or self._first_pool(rng)), *walks], self.grammar, self.seen)
        if not pool:
            return []
        surrogate = Surrogate(self.history, self._distance)
        order = np.argsort(-surrogate.prospects(pool).log_improvement, kind="stable")
        self._pool = [pool[i] for i in order[:_POOL]]
        self._distance.keep_only({model.key for model in [*self._pool, *surrogate.models]})
        return [surrogate.explained(self._pool[0], self._pool)]

    def _first_pool(self, rng: np.random.Generator) -> list[Proposal]:
        """The models within two steps of the base kernels, or as many of them as the pool holds."""
        pool = self.base_kernels()
        for _ in range(2):
            parents = [pick(pool, rng) for _ in range(4 * _POOL)]
            steps = [parent.child(self.grammar.random_neighbour(parent.tree, rng), "neighbour") for parent in parents]
            pool = novel([*pool, *steps], self.grammar)[:_POOL]
        return pool

    def _neighbours(self, rng: np.random.Generator) -> list[Proposal]:
        parents = [evaluation.as_parent for evaluation in self.ranked(_EXPANDED_MODELS)]
        steps = [
            parent.child(self.grammar.random_neighbour(parent.tree, rng), "neighbour")
            for parent in parents
            for _ in range(_NEIGHBOURS // 2)
        ]
        return novel(steps, self.grammar, self.seen)[:_NEIGHBOURS]
