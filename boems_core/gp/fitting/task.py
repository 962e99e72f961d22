"""What a worker is sent to fit one kernel, and what it sends back."""

import math
from dataclasses import dataclass

from boems_core.gp.clues import Clues
from boems_core.gp.fitting.problem import Problem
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
class FitTask:
    problem: Problem
    tree: Kernel
    priors: Priors
    seed: tuple[int, ...]
    engine: str = "fast"
    noise: float | None = None
    """Where the noise variance starts."""
    clues: Clues = Clues()
    leader: float = -math.inf
    """The log likelihood to beat, so that a hopeless fit can stop early."""
    thorough: bool = False
    """Whether to look for higher peaks too. A user's own kernel has no parents to lead it to them."""
    quick: bool = False
    """Whether rough values will do."""
    is_long_shot: bool = False
    """Whether the tree is expected to lose, so that few starts will do."""
    polishes: bool = False
    """Whether the tree's own values are near the peak that is wanted, so that no other start is tried."""
    evidence_to_beat: float | None = None
    """In a search by evidence: what this tree needs to take the lead, on the scale of `leader`."""


@dataclass(frozen=True)
class Fit:
    """A posterior mode, in standardized units. The scores are per row, with a transform's Jacobian."""

    tree: Kernel
    noise: float
    laplace: float
    bic: float
    loglik: float
    clues: Clues = Clues()
    """What its errors along time suggest."""
    information: tuple[float, ...] = ()
    """For each base kernel, the likelihood's curvature along it: near zero if it explains nothing."""

    def score(self, name: str) -> float:
        return {"laplace": self.laplace, "bic": self.bic, "loglik": self.loglik}[name]
