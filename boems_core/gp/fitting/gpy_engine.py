"""The paper's fitting protocol: GPy's likelihood, L-BFGS, and three restarts drawn from the prior."""

import warnings
from operator import add

import numpy as np
from scipy.optimize import minimize

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.gp.fitting.task import FitTask
from boems_core.gp.gpy.bridge import gpy_regression
from boems_core.gp.gpy.recipe import GPY_JITTER, fold
from boems_core.gp.layout import NOISE_FLOOR, Layout, NormalPrior
from boems_core.gp.solvers.interface import Solver, SolverPoint

_RESTARTS = 3
_MOST_CALLS = 1_000  # GPy's default
_POSITIONS = ("offset", "location")


class GPyLikelihood:
    """GPy's log likelihood and gradient as a function of our theta."""

    def __init__(self, layout: Layout, x: Floats, y: Floats) -> None:
        self._layout = layout
        origin = np.zeros(layout.size)
        self.model = gpy_regression(layout.tree_at(origin), 1.0, x, y)
        self._is_log = np.array([name not in _POSITIONS for name, _ in self._kernel_parameters(origin)])
        # GPy's parameters are products of powers of ours, so in logs the map is linear.
        self._origin = self._in_logs(origin)
        self._jacobian = np.column_stack([self._in_logs(unit) - self._origin for unit in np.eye(layout.size)])

    def _kernel_parameters(self, theta: Floats) -> list[tuple[str, float]]:
        """In GPy's order, which for its periodic kernel is not ours."""
        order = {"variance": 0, "period": 1}
        return fold(
            self._layout.tree_at(theta),
            lambda call: sorted(call.parameters.items(), key=lambda pair: order.get(pair[0], 2)),
            add,
            add,
        )

    def _in_logs(self, theta: Floats) -> Floats:
        values = np.array([value for _, value in self._kernel_parameters(theta)])
        return np.log(values, out=values, where=self._is_log)

    def __call__(self, theta: Floats) -> tuple[float, Floats]:
        logs = self._origin + self._jacobian @ theta
        values, noise = np.where(self._is_log, np.exp(logs), logs), self._layout.noise_scale(theta)
        self.model[:] = np.append(values, noise - GPY_JITTER)
        gradient = (self.model.gradient[:-1] * np.where(self._is_log, values, 1.0)) @ self._jacobian
        gradient[self._layout.noise_place] = self.model.gradient[-1] * (noise - NOISE_FLOOR)
        return float(self.model.log_likelihood()), gradient


def find_mode(
    task: FitTask, solver: Solver, layout: Layout, prior: NormalPrior, rng: np.random.Generator
) -> tuple[Floats, SolverPoint]:
    likelihood = GPyLikelihood(layout, task.problem.rows.x, task.problem.rows.y)

    def loss(theta: Floats) -> tuple[float, Floats]:
        try:
            value, gradient = likelihood(theta)
        except (np.linalg.LinAlgError, ValueError, OverflowError):
            value, gradient = np.nan, np.zeros(layout.size)
        if not (np.isfinite(value) and np.isfinite(gradient).all()):
            # A wall that the line search backs away from, as in GPy's own optimizer.
            return np.finfo(float).max, np.zeros(layout.size)
        return -value - prior.log_density(theta), -gradient - prior.gradient(theta)

    with warnings.catch_warnings(action="ignore"):
        ends = [
            minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxfun": _MOST_CALLS})
            for start in rng.normal(prior.mean, prior.spread, (_RESTARTS, layout.size))
        ]
    best = min(ends, key=lambda end: end.fun)
    if best.fun == np.finfo(float).max:
        raise NumericalError("every restart failed")
    return best.x, solver.bind(layout)(best.x)
