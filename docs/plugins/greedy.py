"""Compositional kernel search (Duvenaud and others, 2013), through public names alone."""

from boems_core import Strategy, register_strategy


@register_strategy("greedy")
class Greedy(Strategy):
    summary = "Fit every neighbour of the best kernel, then move to the best of those"

    def opening(self):
        return self.grammar.bases

    def propose(self, rng):
        # Once all of the best model's neighbours are known, the next best has its turn.
        for parent in self.ranked():
            steps = self.untried(parent.child(tree) for tree in self.grammar.neighbours(parent.tree))
            if steps:
                return [steps[i] for i in rng.permutation(len(steps))]
        return []
