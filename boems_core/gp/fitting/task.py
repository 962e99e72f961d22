"""What a worker is sent to fit one kernel, and what it sends back."""

import math
from dataclasses import dataclass, replace

from boems_core.gp.clues import Clues
from boems_core.gp.fitting.problem import Problem
from boems_core.gp.likelihoods.interface import Noise
from boems_core.gp.priors import Priors
from boems_core.kernels.tree import Kernel

SCORES = {
    "laplace": "Log evidence per row (Laplace approximation)",
    "bic": "Log likelihood per row, less the BIC penalty",
    "loglik": "Log likelihood per row",
}
ENGINES = {
    "fast": "Newton steps from informed starts",
    "gpy": "The paper's protocol: GPy, L-BFGS, three restarts drawn from the prior",
}


@dataclass(frozen=True)
class Effort:
    """How hard a fit tries."""

    starts: int
    """The most further starts for a new period, place or lengthscale, among whose peaks no gradient leads."""
    restarts: int
    """Further starts in any case, which redraw inherited values too."""
    refined: int
    """How many of the starts are refined by Newton's steps."""
    warm_up: int
    """The steps that each of those gets before they are compared."""
    steps: int
    tolerance: float
    """It ends when a further step promises less log likelihood than this,"""
    share: float
    """or less than this share of what the model lacks to take the lead."""
    explores: bool = False
    """Whether to leap from the peak that it finds, to harmonics and to other lengthscales."""
    reach: float = 10.0
    """A child that is further behind in log evidence keeps its parent's noise, since no other would bring the lead."""

    @property
    def from_its_values(self) -> "Effort":
        """For a tree that is near the wanted peak already."""
        return replace(self, starts=0, restarts=0, explores=False)


CAREFUL = Effort(starts=3, restarts=4, refined=3, warm_up=2, steps=80, tolerance=0.03, share=0.03)
THOROUGH = replace(CAREFUL, explores=True)
LIGHT = Effort(starts=3, restarts=0, refined=2, warm_up=0, steps=30, tolerance=0.15, share=0.2)
SPARING = replace(LIGHT, tolerance=0.4, share=0.35)


@dataclass(frozen=True)
class FitTask:
    problem: Problem
    tree: Kernel
    priors: Priors
    seed: tuple[int, ...]
    engine: str = "fast"
    noise: Noise = Noise()
    """The likelihood, with any values to start from."""
    clues: Clues = Clues()
    effort: Effort = CAREFUL
    leader: float = -math.inf
    """The log likelihood of all rows to beat, so that a hopeless fit can stop early."""
    evidence_to_beat: float | None = None
    """In a search by evidence: what this tree needs to take the lead, on the scale of `leader`."""
    parent: Kernel | None = None
    """The tree with which `noise` was fitted to these rows."""

    def less(self, offset: float | None) -> "FitTask":
        """For a likelihood that lacks this `offset`. If that is not known, nothing can be compared with the leader."""
        if offset is None:
            return replace(self, leader=-math.inf, evidence_to_beat=None)
        to_beat = None if self.evidence_to_beat is None else self.evidence_to_beat - offset
        return replace(self, leader=self.leader - offset, evidence_to_beat=to_beat)


@dataclass(frozen=True)
class Fit:
    """A posterior mode, in standardized units. The scores are per row, with a transform's Jacobian."""

    tree: Kernel
    noise: Noise
    laplace: float
    bic: float
    loglik: float
    clues: Clues = Clues()
    """What its errors along time suggest."""
    information: tuple[float, ...] = ()
    """For each base kernel, the likelihood's curvature along it: near zero if it explains nothing."""
    shortfall: float = 0.0
    """The log likelihood of all rows, less the approximate one that the fit climbed."""

    def score(self, name: str) -> float:
        return {"laplace": self.laplace, "bic": self.bic, "loglik": self.loglik}[name]
