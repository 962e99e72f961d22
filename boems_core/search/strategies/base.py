"""What all strategies share: the history, the opening move, and never asking for a model twice."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from boems_core.kernels.tree import Kernel
from boems_core.search.brief import Brief
from boems_core.search.genetic import Rates, novel
from boems_core.search.records import Evaluation, Origin, Proposal

YOUR_START = "your start"


@dataclass(frozen=True)
class Defaults:
    """For the settings that the user leaves open. These are the paper's."""

    series_kernels: tuple[str, ...] = ("SE", "RQ", "PER", "LIN")
    table_kernels: tuple[str, ...] = ("SE", "RQ")
    rates: Rates = Rates(population=50, crossover=0.6, mutation=0.25)
    transform: str = "none"
    series_priors: str = "wide"
    max_size: int = 10
    everyday: bool = False
    size_per_input: int = 0
    """What each input after the first adds to `max_size`."""


class Strategy:
    """A subclass implements `propose`. Its state may depend only on the calls made to `ask` and `tell`."""

    summary: ClassVar[str] = "Your own strategy"
    defaults: ClassVar[Defaults] = Defaults()

    def __init__(self, brief: Brief) -> None:
        self.brief, self.grammar = brief, brief.grammar
        self.history: list[Evaluation] = []
        self.seen: set[str] = set()
        self.best: Evaluation | None = None

    def opening(self) -> list[Proposal]:
        """The first models. As in the paper, that is the squared exponential if the search has it."""
        first = next((base for base in self.grammar.bases if base.definition.is_gaussian), self.grammar.bases[0])
        return [Proposal(first, Origin("start"))]

    def reopening(self) -> list[Proposal]:
        """Those of the first models that are worth another try when rows were added to an earlier search."""
        return []

    def propose(self, rng: np.random.Generator) -> list[Proposal]:
        """Models to fit next, all at once. Those seen before or too large are dropped."""
        raise NotImplementedError

    def structure_prior(self, tree: Kernel) -> float:
        return 0.0

    def ask(self, rng: np.random.Generator) -> list[Proposal]:
        """The next batch; an empty one ends the search."""
        if not self.history:
            return self._first_batch()
        if batch := self.next_batch(rng):
            return batch
        untried = self.grammar.smallest_not_in(self.seen)
        return [Proposal(untried, Origin("smallest untried"))] if untried else []

    def tell(self, evaluation: Evaluation) -> None:
        self.history.append(evaluation)
        self.seen.add(evaluation.as_parent.key)
        if evaluation.fit and (self.best is None or evaluation.merit > self.best.merit):
            self.best = evaluation

    def ranked(self, count: int) -> list[Evaluation]:
        return sorted(self.history, key=lambda evaluation: -evaluation.merit)[:count]

    def base_kernels(self) -> list[Proposal]:
        return [Proposal(base, Origin("base kernel")) for base in self.grammar.bases]

    def _first_batch(self) -> list[Proposal]:
        if self.brief.inherited:
            return list(self.brief.inherited)
        start = self.brief.start
        first = Proposal(start, Origin(YOUR_START)) if start else novel(self.opening(), self.grammar)[0]
        return [replace(first, transform=transform) for transform in self.brief.transforms]

    def next_batch(self, rng: np.random.Generator) -> list[Proposal]:
        opening = self.reopening() if self.brief.inherited else self.opening()
        return novel(opening, self.grammar, self.seen) or novel(self.propose(rng), self.grammar, self.seen)


StrategyMaker = Callable[[Brief], Strategy]
"""A subclass of Strategy is one."""
