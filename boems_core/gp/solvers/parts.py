"""The likelihood of a very long series: that of an overview times that of its latest rows."""

from collections.abc import Callable

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.layout import Layout
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.interface import Point, Solver
from boems_core.kernels.tree import Kernel


class _Both:
    def __init__(self, overview: Point, latest: Point) -> None:
        self._overview, self._latest = overview, latest
        self.value, self.misfit = overview.value + latest.value, overview.misfit + latest.misfit

    def gradient(self, roughly: bool = False) -> Floats:
        return self._overview.gradient(roughly) + self._latest.gradient(roughly)

    def curvature(self) -> Floats:
        return self._overview.curvature() + self._latest.curvature()

    def innovations(self) -> tuple[Floats, Floats]:
        """Of the latest rows alone, because the overview aliases short cycles."""
        return self._latest.innovations()

    def leave_one_out(self) -> tuple[Floats, Floats]:
        means, variances = np.hstack([self._overview.leave_one_out(), self._latest.leave_one_out()])
        return means, variances


class TwoParts:
    def __init__(self, overview: Solver, latest: Solver) -> None:
        self._parts = overview, latest

    def given(self, rows: Rows) -> "TwoParts":
        places = np.split(np.arange(len(rows)), [len(self._parts[0].rows)])
        return TwoParts(*(part.given(rows.take(own)) for part, own in zip(self._parts, places, strict=True)))

    def cost(self, tree: Kernel) -> float:
        return sum(part.cost(tree) for part in self._parts)

    def bind(self, layout: Layout) -> Callable[[Floats], Point]:
        overview, latest = (part.bind(layout) for part in self._parts)
        return lambda theta: _Both(overview(theta), latest(theta))
