"""An object that asks and is told in kernel text, as a Strategy."""

from collections.abc import Sequence
from functools import partial
from typing import Protocol

import numpy as np

from boems_core.errors import InputError
from boems_core.search.brief import Brief
from boems_core.search.records import Evaluation, Origin, Proposal
from boems_core.search.strategies.base import Strategy, StrategyMaker


class UserStrategy(Protocol):
    def ask(self, rng: np.random.Generator) -> str | Sequence[str] | None:
        """The text of the next kernel, or of several. Nothing ends the search."""

    def tell(self, evaluation: Evaluation) -> None: ...


def as_strategy(given: type[Strategy] | UserStrategy) -> StrategyMaker:
    if isinstance(given, type) and issubclass(given, Strategy):
        return given
    if isinstance(given, type) or not all(callable(getattr(given, method, None)) for method in ("ask", "tell")):
        raise InputError(
            "A strategy is a name, a subclass of Strategy, or an object with ask(rng) and tell(evaluation)."
        )
    return partial(_InText, given)


class _InText(Strategy):
    """Fits what it is asked to, repeats included, so that every ask gets its tell."""

    def __init__(self, inner: UserStrategy, brief: Brief) -> None:
        super().__init__(brief)
        self._inner = inner

    def ask(self, rng: np.random.Generator) -> list[Proposal]:
        if self.brief.start and not self.history:
            return super().ask(rng)
        answer = self._inner.ask(rng) or ()
        texts = [answer] if isinstance(answer, str) else answer
        return [Proposal(self.brief.parse(text), Origin("your strategy")) for text in texts]

    def tell(self, evaluation: Evaluation) -> None:
        super().tell(evaluation)
        self._inner.tell(evaluation)
