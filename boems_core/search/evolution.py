"""The inner loop of BOEMS: a lasting population of unfitted models, evolved for expected improvement."""

from collections.abc import Container, Sequence

import numpy as np

from boems_core.search.genetic import Rates, novel, offspring
from boems_core.search.grammar import Grammar
from boems_core.search.records import Proposal
from boems_core.search.surrogate import Surrogate

# A small grammar can run out of new models.
_BARREN_GENERATIONS = 5


class Evolution:
    def __init__(self, grammar: Grammar, rates: Rates, inner_budget: int, founders: Sequence[Proposal]) -> None:
        self._grammar, self._rates, self._inner_budget = grammar, rates, inner_budget
        self.population = {founder.key: founder for founder in founders}

    def welcome(self, members: Sequence[Proposal]) -> None:
        """A fitted model takes its unfitted self's place, so that its children inherit its values."""
        self.population |= {member.key: member for member in members}

    def candidates(self, surrogate: Surrogate, seen: Container[str], rng: np.random.Generator) -> list[Proposal]:
        """Spends the inner budget. Returns the members not yet evaluated, the most promising first."""
        members = list(self.population.values())
        fitness = surrogate.prospects(members).log_improvement
        met = set(self.population)
        budget, barren = self._inner_budget, 0
        while budget and barren < _BARREN_GENERATIONS:
            children = offspring(members, np.exp(fitness - fitness.max()), self._rates, self._grammar, rng)
            children = novel(children, self._grammar, met, seen)[:budget]
            if children:
                met.update(child.key for child in children)
                members += children
                fitness = np.concatenate([fitness, surrogate.prospects(children).log_improvement])
            budget, barren = budget - len(children), 0 if children else barren + 1
            survivors = np.argsort(-fitness, kind="stable")[: self._rates.population]
            members, fitness = [members[i] for i in survivors], fitness[survivors]
        self.population = {member.key: member for member in members}
        return [member for member in members if member.key not in seen]
