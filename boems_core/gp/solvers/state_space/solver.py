"""The state-space solver as a `Solver`."""

import copy
import math
from collections.abc import Callable
from functools import lru_cache

from boems_core.base.arrays import Floats
from boems_core.gp.layout import Layout
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.interface import EXACT, Limits
from boems_core.gp.solvers.memory import keep_freed_memory
from boems_core.gp.solvers.state_space.chain import Chain
from boems_core.gp.solvers.state_space.inputs import Inputs
from boems_core.gp.solvers.state_space.likelihood import StateSpacePoint
from boems_core.gp.solvers.state_space.posterior import StateSpacePosterior
from boems_core.gp.solvers.state_space.terms import multiplied_out, terms_at, tolerance_for
from boems_core.kernels.tree import Base, Kernel, Parametrized

_SECONDS_PER_TERM, _SECONDS_PER_ROW, _SECONDS_PER_STATE, _SECONDS_PER_PAIR = 1e-3, 3e-6, 6e-8, 3e-10
_STATES_OF_A_CYCLE = 15  # to four digits


class StateSpaceSolver:
    """For a series. Its likelihood raises TooCostly at values that need more states than `limits` allow."""

    def __init__(self, rows: Rows, limits: Limits = EXACT) -> None:
        keep_freed_memory()
        self.rows, self._limits = rows, limits
        self._inputs = Inputs(rows.x, rows.time_input or 0, rows.effects)

    def given(self, rows: Rows) -> "StateSpaceSolver":
        solver = copy.copy(self)
        solver.rows = rows
        return solver

    def cost(self, tree: Kernel) -> float:
        terms = multiplied_out(tree)
        states = sum(math.prod(self._usual_states(factor.node) for factor in term) for term in terms)
        per_row = _SECONDS_PER_ROW + states * (_SECONDS_PER_STATE + states * _SECONDS_PER_PAIR)
        return _SECONDS_PER_TERM * (1 + len(terms)) + len(self.rows) * per_row

    def _usual_states(self, node: Parametrized) -> float:
        """Those of a product are the product of its factors'. Counting them exactly would take a part of a step."""
        if not isinstance(node, Base) or node.definition.has_rank_one or node.definition.is_noise:
            return 1.0
        kernel = node.definition
        if kernel.is_calendar:
            return len(self.rows.effects.kinds(node.name)) if self.rows.effects else 0.0
        if node.dim != self._inputs.time:
            values = len(self._inputs.distinct((node.dim or 0,))[0])
            return values if kernel.is_category or kernel.is_rough else min(values, _STATES_OF_A_CYCLE)
        digits = math.log10(len(self.rows) / self._limits.slack)
        return (_STATES_OF_A_CYCLE if kernel.is_cycle else 2 if kernel.is_rough else 4) * math.sqrt(digits / 4)

    def bind(self, layout: Layout) -> Callable[[Floats], StateSpacePoint]:
        def likelihood(theta: Floats) -> StateSpacePoint:
            noise, values = layout.noise(theta, self.rows), tuple(layout.values(theta)[: len(layout.slots)])
            arguments = (
                layout,
                values,
                self._inputs,
                tolerance_for(self._limits.slack, noise.variances),
                self._limits.most,
            )
            return StateSpacePoint(lambda: _chain(*arguments), noise, self.rows, layout.size)

        return likelihood

    def posterior(self, tree: Kernel, variances: Floats) -> StateSpacePosterior:
        return StateSpacePosterior(tree, variances, self.rows, self._inputs, self._limits)


@lru_cache(maxsize=1)
def _chain(layout: Layout, values: tuple[float, ...], inputs: Inputs, tolerance: float, most: int) -> Chain:
    """Cached, because a likelihood that is not Gaussian tries several noises under one kernel."""
    _chain.cache_clear()  # before the next is made
    return Chain(terms_at(layout, list(values), inputs, tolerance, most), inputs)
