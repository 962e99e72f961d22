"""What every solver must do. A new one takes an entry in CASES: the solver, rows that it serves, and its trees."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from examples import Stripes, points, trees, with_calendar, with_random_values
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from boems_core.gp.fitting.gpy_engine import GPyLikelihood
from boems_core.gp.gpy.bridge import gpy_regression
from boems_core.gp.layout import Layout
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.dense.solver import DenseSolver
from boems_core.gp.solvers.grid.solver import GridSolver
from boems_core.gp.solvers.interface import Limits
from boems_core.gp.solvers.lattice import find_lattice
from boems_core.gp.solvers.state_space.solver import StateSpaceSolver
from boems_core.gp.solvers.vecchia.solver import VecchiaSolver
from boems_core.kernels.covariance import covariance
from boems_core.kernels.definitions import BASE_KERNELS
from boems_core.kernels.tree import has_changepoint, leaves, terms

NOISE = 0.2
SCATTERED = Rows(*points())


def on_grid(ticks, **more):
    """The first input is time."""
    x, y = points(len(ticks))
    x[:, 0] = np.array(ticks) / 3 - 2
    return GridSolver(Rows(x, y, 0, **more), find_lattice(x[:, 0]))


def in_states(times, **more):
    """More rows than one block holds."""
    x, y = points(len(times))
    x[:, 0] = times / 25 - 2
    return StateSpaceSolver(Rows(x, y, 0, **more), Limits(2_000, 1e-8))


def with_noise(solver, own_noise):
    return solver.given(replace(solver.rows, y=solver.rows.y[::-1], own_noise=own_noise))


SMOOTH = trees([name for name, kernel in BASE_KERNELS.items() if kernel.smoothness == np.inf], most=4)
STATIONARY = trees([name for name, kernel in BASE_KERNELS.items() if kernel.stationary], inputs=1, most=3).filter(
    lambda tree: not has_changepoint(tree)
)
FOR_GRID = SMOOTH | STATIONARY | st.builds(lambda first, second: first + second, STATIONARY, SMOOTH)
GAPPY = [0, 1, 2, 4, 5, 6, 7, 11, 12, 13, 14, 15, 17, 18]
WORKING_DAYS = [day for day in range(99) if day % 7 not in (3, 4) and day != 15]
IRREGULAR = np.sort(np.random.default_rng(0).uniform(0, 100, 70))
# A product of three drifts may be refused at so small a slack.
FOR_STATES = trees([name for name, kernel in BASE_KERNELS.items() if not kernel.is_category], most=3).filter(
    lambda tree: sum(leaf.get("lengthscale") is not None for leaf in leaves(with_random_values(tree))) < 3
)
CASES = {
    "grid": (on_grid(range(14)), FOR_GRID),
    "grid, with gaps and a calendar": (on_grid(GAPPY, effects=Stripes()), with_calendar(FOR_GRID)),
    "grid, with repeated times": (on_grid([0, 0, 1, 1, 2, 3, 3, 3, 5, 5, 6, 6, 7, 7, 7, 7]), FOR_GRID),
    "grid, with a few noisier rows": (with_noise(on_grid(GAPPY), 0.1 + 30 * (np.arange(14) % 5 == 1)), FOR_GRID),
    "states": (in_states(IRREGULAR), FOR_STATES),
    "states, with error bars": (with_noise(in_states(IRREGULAR), np.geomspace(0.01, 9, 70)), FOR_STATES),
    "states, on working days": (in_states(np.array(WORKING_DAYS), effects=Stripes()), with_calendar(FOR_STATES)),
    "dense, with a changing noise": (DenseSolver(replace(SCATTERED, noise_shape=np.linspace(0.2, 3, 14))), trees()),
    "vecchia, in one block": (VecchiaSolver(replace(SCATTERED, noise_shape=np.linspace(0.2, 3, 14))), trees()),
    "dense": (DenseSolver(SCATTERED), trees()),
    "dense, with error bars": (DenseSolver(replace(SCATTERED, own_noise=np.linspace(0.01, 1, 14))), trees()),
    "dense, with a calendar": (DenseSolver(replace(SCATTERED, effects=Stripes())), with_calendar(trees())),
}
every_case = pytest.mark.parametrize("case", CASES)
like_gpy = pytest.mark.parametrize(
    "case", [n for n, (s, _) in CASES.items() if s.rows.own_noise is s.rows.effects is s.rows.noise_shape is None]
)
few = settings(max_examples=25)


def drawn(case, data):
    solver, served = CASES[case]
    layout = Layout(with_random_values(data.draw(served)))
    assume(solver.cost(layout.tree) < np.inf)
    return solver, layout, layout.theta(NOISE)


def matrix(rows, tree, noise=NOISE):
    return covariance(tree, rows.x, effects=rows.effects) + np.diag(rows.variances(noise))


def new_points(rows):
    return points(5, rows.x.shape[1], seed=1)[0] + 0.01


@like_gpy
@few
@given(data=st.data())
def test_likelihood_gradient_and_predictions_are_gpys(case, data):
    solver, layout, theta = drawn(case, data)
    rows, point = solver.rows, solver.bind(layout)(theta)
    value, gradient = GPyLikelihood(layout, rows.x, rows.y)(theta)
    assert point.value == pytest.approx(value, abs=1e-7)
    assert np.allclose(point.gradient(), gradient, atol=1e-6)
    posterior = solver.posterior(layout.tree, rows.variances(NOISE))
    mean, variance = posterior.latent(new_points(rows))
    variance += posterior.white_at(new_points(rows)) + NOISE
    their_mean, their_variance = gpy_regression(layout.tree, NOISE, rows.x, rows.y).predict(new_points(rows))
    assert np.allclose(mean, their_mean[:, 0], atol=1e-6)
    assert np.allclose(variance, their_variance[:, 0], atol=1e-6)


@every_case
@few
@given(data=st.data())
def test_gradient_is_the_slope_and_curvature_the_average_information(case, data):
    solver, layout, theta = drawn(case, data)
    likelihood = solver.bind(layout)
    slope = approx_fprime(theta, lambda moved: likelihood(moved).value, 1e-7)
    assert np.allclose(likelihood(theta).gradient(), slope, atol=1e-3, rtol=1e-3)

    def at(values):
        return matrix(solver.rows, layout.tree_at(values), layout.noise_scale(values))

    alpha = np.linalg.solve(at(theta), solver.rows.y)
    columns = np.array([(at(theta + h) - at(theta - h)) @ alpha / 2e-6 for h in 1e-6 * np.eye(len(theta))])
    expected = 0.5 * columns @ np.linalg.solve(at(theta), columns.T)
    assert np.allclose(likelihood(theta).curvature(), expected, atol=1e-4, rtol=1e-4)
    assert likelihood(theta).misfit == pytest.approx(solver.rows.y @ alpha)


@every_case
@few
@given(data=st.data())
def test_the_posterior_is_the_conditional_normal_distribution(case, data):
    solver, layout, theta = drawn(case, data)
    rows, tree, new = solver.rows, layout.tree, new_points(solver.rows)
    posterior, inverse = solver.posterior(tree, rows.variances(NOISE)), np.linalg.inv(matrix(rows, tree))
    between = partial(covariance, effects=rows.effects)
    cross = between(tree, new, rows.x)
    mean, joint = cross @ inverse @ rows.y, between(tree, new, new) - cross @ inverse @ cross.T
    assert sum(posterior.likelihood_terms) == pytest.approx(solver.bind(layout)(theta).value, abs=1e-7)
    assert np.allclose(posterior.solve(cross.T), inverse @ cross.T, atol=1e-7)
    assert np.allclose(posterior.gram(cross.T), cross @ inverse @ cross.T, atol=1e-7)
    assert np.allclose(np.vstack(posterior.joint(new)), np.vstack([mean, joint]), atol=1e-7)
    assert np.allclose(posterior.latent(new), [mean, np.diag(joint)], atol=1e-7)
    own = between(tree, rows.x, rows.x)
    assert np.allclose(
        posterior.latent(rows.x), [own @ inverse @ rows.y, np.diag(own - own @ inverse @ own)], atol=1e-7
    )
    assert np.allclose(posterior.averages([new]), [[mean.mean()], [joint.mean()]], atol=1e-7)
    assert np.allclose(sum(posterior.mean(new, part) for part in terms(tree)), mean, atol=1e-7)

    part, both = terms(tree)[0], np.vstack([new, rows.x])
    centring = np.hstack([np.eye(len(new)), np.full((len(new), len(rows)), -1 / len(rows))])
    cross, prior = centring @ between(part, both, rows.x), centring @ between(part, both, both) @ centring.T
    at_rows, with_average = posterior.over_rows(part)
    assert np.allclose(at_rows, between(part, rows.x, rows.x) @ inverse @ rows.y, atol=1e-7)
    expected = [cross @ inverse @ rows.y, np.diag(prior - cross @ inverse @ cross.T)]
    assert np.allclose(posterior.centred(new, part, with_average), expected, atol=1e-7)


@every_case
@few
@given(data=st.data())
def test_errors_equal_those_of_really_leaving_rows_out(case, data):
    solver, layout, _ = drawn(case, data)
    y, whole, posterior = (
        solver.rows.y,
        matrix(solver.rows, layout.tree),
        solver.posterior(layout.tree, solver.rows.variances(NOISE)),
    )

    def predicted(row, known):
        slopes = np.linalg.solve(whole[np.ix_(known, known)], whole[known, row])
        return slopes @ y[known], whole[row, row] - slopes @ whole[known, row]

    def error(row, steps):
        mean, variance = predicted(row, np.arange(row - steps + 1))
        return (y[row] - mean) / np.sqrt(variance)

    rows = np.arange(len(y))
    left_out = np.transpose([predicted(row, np.delete(rows, row)) for row in rows])
    assert np.allclose(posterior.leave_one_out, left_out, atol=1e-7)
    assert np.allclose(solver.bind(layout)(layout.theta(NOISE)).leave_one_out(), left_out, atol=1e-7)
    assert np.allclose(posterior.innovations, [error(row, 1) for row in rows], atol=1e-7)
    for steps, (errors, variances) in enumerate(posterior.rolling_errors(3), 1):
        assert np.allclose((errors / np.sqrt(variances))[-6:], [error(row, steps) for row in rows[-6:]], atol=1e-7)
