"""The likelihood of a series, with its gradient and curvature."""

import math
from collections.abc import Callable
from functools import cached_property, lru_cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.gp.layout import RowNoise
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.state_space.chain import Chain
from boems_core.gp.solvers.state_space.factor import ChainFactor
from boems_core.gp.solvers.state_space.slopes import slopes

if TYPE_CHECKING:
    from boems_core.gp.solvers.state_space.compiled import CompiledFactor

_HELD_ENTRIES = 600_000  # rows times states. A fit holds several points, and a forecast several posteriors.
# celerite2's time grows with the square of the states. It has no wheel for some systems, which use blocks throughout.
_COMPILED_STATES = 12 if find_spec("celerite2") else 0


@lru_cache(maxsize=1)
def _latest(chain_of: Callable[[], Chain], variances: Callable[[], Floats]) -> ChainFactor:
    _latest.cache_clear()  # before the next is made
    return ChainFactor(chain_of(), variances())


class Solution:
    """K⁻¹y. Only the latest large factor of a process is kept, and any other is made again if it is needed."""

    def __init__(self, chain_of: Callable[[], Chain], variances: Floats, y: Floats) -> None:
        chain, self._recipe = chain_of(), (chain_of, lambda: variances)
        self._held: ChainFactor | CompiledFactor | None = None
        if 0 < chain.states <= _COMPILED_STATES:
            from boems_core.gp.solvers.state_space import compiled

            self._held = compiled.CompiledFactor(chain, variances)
        elif len(y) * (chain.states + chain.size) <= _HELD_ENTRIES:
            self._held = ChainFactor(chain, variances)
        self.log_determinant, self.whitened = self.factor.log_determinant, self.factor.whiten(y[:, None])[:, 0]

    @property
    def factor(self) -> "ChainFactor | CompiledFactor":
        return self._held or self.blocks

    @property
    def blocks(self) -> ChainFactor:
        """For what only they give."""
        return self._held if isinstance(self._held, ChainFactor) else _latest(*self._recipe)

    @staticmethod
    def make_room() -> None:
        """For another large factor."""
        _latest.cache_clear()

    @cached_property
    def alpha(self) -> Floats:
        return self.factor.finish(self.whitened[:, None])[:, 0]


class StateSpacePoint:
    def __init__(self, chain_of: Callable[[], Chain], noise: RowNoise, rows: Rows, size: int) -> None:
        self._noise, self._rows, self._size = noise, rows, size
        self._solution = solution = Solution(chain_of, noise.variances, rows.y)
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
        factor, alpha = self._solution.blocks, self._solution.alpha
        traces, products, precisions = slopes(factor, factor.chain.inputs.padded(alpha), self._size)
        products, self._precisions = products[: len(alpha)], precisions[: len(alpha)]
        for place, slope in self._noise.derivatives():
            traces[place] += slope @ self._precisions
            products[:, place] += slope * alpha
        whitened = self._solution.factor.whiten(products)
        return 0.5 * (alpha @ products - traces), 0.5 * whitened.T @ whitened

    def gradient(self, roughly: bool = False) -> Floats:
        return self._slopes[0].copy()

    def curvature(self) -> Floats:
        return self._slopes[1]

    def innovations(self) -> tuple[Floats, Floats]:
        return self._rows.x, self._solution.whitened

    def leave_one_out(self) -> tuple[Floats, Floats]:
        return self._rows.y - self._solution.alpha / self._precisions, np.reciprocal(self._precisions)
