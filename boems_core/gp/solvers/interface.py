"""What every solver offers. No caller learns of a factorization, or that there is a matrix at all."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.gp.layout import Layout
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.posterior import Posterior
from boems_core.kernels.tree import Kernel


class Limits(NamedTuple):
    most: int = 1_000
    """Columns on a grid, or states."""
    slack: float = 1e-7
    """What they leave out of a kernel may move the log likelihood by about this much."""


EXACT = Limits()


class TooCostly(NumericalError):
    """The values are valid, but this solver would take too long over them."""


class LostAccuracy(NumericalError):
    """The values may be valid, but this solver's rounding errors have grown too large."""


class SolverPoint(Protocol):
    """The likelihood at one theta. All but the two numbers is computed on demand."""

    @property
    def value(self) -> float:
        """log p(y | theta)."""

    @property
    def misfit(self) -> float:
        """yᵀK⁻¹y, which is near the number of rows when the covariance has the right scale."""

    def gradient(self, roughly: bool = False) -> Floats:
        """`roughly`, it may be off by a small part of its own uncertainty, if that saves time."""

    def curvature(self) -> Floats:
        """A positive semi-definite stand-in for minus the Hessian."""

    def innovations(self) -> tuple[Floats, Floats]:
        """Inputs, and each row's standardized error when it is predicted from the rows before it.

        They only give clues, so a solver may treat what few parameters decide, such as a line, as known.
        """

    def leave_one_out(self) -> tuple[Floats, Floats]:
        """The mean and the variance of each row's target, given all the others."""


class Solver(Protocol):
    """For one set of rows. tests/gp/test_solvers.py holds every solver to the same checks."""

    @property
    def rows(self) -> Rows: ...

    def bind(self, layout: Layout) -> Callable[[Floats], SolverPoint]:
        """The likelihood as a function of theta, which raises NumericalError where it is not defined."""

    def given(self, rows: Rows) -> "Solver":
        """For the same inputs with other targets and noise. It shares what was prepared from the inputs."""

    def cost(self, tree: Kernel) -> float:
        """Roughly the seconds of one Newton step, or infinity if it can't take the tree."""

    def posterior(self, tree: Kernel, variances: Floats) -> Posterior:
        """With this noise in each row. Raises NumericalError if it is not defined."""
