"""Fits one kernel and scores it."""

import math
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from boems_core.arrays import Floats
from boems_core.errors import NumericalError
from boems_core.gp import fast_engine
from boems_core.gp.clues import Clues, error_clues
from boems_core.gp.layout import Layout, NormalPrior
from boems_core.gp.problem import Problem, likelihood_of
from boems_core.gp.task import Fit, FitTask


@cache
def thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def fit(task: FitTask) -> Fit:
    """Raises NumericalError if no start gives a usable covariance matrix."""
    layout = Layout(task.tree)
    prior = layout.prior(task.priors)
    if task.engine == "gpy":
        from boems_core.gp.gpy_engine import find_mode
    else:
        find_mode = fast_engine.find_mode
    # More threads would change the order of sums, and with it the run.
    with thread_pools().limit(limits=1), np.errstate(all="ignore"):
        try:
            theta = find_mode(task, layout, prior, np.random.default_rng(task.seed))
            return scored(task.problem, layout, prior, theta)
        except (np.linalg.LinAlgError, OverflowError, ZeroDivisionError) as error:
            raise NumericalError(str(error)) from error


def scored(problem: Problem, layout: Layout, prior: NormalPrior, theta: Floats) -> Fit:
    point = likelihood_of(problem).bind(layout)(theta)
    rows = len(problem.y)
    log_likelihood = point.value + problem.log_jacobian
    sign, log_determinant = np.linalg.slogdet(point.curvature() + prior.curvature)
    occam = prior.log_density(theta) + 0.5 * (layout.size * math.log(math.tau) - float(log_determinant))
    if sign <= 0 or not math.isfinite(occam):
        raise NumericalError("the curvature at the mode is not positive definite")
    x, errors = point.innovations()
    return Fit(
        layout.tree_at(theta),
        layout.noise(theta),
        laplace=(log_likelihood + occam) / rows,
        bic=(log_likelihood - 0.5 * layout.size * math.log(rows)) / rows,
        loglik=log_likelihood / rows,
        clues=Clues() if problem.time_input is None else error_clues(x[:, problem.time_input], errors),
    )
