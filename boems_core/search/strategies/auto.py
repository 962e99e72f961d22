"""Informed starts, then moves that a surrogate of their gain chooses, under a prior on structure."""

import math
from dataclasses import replace

import numpy as np

from boems_core.gp.fitting.task import CAREFUL, LIGHT, Effort
from boems_core.gp.solvers.choice import AUTO
from boems_core.kernels.tree import Kernel, factors, has, is_a, leaves, terms
from boems_core.search.brief import Brief
from boems_core.search.choosing import Chooser
from boems_core.search.informed_starts import informed_starts, sisters_models
from boems_core.search.opening import leading_transforms, next_starts
from boems_core.search.records import Evaluation, Origin, Proposal
from boems_core.search.strategies.base import Defaults, Strategy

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
    "learning",
    "jumps",
    "pauses",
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
_FLIP_EVERY = 12
_MOVES_AMONG_SISTERS, _CLEAR_GAIN = 3, 5.0  # the gain is in log evidence
_FOR_A_CHILD = replace(CAREFUL, restarts=0, refined=2, warm_up=0, share=0.1)


class Auto(Strategy):
    summary = "Informed starts, then the moves that a surrogate expects most of, with a taste for short kernels"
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
        self._of_sisters = {proposal.key for proposal in sisters_models(self.brief)}
        self._flipped_at = 0
        # On fewer rows a fit from nothing is quick, and may find another peak.
        is_long = brief.problem.scoring.leaves_out
        self._hands_values_on = is_long and bool(self._starts) and not (brief.inherited or brief.start)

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
        """Few starts will do where the seasons are known, and for a child, whose values come from a scan."""
        knows_seasons = self.brief.problem.scoring.solver == AUTO and bool(self.brief.seasons)
        usual = super().effort(proposal)
        if usual is CAREFUL:
            usual = LIGHT if knows_seasons else _FOR_A_CHILD if proposal.origin.parents else usual
        # Under another transform other rows are outliers, so a model may be far behind until it has found them.
        return replace(usual, reach=math.inf) if self.best and proposal.transform != self.best.transform else usual

    def is_settled_by(self, evaluation: Evaluation) -> bool:
        if (best := self.best) is None:
            return False
        is_like_sisters = evaluation.merit <= best.merit and self._is_like_its_sisters(best)
        return is_like_sisters or self._chooser.is_last(evaluation, best)

    def _is_like_its_sisters(self, best: Evaluation) -> bool:
        """Whether the most promising moves have found nothing clearly better than another group's model."""
        theirs = max((one.merit for one in self.history if one.as_parent.key in self._of_sisters), default=-np.inf)
        moves = sum(one.parent is not None for one in self.history)
        return moves >= _MOVES_AMONG_SISTERS and (best.merit - theirs) * self.brief.problem.size < _CLEAR_GAIN

    def tell(self, evaluation: Evaluation) -> None:
        super().tell(evaluation)
        self._chooser.tell(evaluation)

    def first_batch(self) -> list[Proposal]:
        batch = super().first_batch()
        leading = leading_transforms(self.brief) if self._hands_values_on else None
        return [one for one in batch if leading is None or one.transform in leading]

    def next_batch(self, rng: np.random.Generator) -> list[Proposal]:
        is_first = len(self.history) == len(self.brief.inherited or self.brief.transforms)
        if is_first and self.best and (urgent := self.untried(self._chooser.urgent(self.best))):
            return urgent[:_BATCH]
        flip = self._flip()
        if opening := self._rest_of_opening():
            return [*flip, *opening]
        fitted = [evaluation for evaluation in self.ranked() if evaluation.fit]
        return [*flip, *(self._chooser.choose(fitted, _BATCH - len(flip), rng) if fitted else ())]

    def _rest_of_opening(self) -> list[Proposal]:
        if self._hands_values_on:
            return next_starts(self._starts, self.brief, self.history)
        return super()._rest_of_opening()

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
        return any(map(is_line, factors(term))) and has(term, lambda kernel: kernel.is_cycle)

    if not any(map(is_line, terms(tree))):
        return 0.0
    if any(map(is_growing_cycle, terms(tree))):
        return _PRICE_IN_SERIES  # a cycle has a level, so one that grows holds every trend already
    has_drift = any(leaf.definition.is_drift and leaf.dim == time for leaf in leaves(tree))
    return _PRICE_OF_TREND - _PRICE_IN_SERIES if has_drift else 0.0
