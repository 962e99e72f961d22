"""Bayesian optimization with evolutionary model selection (Schlessinger, Malkomes and Garnett 2019)."""

import numpy as np

from boems_core.search.brief import Brief
from boems_core.search.distances import Frobenius
from boems_core.search.evolution import Evolution
from boems_core.search.records import Evaluation, Proposal
from boems_core.search.strategies.base import Strategy
from boems_core.search.surrogate import Surrogate


class Boems(Strategy):
    summary = "The paper's method: a surrogate predicts scores, and evolution finds the most promising kernel"

    def __init__(self, brief: Brief) -> None:
        super().__init__(brief)
        self._distance = Frobenius(brief.problem.rows.x)
        self._evolution = Evolution(self.grammar, brief.rates, brief.inner_budget, self.base_kernels())

    def propose(self, rng: np.random.Generator) -> list[Proposal]:
        return self.evolved(rng, 1, set())

    def evolved(self, rng: np.random.Generator, count: int, taken: set[str]) -> list[Proposal]:
        """The candidates with the highest expected improvement, besides those `taken` already."""
        surrogate = Surrogate(self.history, self._distance)
        candidates = self._evolution.candidates(surrogate, self.seen | taken, rng)
        self._distance.keep_only({*self._evolution.population, *(model.key for model in surrogate.models)})
        return [surrogate.explained(candidate, candidates) for candidate in candidates[:count]]

    def tell(self, evaluation: Evaluation) -> None:
        super().tell(evaluation)
        self._evolution.welcome([evaluation.as_parent])
