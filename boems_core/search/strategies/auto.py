"""BOEMS with informed starts, guided edits, pruning and a prior on structure."""

from dataclasses import replace

import numpy as np

from boems_core.gp.fitting.task import CAREFUL, LIGHT, Effort
from boems_core.gp.solvers.choice import AUTO
from boems_core.kernels.tree import Kernel, calendar_terms, factors, is_a, leaves, size, terms
from boems_core.search.brief import Brief
from boems_core.search.choosing import Chooser
from boems_core.search.edits import has_cycle
from boems_core.search.evolution import Evolution
from boems_core.search.genetic import novel, offspring
from boems_core.search.informed_starts import informed_starts
from boems_core.search.jumps import NEW_LEVEL
from boems_core.search.records import Evaluation, Origin, Proposal
from boems_core.search.reshaping import PAUSE
from boems_core.search.strategies.base import Defaults
from boems_core.search.strategies.boems import Boems

INGREDIENTS = (
    "starts",
    "guidance",
    "evolution",
    "structure prior",
    "simplification",
    "pruning",
    "reshaping",
    "score test",
    "surrogate",
    "trend prior",
    "borrowing",
    "delays",
)

# The log evidence that a base kernel costs: about the log of the number of ways to add one to a series' model.
# A table's model is mostly a list of inputs, each of which is about as likely to matter as not.
_PRICE_IN_SERIES = 2.0
_PRICE_IN_TABLE = 0.7
# A drift can pass for a trend within the data, though not beyond it, and real series have one about as often as not.
_PRICE_OF_TREND = 0.3
_BATCH = 2  # Fixed, because the run must not depend on the number of workers.
_EDITED_MODELS = 3
_EVOLVE_EVERY = 2  # rounds; with reshaping there are more edits to get through, and it is half as often
_FOUNDERS = 6
_GROWTH = 2
_TESTED_CHILDREN = 4
_FLIP_EVERY = 12


class Auto(Boems):
    summary = "BOEMS with informed starts, edits guided by the residuals, and a taste for short kernels"
    defaults = Defaults(
        series_kernels=("SE", "RQ", "PER", "LIN", "MAT12", "MAT32", "DAMP", "C", "WN", "CP"),
        table_kernels=("SE", "RQ", "LIN", "MAT32", "C"),
        transform="auto",
        series_priors="forecasting",
        max_size=10,
        guesses=True,
        size_per_input=3,
    )

    def __init__(self, brief: Brief) -> None:
        grammar = replace(brief.grammar, simplifies="simplification" not in brief.without, keeps=())
        super().__init__(replace(brief, grammar=grammar))
        self._starts = informed_starts(self.brief) if self._uses("starts") else []
        self._chooser = Chooser(self.brief, self.structure_prior)
        self._rounds = 0
        self._flipped_at = 0

    def _uses(self, ingredient: str) -> bool:
        return ingredient not in self.brief.without

    def opening(self) -> list[Proposal]:
        return self._starts or super().opening()

    def structure_prior(self, tree: Kernel) -> float:
        if not self._uses("structure prior"):
            return 0.0
        problem = self.brief.problem
        price = _PRICE_IN_TABLE if problem.time_input is None else _PRICE_IN_SERIES
        # Having any structure at all has a price too, or noise would often pass for a faint trend.
        if is_a(tree, lambda kernel: kernel.is_level):
            return 0.0
        count = sum(0.5 if leaf.definition.is_level else 1.0 for leaf in leaves(tree))
        cost = price * (1 + count)
        if self._uses("trend prior") and problem.time_input is not None:
            cost += _surcharge_for_trend(tree, problem.time_input)
        return -cost / problem.size

    def effort(self, proposal: Proposal) -> Effort:
        """Few starts will do where the seasons are known, and for a model that is expected to lose."""
        knows_seasons = self.brief.problem.scoring.solver == AUTO and bool(self.brief.seasons)
        usual = super().effort(proposal)
        return LIGHT if usual is CAREFUL and (knows_seasons or proposal.is_long_shot) else usual

    def tell(self, evaluation: Evaluation) -> None:
        super().tell(evaluation)
        self._chooser.tell(evaluation, evaluation is self.best)

    def next_batch(self, rng: np.random.Generator) -> list[Proposal]:
        if len(self.history) == len(self.brief.inherited or self.brief.transforms) and self.best:
            # These the rows plainly ask for, and other models would soon bend to them.
            edits = [
                edit
                for edit in self._chooser.edits_of(self.best)
                if edit.kind in (NEW_LEVEL, PAUSE) and edit.weight > 1
            ]
            if urgent := self.untried(edit.proposal for edit in edits):
                return urgent[:_BATCH]
        batch = super().next_batch(rng)
        flip = self._flip()
        return [*flip, *batch[: max(1, len(batch) - len(flip))]] if flip else batch

    def propose(self, rng: np.random.Generator) -> list[Proposal]:
        self._rounds += 1
        every = _EVOLVE_EVERY * (2 if self._uses("reshaping") else 1)
        evolves = self._uses("evolution") and self._rounds % every == 0
        leaders = [evaluation for evaluation in self.ranked(_EDITED_MODELS) if evaluation.fit]
        batch = self._chooser.choose(leaders, self.seen, _BATCH)[: _BATCH - evolves] if leaders else []
        if missing := _BATCH - len(batch):
            batch += self._children(rng, missing, {proposal.key for proposal in batch})
        return [self._chooser.marked(proposal, leaders[0]) for proposal in batch] if leaders else batch

    def _children(self, rng: np.random.Generator, count: int, taken: set[str]) -> list[Proposal]:
        # The surrogate knows little about far models, so each evolution starts from the best, and stays short.
        founders = [evaluation.as_parent for evaluation in self.ranked(_FOUNDERS)]
        kept = tuple(calendar_terms(founders[0].tree))
        cap = min(self.grammar.max_size, size(founders[0].tree) - len(kept) + _GROWTH)
        grammar, best = replace(self.grammar, max_size=cap, keeps=kept), self.best
        tests = best is not None and self._chooser.tests_children
        wanted = max(count, _TESTED_CHILDREN * tests)
        if self._uses("surrogate"):
            self._evolution = Evolution(grammar, self.brief.rates, self.brief.inner_budget, founders)
            children = self.evolved(rng, wanted, taken)
        else:
            born = offspring(founders * 4, np.ones(4 * len(founders)), self.brief.rates, grammar, rng)
            children = novel(born, grammar, self.seen, taken)[:wanted]
        if best and tests:
            children.sort(key=lambda child: -self._chooser.expected_merit(child, best))
        return children[:count]

    def _flip(self) -> list[Proposal]:
        """Now and then the best model under the likeliest other transform, which may suit it better than the start."""
        best = self.best
        if best is None or len(self.history) < self._flipped_at + _FLIP_EVERY:
            return []
        tried = {e.transform for e in self.history if e.as_parent.key == best.as_parent.key}
        firsts = sorted(self.history[: len(self.brief.transforms)], key=lambda evaluation: -evaluation.merit)
        rivals = dict.fromkeys([*(evaluation.transform for evaluation in firsts), *self.brief.transforms])
        others = [transform for transform in list(rivals)[:2] if transform not in tried][:1]
        if others:
            self._flipped_at = len(self.history)
        return [replace(best.as_parent, origin=Origin("other transform", (best.tree,)), transform=t) for t in others]


def _surcharge_for_trend(tree: Kernel, time: int) -> float:
    """What a straight trend costs beyond the usual price."""

    def is_line(node: Kernel) -> bool:
        return is_a(node, lambda kernel: kernel.is_line) and node.dim == time

    def is_growing_cycle(term: Kernel) -> bool:
        return any(map(is_line, factors(term))) and has_cycle(term)

    if not any(map(is_line, terms(tree))):
        return 0.0
    if any(map(is_growing_cycle, terms(tree))):
        return _PRICE_IN_SERIES  # a cycle has a level, so one that grows holds every trend already
    has_drift = any(leaf.definition.is_drift and leaf.dim == time for leaf in leaves(tree))
    return _PRICE_OF_TREND - _PRICE_IN_SERIES if has_drift else 0.0
