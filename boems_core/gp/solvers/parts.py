"""The likelihood of a very long series: that of an overview times that of its latest rows."""

from collections.abc import Callable

from boems_core.base.arrays import Floats
from boems_core.gp.layout import Layout
from boems_core.gp.solvers.interface import Point, Scorer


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


class TwoParts:
    def __init__(self, overview: Scorer, latest: Scorer) -> None:
        self._parts = overview, latest

    def bind(self, layout: Layout) -> Callable[[Floats], Point]:
        overview, latest = (part.bind(layout) for part in self._parts)
        return lambda theta: _Both(overview(theta), latest(theta))
