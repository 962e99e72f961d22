"""The state-space solver as a `Solver`."""

import copy
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.gp.layout import Layout
from boems_core.gp.priors import priors_from
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.interface import EXACT, Limits
from boems_core.gp.solvers.memory import keep_freed_memory
from boems_core.gp.solvers.state_space.chain import Chain
from boems_core.gp.solvers.state_space.inputs import Inputs
from boems_core.gp.solvers.state_space.likelihood import StateSpacePoint
from boems_core.gp.solvers.state_space.posterior import StateSpacePosterior
from boems_core.gp.solvers.state_space.terms import terms_at, tolerance_for
from boems_core.kernels.tree import Kernel

_SECONDS_PER_STEP, _SECONDS_PER_ROW, _SECONDS_PER_STATE, _SECONDS_PER_PAIR = 2e-3, 3e-6, 6e-8, 3e-10
_USUAL_NOISE = 0.05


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
        states = _states(tree, self._inputs, self._limits)
        per_row = _SECONDS_PER_ROW + states * (_SECONDS_PER_STATE + states * _SECONDS_PER_PAIR)
        return _SECONDS_PER_STEP + len(self.rows) * per_row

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


@lru_cache(maxsize=32)
def _states(tree: Kernel, inputs: Inputs, limits: Limits) -> int:
    """At the tree's own values, and usual ones where it has none."""
    layout = Layout(tree)
    theta = layout.theta(_USUAL_NOISE)
    values = layout.values(np.where(np.isnan(theta), layout.prior(priors_from("wide")).mean, theta))
    tolerance = tolerance_for(limits.slack, np.full(inputs.count, _USUAL_NOISE))
    try:
        return sum(term.states for term in terms_at(layout, values, inputs, tolerance, limits.most))
    except (NumericalError, OverflowError):
        return limits.most
