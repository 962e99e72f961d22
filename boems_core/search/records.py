"""What a strategy proposes, and the record that each evaluation leaves."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from boems_core.gp.clues import Clues
from boems_core.gp.fitting.task import Fit
from boems_core.gp.likelihoods.interface import Noise, tag_of
from boems_core.gp.observations.transforms import TRANSFORMS
from boems_core.kernels.expand import identity
from boems_core.kernels.tree import Kernel, Span, structure


@dataclass(frozen=True)
class Candidate:
    """What the surrogate expected of a model, as merit: the score plus the structure prior."""

    tree: Kernel
    mean: float
    std: float
    expected_improvement: float


@dataclass(frozen=True)
class Origin:
    """How a strategy came to a model. `paths_of(tree, span)` finds the nodes of a span."""

    operator: str
    parents: tuple[Kernel, ...] = ()
    parent_spans: tuple[Span, ...] = ()
    """What the first parent gave up and, in a crossover, what the second put in its place."""
    span: Span | None = None
    """The new part of the child."""
    candidates: tuple[Candidate, ...] = ()
    """The leading ones, the chosen one first. Empty if no surrogate was asked."""


@dataclass(frozen=True)
class Proposal:
    """A model to fit, with whatever values and hints it inherits. `Evaluation.child` makes one."""

    tree: Kernel
    origin: Origin
    noise: Noise = Noise()
    clues: Clues = Clues()
    transform: str | None = None
    """None follows the best model so far."""
    parent: Kernel | None = None
    """The tree with which `noise` was fitted."""
    ancestor: int | None = None
    """The index of the evaluation from which it descends."""

    @cached_property
    def key(self) -> str:
        return identity(self.tree)

    def child(self, tree: Kernel, operator: str) -> "Proposal":
        return replace(self, tree=tree, origin=Origin(operator, (self.tree,)))


@dataclass(frozen=True)
class Evaluation:
    """One fitted model, as a strategy and a callback get it.

    Public are `index`, `kernel` (text), `tree`, `transform`, `likelihood`, `score`, `log_likelihood`, `seconds`
    and `child`. The likelihood and the scores are None if the fit failed.

    >>> from boems_core import search_kernels
    >>> seen = []
    >>> run = search_kernels(range(20), range(20), "cks", budget=2, callback=seen.append)
    >>> [(evaluation.index, evaluation.kernel) for evaluation in seen]
    [(0, 'SE'), (1, 'RQ')]
    """

    index: int
    kernel: str
    """The structure, as text in the user's units."""
    tree: Kernel
    transform: str
    fit: Fit | None
    score: float | None
    structure_prior: float
    """The strategy's log prior for this structure, per row. It helps choose the best, but is in no score."""
    origin: Origin
    seconds: float
    """Since the start of the search."""
    fit_seconds: float
    strategy_seconds: float
    note: str = ""
    """What a reader of the run should know from here on."""
    failure: str = ""
    """Why there is no fit."""
    parent: int | None = None
    """The index of the evaluation that it grew from, by `origin.operator`, perhaps through unfitted models."""
    is_settled: bool = False
    """Whether the strategy expected nothing more after it. A search without a budget then ends."""

    @property
    def log_likelihood(self) -> float | None:
        return None if self.fit is None else self.fit.loglik

    @property
    def label(self) -> str:
        return self.kernel + tag_of(TRANSFORMS[self.transform], self.fit.noise if self.fit else Noise())

    @property
    def likelihood(self) -> str | None:
        return self.fit.noise.name if self.fit else None

    @property
    def merit(self) -> float:
        """The best model is the one that has most of this."""
        return -math.inf if self.score is None else self.score + self.structure_prior

    @property
    def prediction(self) -> Candidate | None:
        """What the surrogate expected of its merit, if one was asked."""
        return self.origin.candidates[0] if self.origin.candidates else None

    def child(self, tree: Kernel, operator: str = "child") -> Proposal:
        """A tree that was made from this one, to be fitted from its values, its noise and its errors' clues."""
        return self.as_parent.child(tree, operator)

    @cached_property
    def as_parent(self) -> Proposal:
        if self.fit is None:
            return Proposal(self.tree, self.origin, ancestor=self.index)
        return Proposal(self.tree, self.origin, self.fit.noise, self.fit.clues, parent=self.tree, ancestor=self.index)


def without_values(origin: Origin) -> Origin:
    """As it is stored: a parent's values stand in its own record."""
    candidates = tuple(replace(candidate, tree=structure(candidate.tree)) for candidate in origin.candidates)
    return replace(origin, parents=tuple(map(structure, origin.parents)), candidates=candidates)
