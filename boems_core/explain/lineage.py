"""Where each model of a search came from, what was expected of it, and what came."""

from collections.abc import Sequence
from dataclasses import dataclass

from boems_core.base.numerals import numeral, numerals_apart
from boems_core.kernels.expand import identity
from boems_core.search.records import Evaluation
from boems_core.search.result import SearchResult

_DIGITS = 3


@dataclass(frozen=True)
class Step:
    evaluation: Evaluation
    parent: Evaluation | None
    leader: Evaluation | None
    """The best model before it."""

    @property
    def leads(self) -> bool:
        return bool(self.evaluation.fit) and (self.leader is None or self.evaluation.merit > self.leader.merit)

    @property
    def expected(self) -> tuple[float, float] | None:
        """The surrogate's mean and standard deviation, on the scale of the score."""
        guess = self.evaluation.prediction
        return (guess.mean - self.evaluation.structure_prior, guess.std) if guess else None

    @property
    def is_direct(self) -> bool:
        """Whether the move was made on the parent itself. Evolution breeds from models that are never fitted."""
        made_on = set(map(identity, self.evaluation.origin.parents))
        return self.parent is not None and (not made_on or self.parent.as_parent.key in made_on)

    @property
    def sentences(self) -> list[str]:
        """Its descent, what the surrogate expected if one was asked, and the outcome."""
        evaluation, expected = self.evaluation, self.expected
        guess = (
            [f"The surrogate expected {numeral(expected[0], _DIGITS)} ± {numeral(expected[1], 2)}."] if expected else []
        )
        return [f"No. {evaluation.index + 1}, {evaluation.label}, {self._descent}.", *guess, self._outcome]

    @property
    def _descent(self) -> str:
        origin, parent = self.evaluation.origin, self.parent
        if parent is None:
            return f"has no {'fitted ' * bool(origin.parents)}parent ({origin.operator})"
        way = "by the move" if self.is_direct else "through models that were never fitted, lastly by the move"
        return f"grew from no. {parent.index + 1} {way} “{origin.operator}”"

    @property
    def _outcome(self) -> str:
        score, leader = self.evaluation.score, self.leader
        if score is None:
            return f"The fit failed: {self.evaluation.failure or 'a numerical error'}."
        if leader is None or leader.score is None:
            return f"It scored {numeral(score, _DIGITS)}, the first score."
        own, best = numerals_apart(score, leader.score, _DIGITS)
        other = f"no. {leader.index + 1} ({best})"
        if self.leads:
            reason = " by its simpler structure" * (score < leader.score)
            return f"It scored {own}, and took the lead from {other}{reason}."
        if own == best:
            return f"It scored {own}, level with no. {leader.index + 1}."
        standing = "too little for its structure to pass" if score > leader.score else "short of"
        return f"It scored {own}, {standing} {other}."


def steps_of(result: SearchResult) -> list[Step]:
    """One for each evaluation of the `result`, in order."""
    steps, leader = list[Step](), None
    for evaluation in result.evaluations:
        has_parent = evaluation.origin.parents or evaluation.parent is not None
        steps.append(Step(evaluation, result.parent_of(evaluation) if has_parent else None, leader))
        leader = evaluation if steps[-1].leads else leader
    return steps


def descent(steps: Sequence[Step], index: int) -> list[Step]:
    """Among a search's `steps`, the ancestors of the one at `index`, the earliest first, and then that one."""
    line = [steps[index]]
    while parent := line[-1].parent:
        line.append(steps[parent.index])
    return line[::-1]
