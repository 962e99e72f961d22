"""Fits one kernel and scores it."""

import math
from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.gp.clues import Clues, error_clues
from boems_core.gp.fitting import modes
from boems_core.gp.fitting.problem import Problem, solver_of
from boems_core.gp.fitting.task import Fit, FitTask
from boems_core.gp.fitting.turns import fit_with_noise
from boems_core.gp.layout import Layout, NormalPrior
from boems_core.gp.likelihoods.interface import Noise
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.dense.solver import MOST_DENSE_ROWS
from boems_core.gp.solvers.interface import SolverPoint
from boems_core.gp.threads import one_thread
from boems_core.kernels.tree import Base, Product, node_at, walk

_UNKNOWN_INFORMATION = 10.0


class _Mode(NamedTuple):
    theta: Floats
    point: SolverPoint
    noise: Noise
    sites: Rows
    correction: float
    """What turns the sites' log likelihood into that of the standardized target."""
    price: float = 0.0


def fit(task: FitTask) -> Fit:
    """Raises NumericalError if no start gives a usable covariance matrix."""
    layout = Layout(task.tree)
    prior, rng = layout.prior(task.priors), np.random.default_rng(task.seed)
    with one_thread(), np.errstate(all="ignore"):
        try:
            if task.problem.observed is not None:
                found = fit_with_noise(task, task.problem.observed, layout, prior, rng)
                mode = _Mode(found.theta, found.point, found.noise, found.sites, found.correction, found.price)
                return _scored(task, layout, prior, mode)
            if task.engine == "gpy":
                from boems_core.gp.fitting.gpy_engine import find_mode
            else:
                find_mode = modes.find_mode
            jacobian = task.problem.log_jacobian
            theta, point = find_mode(task.less(jacobian), solver_of(task.problem), layout, prior, rng)
            noise = Noise(scale=layout.noise_scale(theta))
            return _scored(task, layout, prior, _Mode(theta, point, noise, task.problem.rows, jacobian))
        except (np.linalg.LinAlgError, OverflowError, ZeroDivisionError) as error:
            raise NumericalError(str(error)) from error


def _shortfall(problem: Problem, layout: Layout, mode: _Mode) -> float:
    """Blocks underrate effects that reach far. One exact factorization, if the rows allow it, ranks models fairly."""
    if not problem.scoring.is_in_blocks or problem.size > MOST_DENSE_ROWS:
        return 0.0
    solver, variances = solver_of(problem).given(mode.sites), layout.noise(mode.theta, mode.sites).variances
    return float(sum(solver.posterior(layout.tree_at(mode.theta), variances).likelihood_terms)) - mode.point.value


def _scored(task: FitTask, layout: Layout, prior: NormalPrior, mode: _Mode) -> Fit:
    problem, (theta, point, noise, _, correction, price) = task.problem, mode
    shortfall = _shortfall(problem, layout, mode)
    rows, log_likelihood, curvature = problem.size, point.value + shortfall + correction, point.curvature()
    sign, log_determinant = np.linalg.slogdet(curvature + prior.curvature)
    occam = prior.log_density(theta) + 0.5 * (layout.size * math.log(math.tau) - float(log_determinant)) - price
    if sign <= 0 or not math.isfinite(occam):
        raise NumericalError("the curvature at the mode is not positive definite")
    x, errors = point.innovations()
    return Fit(
        layout.tree_at(theta),
        noise,
        laplace=(log_likelihood + occam) / rows,
        bic=(log_likelihood - 0.5 * (layout.size + noise.parameter_count) * math.log(rows)) / rows,
        loglik=log_likelihood / rows,
        clues=Clues()
        if problem.time_input is None
        else error_clues(x[:, problem.time_input], errors, problem.is_irregular),
        information=_information(layout, np.diag(curvature)),
        shortfall=shortfall,
    )


def _information(layout: Layout, by_parameter: Floats) -> tuple[float, ...]:
    """A term matters through its variance, and a factor through its shape."""
    found = []
    for path, leaf in walk(layout.tree):
        if isinstance(leaf, Base):
            is_factor = isinstance(node_at(layout.tree, path[:-1]), Product)
            parameters = leaf.parameters[1:] if is_factor else leaf.parameters[:1]
            places = [layout.index[path, p.name] for p in parameters if (path, p.name) in layout.index]
            found.append(float(f"{by_parameter[places].max():.3g}") if places else _UNKNOWN_INFORMATION)
    return tuple(found)
