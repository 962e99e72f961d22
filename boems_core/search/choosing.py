"""Which edits of the best models to fit next: by experience, by what has failed, and by a score test."""

import math
from collections import Counter
from collections.abc import Callable, Container, Sequence
from dataclasses import replace

from boems_core.kernels.tree import Kernel, size
from boems_core.search.brief import Brief
from boems_core.search.edits import DETAIL, SECOND_PRODUCT, Edit, edits_of
from boems_core.search.genetic import novel
from boems_core.search.jumps import NEW_LEVEL, jumps_of
from boems_core.search.pruning import prunings_of
from boems_core.search.records import Evaluation, Proposal
from boems_core.search.reshaping import reshapings_of
from boems_core.search.score_test import expected_score

_RUNNER_UP_DISCOUNT = 0.35
_FAILURE_DISCOUNT = 0.4
# Edits that are tested in one round: of a new best model, and else. Past some rows a test is dear.
_TESTS, _TESTS_ON_LONG_DATA, _LONG = (20, 3), (4, 1), 600
# A test's promise multiplies an edit's weight by e for each such gain in log evidence, within these limits.
_GAIN_PER_FACTOR = 2.0
_LEAST_PROMISE, _MOST_PROMISE = -5.0, 40.0
_SLIGHT = 1e-3  # in log evidence for each row
_UNTESTED = -3.0
_LONG_SHOT = -1.0  # in factors of e


class Chooser:
    def __init__(self, brief: Brief, structure_prior: Callable[[Kernel], float]) -> None:
        self._brief, self._structure_prior = brief, structure_prior
        # On a long series a test costs a third of a fit, which it does not earn back.
        scoring = brief.problem.scoring
        self._tests = "score test" not in brief.without and not (scoring.leaves_out or scoring.is_in_blocks)
        self._failures: Counter[str] = Counter()
        self._kinds: dict[str, str] = {}
        self._highest = -math.inf
        self._edits: dict[int, list[Edit]] = {}
        self._merits: dict[tuple[Proposal, str], float] = {}

    def tell(self, evaluation: Evaluation, is_best: bool) -> None:
        # Among so many rows, a long run of slight gains would keep the edits that matter waiting.
        is_slight = self._brief.problem.scoring.is_in_blocks and evaluation.merit < self._highest + _SLIGHT
        self._highest = max(self._highest, evaluation.merit)
        if (kind := self._kinds.pop(evaluation.as_parent.key, None)) and (is_slight or not is_best):
            self._failures[kind] += 1

    def choose(self, leaders: Sequence[Evaluation], seen: Container[str], count: int) -> list[Proposal]:
        """Untried edits of different kinds, the most promising first. A kind that failed must wait."""
        best, is_new = leaders[0], leaders[0].index not in self._edits
        self._edits = {one.index: self._edits.get(one.index) or self.edits_of(one) for one in leaders}
        weighed = [
            (edit.weight * _RUNNER_UP_DISCOUNT**rank * _FAILURE_DISCOUNT ** self._failures[edit.kind], edit)
            for rank, evaluation in enumerate(leaders)
            for edit in self._edits[evaluation.index]
            if edit.proposal.key not in seen
        ]
        weighed.sort(key=lambda pair: -pair[0])
        if self._tests:
            is_short = self._brief.problem.size <= _LONG
            # On long data a fit that inherits all its values takes a step or two, which is what a test costs.
            untested = [
                edit.proposal
                for _, edit in weighed
                if (edit.proposal, best.transform) not in self._merits
                and (is_short or size(edit.proposal.tree) > size(best.tree))
            ]
            for proposal in untested[: (_TESTS if is_short else _TESTS_ON_LONG_DATA)[not is_new]]:
                self.expected_merit(proposal, best)
            weighed.sort(key=lambda pair: -math.log(pair[0] or 1e-300) - self._promise(pair[1].proposal, best))
        chosen: list[Edit] = []
        for _, edit in weighed:
            if all(edit.kind != other.kind and edit.proposal.key != other.proposal.key for other in chosen):
                chosen.append(edit)
            if len(chosen) == count:
                break
        self._kinds = {edit.proposal.key: edit.kind for edit in chosen}
        return [edit.proposal for edit in chosen]

    def marked(self, proposal: Proposal, best: Evaluation) -> Proposal:
        """As a long shot, if the test says so."""
        return replace(proposal, is_long_shot=self._tests and self._promise(proposal, best) < _LONG_SHOT)

    @property
    def tests_children(self) -> bool:
        return self._tests and self._brief.problem.size <= _LONG

    def expected_merit(self, proposal: Proposal, best: Evaluation) -> float:
        """Under the best model's transform, which the proposal will take."""
        if (key := (proposal, best.transform)) not in self._merits:
            score = expected_score(proposal, self._brief.problem_under(best.transform), self._brief.priors)
            self._merits[key] = score + self._structure_prior(proposal.tree)
        return self._merits[key]

    def _promise(self, proposal: Proposal, best: Evaluation) -> float:
        if proposal.origin.operator in (DETAIL, SECOND_PRODUCT, NEW_LEVEL):
            return 0.0  # these pay only once the rest of the model has given way, which takes many steps
        if (merit := self._merits.get((proposal, best.transform))) is None or best.fit is None:
            return _UNTESTED / _GAIN_PER_FACTOR
        gain = (merit - best.fit.laplace - best.structure_prior) * self._brief.problem.size
        return min(max(gain, _LEAST_PROMISE), _MOST_PROMISE) / _GAIN_PER_FACTOR

    def edits_of(self, evaluation: Evaluation) -> list[Edit]:
        brief = self._brief
        edits = [] if "pruning" in brief.without else prunings_of(evaluation)
        if brief.problem.scoring.is_in_blocks:  # a block can't show the worth of a part that only many rows reveal
            edits = [edit for edit in edits if edit.kind.startswith("prune")]
        edits += [] if "guidance" in brief.without else edits_of(evaluation, brief) + jumps_of(evaluation, brief)
        edits += [] if "reshaping" in brief.without else reshapings_of(evaluation, brief)
        return [edit._replace(proposal=one) for edit in edits for one in novel([edit.proposal], brief.grammar)]
