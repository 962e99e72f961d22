"""Compositional kernel search (Duvenaud, Lloyd, Grosse, Tenenbaum and Ghahramani 2013)."""

import numpy as np

from boems_core.search.records import Proposal
from boems_core.search.strategies.base import Strategy


class Cks(Strategy):
    summary = "Greedy: fit every neighbour of the best kernel, then move to the best of those"

    def opening(self) -> list[Proposal]:
        return self.base_kernels()

    def propose(self, rng: np.random.Generator) -> list[Proposal]:
        # When all of the best model's neighbours are known, the next best is expanded.
        for parent in self.ranked():
            steps = [parent.child(tree, "neighbour") for tree in self.grammar.neighbours(parent.tree)]
            if steps := self.untried(steps):
                # The budget may end inside the batch, and no input should always come last.
                return [steps[i] for i in rng.permutation(len(steps))]
        return []
