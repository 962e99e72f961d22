"""The likelihood for long data: the sum of the exact likelihoods of a few blocks of rows."""

from collections.abc import Callable, Sequence

import numpy as np

from boems_core.arrays import Floats
from boems_core.gp.layout import Layout
from boems_core.gp.likelihood import Likelihood, Point


class BlockLikelihood:
    def __init__(self, blocks: Sequence[Likelihood]) -> None:
        self._blocks = blocks

    def bind(self, layout: Layout) -> Callable[[Floats], "BlockPoint"]:
        bound = [block.bind(layout) for block in self._blocks]
        return lambda theta: BlockPoint([likelihood(theta) for likelihood in bound])


class BlockPoint:
    def __init__(self, points: Sequence[Point]) -> None:
        self._points = points
        self.value = sum(point.value for point in points)
        self.misfit = sum(point.misfit for point in points)

    def gradient(self) -> Floats:
        return np.sum([point.gradient() for point in self._points], axis=0)

    def curvature(self) -> Floats:
        return np.sum([point.curvature() for point in self._points], axis=0)

    def innovations(self) -> tuple[Floats, Floats]:
        x, errors = zip(*(point.innovations() for point in self._points), strict=True)
        return np.vstack(x), np.concatenate(errors)
