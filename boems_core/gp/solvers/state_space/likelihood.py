"""The likelihood of a series, with its gradient and curvature."""

import math
from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.gp.layout import RowNoise
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.state_space.factor import Factor
from boems_core.gp.solvers.state_space.slopes import slopes

_HELD_ENTRIES = 600_000  # rows times states. A fit holds several points, and a forecast several posteriors.


@lru_cache(maxsize=1)
def _latest(factorize: Callable[[], Factor]) -> Factor:
    _latest.cache_clear()  # before the next is made
    return factorize()


class Solution:
    """K⁻¹y. Only the latest large factor of a process is kept, and any other is made again if it is needed."""

    def __init__(self, factorize: Callable[[], Factor], y: Floats) -> None:
        self._factorize, factor = factorize, _latest(factorize)
        self._held = factor if len(y) * (factor.chain.states + factor.chain.size) <= _HELD_ENTRIES else None
        self._inputs, self.log_determinant = factor.chain.inputs, factor.log_determinant
        self.whitened = self.whiten(y[:, None])[:, 0]

    @property
    def factor(self) -> Factor:
        return self._held or _latest(self._factorize)

    def whiten(self, columns: Floats) -> Floats:
        return self.factor.whiten(self._inputs.padded(columns))[: len(columns)]

    def finish(self, whitened: Floats) -> Floats:
        return self.factor.finish(self._inputs.padded(whitened))[: len(whitened)]

    @cached_property
    def alpha(self) -> Floats:
        return self.finish(self.whitened[:, None])[:, 0]


class StateSpacePoint:
    def __init__(self, factorize: Callable[[], Factor], noise: RowNoise, rows: Rows, size: int) -> None:
        self._noise, self._rows, self._size = noise, rows, size
        self._solution = solution = Solution(factorize, rows.y)
        self.misfit = float(solution.whitened @ solution.whitened)
        self.value = -0.5 * (self.misfit + solution.log_determinant + len(rows) * math.log(math.tau))
        if not math.isfinite(self.value):
            raise NumericalError("the likelihood is not finite")

    @cached_property
    def _precisions(self) -> Floats:
        return self._solution.factor.precisions()

    @cached_property
    def _slopes(self) -> tuple[Floats, Floats]:
        """The gradient, and the average information ½UᵀK⁻¹U, where column i of U is (∂K/∂θᵢ)α."""
        factor, alpha = self._solution.factor, self._solution.alpha
        traces, products, precisions = slopes(factor, factor.chain.inputs.padded(alpha), self._size)
        products, self._precisions = products[: len(alpha)], precisions[: len(alpha)]
        for place, slope in self._noise.derivatives():
            traces[place] += slope @ self._precisions
            products[:, place] += slope * alpha
        whitened = self._solution.whiten(products)
        return 0.5 * (alpha @ products - traces), 0.5 * whitened.T @ whitened

    def gradient(self, roughly: bool = False) -> Floats:
        return self._slopes[0].copy()

    def curvature(self) -> Floats:
        return self._slopes[1]

    def innovations(self) -> tuple[Floats, Floats]:
        return self._rows.x, self._solution.whitened

    def leave_one_out(self) -> tuple[Floats, Floats]:
        return self._rows.y - self._solution.alpha / self._precisions, np.reciprocal(self._precisions)
