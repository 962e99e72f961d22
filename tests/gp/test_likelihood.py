import numpy as np
import pytest
from examples import points, trees, with_random_values
from hypothesis import given, settings
from scipy.optimize import approx_fprime

from boems_core.gp.fitting.gpy_engine import GPyLikelihood
from boems_core.gp.gpy.bridge import gpy_regression
from boems_core.gp.layout import Layout
from boems_core.gp.solvers.dense.likelihood import ExactLikelihood
from boems_core.gp.solvers.dense.posterior import Posterior
from boems_core.kernels.covariance import covariance
from boems_core.kernels.parse import parse_kernel

X, Y = points()
NOISE = 0.2
few = settings(max_examples=40)


def placed(tree):
    layout = Layout(with_random_values(tree))
    return layout, layout.theta(NOISE)


@few
@given(trees())
def test_likelihood_and_gradient_are_gpys(tree):
    layout, theta = placed(tree)
    point = ExactLikelihood(X, Y).bind(layout)(theta)
    value, gradient = GPyLikelihood(layout, X, Y)(theta)
    assert point.value == pytest.approx(value, abs=1e-7)
    assert np.allclose(point.gradient(), gradient, atol=1e-6)


@few
@given(trees())
def test_gradient_is_the_slope(tree):
    layout, theta = placed(tree)
    likelihood = ExactLikelihood(X, Y).bind(layout)
    slope = approx_fprime(theta, lambda moved: likelihood(moved).value, 1e-7)
    assert np.allclose(likelihood(theta).gradient(), slope, atol=1e-3, rtol=1e-3)


@few
@given(trees())
def test_curvature_is_the_average_information(tree):
    layout, theta = placed(tree)

    def matrix(at):
        return covariance(layout.tree_at(at), X) + layout.noise(at) * np.eye(len(X))

    alpha = np.linalg.solve(matrix(theta), Y)
    columns = np.array([(matrix(theta + h) - matrix(theta - h)) @ alpha / 2e-6 for h in 1e-6 * np.eye(len(theta))])
    expected = 0.5 * columns @ np.linalg.solve(matrix(theta), columns.T)
    assert np.allclose(ExactLikelihood(X, Y).bind(layout)(theta).curvature(), expected, atol=1e-4, rtol=1e-4)


@few
@given(trees())
def test_predictions_are_gpys(tree):
    tree, new = with_random_values(tree), points(5, seed=1)[0] + 0.01
    mean, variance = Posterior(tree, NOISE, X, Y).predict(new)
    their_mean, their_variance = gpy_regression(tree, NOISE, X, Y).predict(new)
    assert np.allclose(mean, their_mean[:, 0], atol=1e-6)
    assert np.allclose(variance, their_variance[:, 0], atol=1e-6)


def test_leave_one_out_equals_leaving_one_out():
    tree = with_random_values(parse_kernel("SE_1*LIN_2 + RQ_2"))
    mean, variance = Posterior(tree, NOISE, X, Y).leave_one_out
    assert np.allclose(Posterior(tree, NOISE, X[:-1], Y[:-1]).predict(X[-1:]), [mean[-1:], variance[-1:]])
