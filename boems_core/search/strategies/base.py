"""What all strategies share: the history, the opening move, and never asking for a model twice."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import ClassVar, TypeAlias

import numpy as np

from boems_core.base.errors import InputError
from boems_core.gp.fitting.task import CAREFUL, SPARING, Effort
from boems_core.kernels.tree import Kernel
from boems_core.kernels.written import Written, text_of
from boems_core.search.brief import Brief
from boems_core.search.genetic import Rates, novel
from boems_core.search.records import Evaluation, Origin, Proposal

YOUR_START = "your start"
YOUR_KERNEL = "your strategy"
"""The operator of a model that a strategy wrote out. It has no parent, and is fitted as `fit_kernel` would."""

_NEGLIGIBLE = 3e-4  # in log likelihood for each row, which moves an RMSE by as small a share
_SHARE_FROM_AFAR = 0.08  # without a parent's values, a fit's first steps promise little of what it will gain

Proposed: TypeAlias = Proposal | Kernel | Written | str


@dataclass(frozen=True)
class Defaults:
    """For the settings that the user leaves open. These are the paper's."""

    series_kernels: tuple[str, ...] = ("SE", "RQ", "PER", "LIN")
    table_kernels: tuple[str, ...] = ("SE", "RQ")
    rates: Rates = Rates(population=50, crossover=0.6, mutation=0.25)
    transform: str = "none"
    series_priors: str = "wide"
    max_size: int = 10
    guesses: bool = False
    """Whether the rows settle the likelihood, the calendar and a floor of zero."""
    size_per_input: int = 0
    """What each input after the first adds to `max_size`."""


class Strategy:
    """How a search chooses its next models. Ours and yours are subclasses that implement `propose`.

    It has `grammar`, `history`, `best`, `ranked` and `untried`. Its state may depend only on those, on `tell` and on
    the `rng` that it is given, or a resumed run would differ.

    >>> from boems_core import Strategy, search_kernels
    >>> class HillClimbing(Strategy):
    ...     def propose(self, rng):
    ...         return [self.best.child(self.grammar.random_neighbour(self.best.tree, rng)) for _ in range(2)]
    >>> len(search_kernels(range(30), [i % 5 for i in range(30)], HillClimbing, budget=3).history)
    3
    """

    summary: ClassVar[str] = "Your own strategy"
    defaults: ClassVar[Defaults] = Defaults()
    ends_at_will: ClassVar[bool] = False
    """Whether it may end a search while there are models left to try."""

    def __init__(self, brief: Brief) -> None:
        self.brief, self.grammar = brief, brief.grammar
        self.history: list[Evaluation] = []
        self.seen: set[str] = set()
        self.best: Evaluation | None = None

    def opening(self) -> list[Proposal]:
        """The first models. As in the paper, that is the squared exponential if the search has it."""
        first = next((base for base in self.grammar.bases if base.definition.is_gaussian), self.grammar.bases[0])
        return [Proposal(first, Origin("start"))]

    def propose(self, rng: np.random.Generator) -> Iterable[Proposed]:
        """Models to fit next, all at once: children of evaluations, trees, kernel text or kernel objects.

        Those seen before or too large are dropped. If none is left, the smallest untried model is fitted.
        """
        raise NotImplementedError

    def structure_prior(self, tree: Kernel) -> float:
        return 0.0

    def is_settled_by(self, evaluation: Evaluation) -> bool:
        """Whether nothing more is to be expected after this one, of which it has yet to be told."""
        return False

    def effort(self, proposal: Proposal) -> Effort:
        """On a long series each step is dear, and the peaks are sharp."""
        problem = self.brief.problem
        if problem.scoring.is_in_blocks:
            share = SPARING.share if proposal.origin.parents else _SHARE_FROM_AFAR
            return replace(SPARING, starts=0, refined=1, tolerance=problem.size * _NEGLIGIBLE, share=share)
        return SPARING if problem.scoring.leaves_out else CAREFUL

    def ask(self, rng: np.random.Generator) -> list[Proposal]:
        """The next batch; an empty one ends the search."""
        if not self.history:
            return self.first_batch()
        if batch := self.next_batch(rng):
            return batch
        untried = self.grammar.smallest_not_in(self.seen)
        return [Proposal(untried, Origin("smallest untried"))] if untried else []

    def tell(self, evaluation: Evaluation) -> None:
        self.history.append(evaluation)
        self.seen.add(evaluation.as_parent.key)
        if evaluation.fit and (self.best is None or evaluation.merit > self.best.merit):
            self.best = evaluation

    def ranked(self, count: int | None = None) -> list[Evaluation]:
        """The best first."""
        return sorted(self.history, key=lambda evaluation: -evaluation.merit)[:count]

    def untried(self, proposed: Iterable[Proposed]) -> list[Proposal]:
        """Those that the grammar admits and that were not fitted yet, each model once."""
        return novel(self._proposals(proposed), self.grammar, self.seen)

    def _proposals(self, proposed: Proposed | Iterable[Proposed] | None) -> list[Proposal]:
        def proposal(one: Proposed) -> Proposal:
            if isinstance(one, Proposal):
                return one
            if isinstance(one, Kernel):
                return Proposal(one, Origin("proposed"))
            return Proposal(self.brief.parse(text_of(one, "What a strategy proposes")), Origin(YOUR_KERNEL))

        if isinstance(proposed, Iterable) and not isinstance(proposed, str):
            return list(map(proposal, proposed))
        return [proposal(proposed)] if proposed else []

    def base_kernels(self) -> list[Proposal]:
        return [Proposal(base, Origin("base kernel")) for base in self.grammar.bases]

    def first_batch(self) -> list[Proposal]:
        if self.brief.inherited:
            return list(self.brief.inherited)
        start = self.brief.start
        if not (firsts := [Proposal(start, Origin(YOUR_START))] if start else self.untried(self.opening())):
            raise InputError("The strategy's opening has no model within the size cap. Give it one.")
        return [replace(firsts[0], transform=transform) for transform in self.brief.transforms]

    def next_batch(self, rng: np.random.Generator) -> list[Proposal]:
        return self._rest_of_opening() or self.untried(self.propose(rng))

    def _rest_of_opening(self) -> list[Proposal]:
        return self.untried([] if self.brief.inherited else self.opening())


StrategyMaker = Callable[[Brief], Strategy]
"""A subclass of Strategy is one."""
