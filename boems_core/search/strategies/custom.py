"""A user's own ask/tell object, which speaks kernel text, as a strategy."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from boems_core.errors import InputError
from boems_core.kernels.tree import Kernel
from boems_core.search.brief import Brief
from boems_core.search.records import Evaluation, Origin, Proposal
from boems_core.search.strategies.base import Strategy


class UserStrategy(Protocol):
    def ask(self, rng: np.random.Generator) -> str | Sequence[str] | None:
        """The text of the next kernel, or of several. Nothing ends the search."""

    def tell(self, evaluation: Evaluation) -> None: ...


class Custom(Strategy):
    """Fits what it is asked to, repeats included, so that every ask gets its tell."""

    def __init__(self, brief: Brief, inner: UserStrategy, parse: Callable[[str], Kernel]) -> None:
        super().__init__(brief)
        if not all(callable(getattr(inner, method, None)) for method in ("ask", "tell")):
            raise InputError("A strategy is a name, or an object with ask(rng) and tell(evaluation).")
        self._inner, self._parse = inner, parse

    def ask(self, rng: np.random.Generator) -> list[Proposal]:
        if self.brief.start and not self.history:
            return super().ask(rng)
        answer = self._inner.ask(rng) or ()
        texts = [answer] if isinstance(answer, str) else answer
        return [Proposal(self._parse(text), Origin("your strategy")) for text in texts]

    def tell(self, evaluation: Evaluation) -> None:
        super().tell(evaluation)
        self._inner.tell(evaluation)
