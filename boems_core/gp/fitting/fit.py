"""Fits one kernel and scores it."""

import math

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.gp.clues import Clues, error_clues
from boems_core.gp.fitting import modes
from boems_core.gp.fitting.problem import solver_of
from boems_core.gp.fitting.task import Fit, FitTask
from boems_core.gp.fitting.turns import fit_with_noise
from boems_core.gp.layout import Layout, NormalPrior
from boems_core.gp.likelihoods.interface import Noise
from boems_core.gp.solvers.interface import SolverPoint
from boems_core.gp.threads import one_thread
from boems_core.kernels.tree import Base, Product, node_at, walk

_UNKNOWN_INFORMATION = 10.0


def fit(task: FitTask) -> Fit:
    """Raises NumericalError if no start gives a usable covariance matrix."""
    layout = Layout(task.tree)
    prior, rng = layout.prior(task.priors), np.random.default_rng(task.seed)
    with one_thread(), np.errstate(all="ignore"):
        try:
            if task.problem.observed is not None:
                found = fit_with_noise(task, task.problem.observed, layout, prior, rng)
                return _scored(
                    task, layout, prior, found.theta, found.point, found.noise, found.correction, found.price
                )
            if task.engine == "gpy":
                from boems_core.gp.fitting.gpy_engine import find_mode
            else:
                find_mode = modes.find_mode
            jacobian = task.problem.log_jacobian
            theta, point = find_mode(task.less(jacobian), solver_of(task.problem), layout, prior, rng)
            return _scored(task, layout, prior, theta, point, Noise(scale=layout.noise_scale(theta)), jacobian)
        except (np.linalg.LinAlgError, OverflowError, ZeroDivisionError) as error:
            raise NumericalError(str(error)) from error


def _scored(
    task: FitTask,
    layout: Layout,
    prior: NormalPrior,
    theta: Floats,
    point: SolverPoint,
    noise: Noise,
    correction: float,
    price: float = 0.0,
) -> Fit:
    problem = task.problem
    rows, log_likelihood, curvature = problem.size, point.value + correction, point.curvature()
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
