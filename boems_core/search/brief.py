"""What a strategy is told before it starts."""

from collections.abc import Callable
from dataclasses import dataclass

from boems_core.gp.fitting.problem import Problem
from boems_core.gp.priors import Priors
from boems_core.kernels.tree import Kernel
from boems_core.search.genetic import Rates
from boems_core.search.grammar import Grammar
from boems_core.search.records import Proposal


@dataclass(frozen=True)
class Brief:
    """In standardized units. It holds no budget, so that a continued search equals an unbroken one."""

    grammar: Grammar
    problem: Problem
    rates: Rates
    inner_budget: int
    start: Kernel | None
    seasons: tuple[float, ...]
    """Periods that the user or the calendar knows of."""
    transforms: tuple[str, ...]
    without: tuple[str, ...]
    parse: Callable[[str], Kernel]
    """From kernel text in the user's units."""
    problem_under: Callable[[str], Problem]
    """A transform. `problem` is under the first."""
    priors: Priors
    young_seasons: tuple[float, ...] = ()
    """Periods of the calendar that the rows cover once, but not twice."""
    inherited: tuple[Proposal, ...] = ()
    """The leading models of an earlier search on fewer rows, with which this one opens."""
    of_sisters: tuple[Kernel, ...] = ()
    """The best models of other groups."""

    @property
    def inputs(self) -> int:
        return len(self.problem.clues)
