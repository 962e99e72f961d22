"""An object that asks and is told in kernel text, as a Strategy."""

from collections import deque
from collections.abc import Hashable, Sequence
from typing import ClassVar, Protocol

import numpy as np

from boems_core.base.errors import InputError
from boems_core.kernels.expand import identity
from boems_core.kernels.tree import Kernel, parametrized
from boems_core.kernels.written import Written
from boems_core.search.brief import Brief
from boems_core.search.records import Evaluation, Proposal
from boems_core.search.strategies.base import Strategy

# An object that asks for nothing new this many times running has ended.
_MOST_REPEATS = 1_000


class UserStrategy(Protocol):
    def ask(self, rng: np.random.Generator) -> str | Written | Sequence[str | Written] | None:
        """The next kernel, or several. Nothing ends the search."""

    def tell(self, evaluation: Evaluation) -> None: ...


def as_strategy(given: type | UserStrategy) -> type[Strategy]:
    """The Strategy for a subclass of it, or for a class or an object with `ask` and `tell`. Raises InputError."""
    if isinstance(given, type) and issubclass(given, Strategy):
        if given.propose is Strategy.propose and given.ask is Strategy.ask:
            raise InputError(f"{given.__name__} needs a method propose(self, rng), which gives the next models.")
        return given
    if not all(callable(getattr(given, method, None)) for method in ("ask", "tell")):
        raise InputError(
            "A strategy is a name, a subclass of Strategy, or an object with ask(rng) and tell(evaluation)."
        )
    return type(getattr(given, "__name__", "InText"), (_InText,), {"given": given})


class _InText(Strategy):
    """Every ask gets its tell, in order. A repeat is answered from the record, and costs no evaluation."""

    given: ClassVar[type | UserStrategy]
    ends_at_will = True

    def __init__(self, brief: Brief) -> None:
        super().__init__(brief)
        self._inner = self.given() if isinstance(self.given, type) else self.given
        self._answers: dict[Hashable, Evaluation] = {}
        self._unanswered: deque[Hashable] = deque()

    def ask(self, rng: np.random.Generator) -> list[Proposal]:
        if not self.history and (self.brief.start or self.brief.inherited):
            return super().ask(rng)
        for _ in range(_MOST_REPEATS):
            if not (asked := self._proposals(self._inner.ask(rng))):
                break
            self._unanswered = deque(_question(proposal.tree) for proposal in asked)
            new: dict[Hashable, Proposal] = {}
            for question, proposal in zip(self._unanswered, asked, strict=True):
                if question not in self._answers:
                    new.setdefault(question, proposal)
            self._answer()
            if new:
                return list(new.values())
        return []

    def tell(self, evaluation: Evaluation) -> None:
        super().tell(evaluation)
        if not self._unanswered:
            self._unanswered.append(identity(evaluation.tree))
        self._answers[self._unanswered[0]] = evaluation
        self._answer()

    def _answer(self) -> None:
        while self._unanswered and self._unanswered[0] in self._answers:
            self._inner.tell(self._answers[self._unanswered.popleft()])


def _question(tree: Kernel) -> Hashable:
    """The same model from other starting values may end on another peak, and so is no repeat."""
    nodes = parametrized(tree)
    starts = sorted((node.name, node.dim or 0, node.values) for node in nodes if len(node.values) > len(node.held))
    return (identity(tree), *starts) if starts else identity(tree)
