"""The paper's baseline: genetic programming with the score itself as fitness."""

from dataclasses import replace

import numpy as np

from boems_core.search.genetic import Rates, novel, offspring
from boems_core.search.records import Proposal
from boems_core.search.strategies.base import Strategy

_BARREN_GENERATIONS = 20


class Gpb(Strategy):
    summary = "Plain genetic programming: every child is fitted"
    defaults = replace(Strategy.defaults, rates=Rates(population=15, crossover=0.6, mutation=0.1))

    def opening(self) -> list[Proposal]:
        return self.base_kernels()

    def propose(self, rng: np.random.Generator) -> list[Proposal]:
        # Truncation keeps the best of parents and children, and so the best of all time.
        survivors = [evaluation for evaluation in self.ranked(self.brief.rates.population) if evaluation.fit]
        if not survivors:
            return []
        merits = np.array([evaluation.merit for evaluation in survivors])
        fitness = merits - merits.min() + np.ptp(merits) / len(merits)
        population = [evaluation.as_parent for evaluation in survivors]
        for _ in range(_BARREN_GENERATIONS):
            children = offspring(population, fitness, self.brief.rates, self.grammar, rng)
            if children := novel(children, self.grammar, self.seen):
                return children
        return []
