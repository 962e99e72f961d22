"""Vecchia's approximation over several blocks. In one block it is exact, which test_solvers.py checks."""

from dataclasses import replace

import numpy as np
import pytest
from examples import points, trees, with_random_values
from hypothesis import given, settings
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

from boems_core.gp.layout import Layout
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.dense.solver import DenseSolver
from boems_core.gp.solvers.vecchia.likelihood import blocks_of
from boems_core.gp.solvers.vecchia.solver import VecchiaSolver
from boems_core.kernels.covariance import covariance
from boems_core.kernels.parse import parse_kernel

ROWS = Rows(*points(40), own_noise=np.geomspace(0.01, 3, 40))
SMOOTH = parse_kernel("SE_1(variance=1, lengthscale=1) * MAT32_2(variance=1, lengthscale=2)")


@settings(max_examples=12)
@given(trees())
def test_the_likelihood_is_a_product_of_conditional_densities_and_the_gradient_its_slope(tree):
    layout = Layout(with_random_values(tree))
    likelihood = VecchiaSolver(replace(ROWS, y=-ROWS.y), block=12).given(ROWS).bind(layout)
    point, blocks = likelihood(theta := layout.theta(0.2)), list(blocks_of(ROWS, 12))
    whole = covariance(layout.tree, ROWS.x) + np.diag(ROWS.variances(0.2))

    def density(rows):
        return multivariate_normal(cov=whole[np.ix_(rows, rows)]).logpdf(ROWS.y[rows]) if len(rows) else 0.0

    assert sorted(np.concatenate([own for _, own in blocks])) == list(range(40)) and len(blocks) == 5
    assert point.value == pytest.approx(sum(density(np.append(*block)) - density(block[0]) for block in blocks))
    assert np.allclose(point.gradient(), approx_fprime(theta, lambda at: likelihood(at).value, 1e-7), 1e-3, 1e-3)
    row, others = blocks[-1][1][-1], np.append(*blocks[-1])[:-1]
    slopes = np.linalg.solve(whole[np.ix_(others, others)], whole[others, row])
    expected = slopes @ ROWS.y[others], whole[row, row] - slopes @ whole[others, row]
    assert np.transpose(point.leave_one_out())[row] == pytest.approx(expected)


def test_predictions_from_the_rows_around_are_nearly_exact_and_do_not_depend_on_each_other():
    rng = np.random.default_rng(0)
    x, new, noise = rng.normal(size=(1_200, 2)), rng.normal(size=(60, 2)), np.full(1_200, 0.04)
    rows = Rows(x, np.sin(2 * x[:, 0]) * x[:, 1] + rng.normal(0, 0.2, len(x)))
    exact, posterior = (one.posterior(SMOOTH, noise) for one in (DenseSolver(rows), VecchiaSolver(rows, reach=400)))
    (mean, variance), (found, doubt) = exact.latent(new), posterior.latent(new)
    assert np.std(found - mean) < 0.4 * np.std(posterior.mean(new) - mean)
    assert np.mean((found - mean) ** 2 / variance) < 0.2 and 1 <= np.median(doubt / variance) < 1.2
    assert posterior.latent(new[:1])[0] == pytest.approx(found[:1])


def test_a_new_row_is_as_like_a_row_of_equal_value_as_ever_although_values_are_rounded():
    rng = np.random.default_rng(0)
    x, noise = np.repeat(rng.normal(size=(300, 1)), 2, axis=0), np.full(600, 0.01)
    rows, tree = Rows(x, np.repeat(rng.normal(size=300), 2)), parse_kernel("MAT12(variance=1, lengthscale=0.0003)")
    assert np.median(np.abs(VecchiaSolver(rows).posterior(tree, noise).latent(x)[0] - rows.y)) < 0.01
