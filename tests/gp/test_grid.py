"""The grid solver at sizes where it is chosen, and what a search does with it."""

import numpy as np
import pytest
from examples import Stripes, series
from scipy.linalg import cholesky, solve_toeplitz, solve_triangular, toeplitz

from boems_core.gp.layout import Layout
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.choice import solver_for
from boems_core.gp.solvers.dense.likelihood import DensePoint
from boems_core.gp.solvers.dense.solver import DenseSolver
from boems_core.gp.solvers.grid.likelihood import GridPoint
from boems_core.gp.solvers.grid.schur import by_doubling
from boems_core.gp.solvers.grid.solver import GridSolver
from boems_core.gp.solvers.grid.sparse import Sparse
from boems_core.gp.solvers.grid.toeplitz import Toeplitz
from boems_core.gp.solvers.interface import LostAccuracy
from boems_core.gp.solvers.lattice import find_lattice
from boems_core.kernels.covariance import covariance
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.tree import base
from boems_core.search.result import fit_model, run_search
from boems_core.search.settings import SearchSettings

WEEK = "PER(variance=0.5, lengthscale=1, period=0.035)"
USUAL = f"{WEEK}*SE(variance=1, lengthscale=2) + MAT12(variance=0.2, lengthscale=0.1) + LIN(variance=0.3, offset=0.2)"
DAYS = np.arange(700)


def rows_at(ticks, **more):
    y = np.sin(ticks * 2 * np.pi / 7) + np.random.default_rng(0).normal(0, 0.3, len(ticks))
    return Rows(ticks[:, None] / 200 - 1.7, y, 0, **more)


def daily(rows, gaps=5):
    rng, days = np.random.default_rng(0), np.arange(rows + gaps)
    y = 20 + (1 + days / rows) * np.sin(days * 2 * np.pi / 7) + rng.normal(0, 0.3, len(days))
    return series(y, step=1, start=0, unit="days").take(np.sort(rng.permutation(len(days))[gaps:]))


@pytest.mark.parametrize(
    ("times", "odd"),
    [(np.delete(DAYS, [3, 50, 51]) / 7, 3), (np.sort(np.append(DAYS, [9, 9, 40])), 2), (np.repeat(DAYS, 3), 0)],
    ids=["gaps", "a few repeats", "three shops"],
)
def test_the_grid_of_everyday_times_is_found(times, odd):
    lattice = find_lattice(times.astype(float))
    assert len(lattice.odd_slots) == odd and np.allclose(lattice.origin + lattice.step * lattice.slots, times)


def test_irregular_times_have_no_grid():
    assert find_lattice(np.sort(np.random.default_rng(0).random(500))) is None
    assert find_lattice(DAYS + np.random.default_rng(0).uniform(-0.15, 0.15, len(DAYS))) is None


def test_doubling_gives_the_predictor_and_the_cholesky_factors_errors():
    lags, y = np.arange(901), np.random.default_rng(0).normal(size=901)
    curve = np.exp(np.cos(lags) - lags / 300) + 0.01 * (lags == 0)
    found, factor = by_doubling(curve, y), cholesky(toeplitz(curve), lower=True)
    assert np.allclose(found.filter[1:], -solve_toeplitz(curve[:-1], curve[1:]), atol=1e-9)
    assert np.allclose(found.variances, factor.diagonal() ** 2, rtol=1e-9)
    assert np.allclose(found.errors / factor.diagonal(), solve_triangular(factor, y, lower=True), atol=1e-8)


@pytest.mark.parametrize("columns", [1, 40], ids=["the calendar by FFT", "all in one sweep"])
def test_sparse_vectors_are_solved_across_long_leaps(columns):
    lags, places = np.arange(901), np.arange(300, 400)
    curve = np.exp(np.cos(lags) - lags / 300) + 0.01 * (lags == 0)
    gaps = Sparse.units(np.array([0, 150, 151, 152, 450, 620, 900]), 901)
    parts = gaps, Sparse(np.arange(100) * columns // 100, places, np.cos(places), 901)
    both, found = Sparse.joined(parts), np.zeros((7 + columns, 901))
    Toeplitz(curve).solve_sparse(both, parts, found)
    assert np.allclose(found, solve_toeplitz(curve, both.dense().T).T, atol=1e-8)


@pytest.mark.parametrize(
    "more",
    [
        f"LIN(variance=0.1, offset=-2)*{WEEK}",
        f"CP({WEEK}, SE(variance=1, lengthscale=0.5), location=0.3, width=0.02)",
    ],
)
def test_it_agrees_with_the_dense_solver(more):
    ticks = np.delete(DAYS, np.r_[5:690:20, 300:330])
    rows = rows_at(ticks, effects=Stripes())
    layout = Layout(parse_kernel(f"{USUAL} + {more}") + base("DOM", variance=0.1, ends=2.0))
    ours, dense = (solver.bind(layout)(layout.theta(0.1)) for solver in (solver_for(rows), DenseSolver(rows)))
    assert isinstance(ours, GridPoint)
    assert ours.value == pytest.approx(dense.value, abs=1e-7)
    assert np.allclose(ours.gradient(), dense.gradient(), rtol=1e-7, atol=1e-7)
    assert np.allclose(ours.curvature(), dense.curvature(), rtol=1e-6, atol=1e-6)
    slip = ours.gradient(roughly=True) - dense.gradient()
    assert slip @ np.linalg.solve(dense.curvature() + np.eye(len(slip)), slip) < 0.2
    assert np.corrcoef(ours.innovations()[1], dense.innovations()[1])[0, 1] > 0.85

    new = np.vstack([rows.x[::50], rows.x[-5:] + 0.025])
    expected = covariance(layout.tree, new, rows.x, rows.effects) @ np.linalg.solve(
        covariance(layout.tree, rows.x, effects=rows.effects) + 0.1 * np.eye(len(rows)), rows.y
    )
    ours, dense = (one.posterior(layout.tree, rows.variances(0.1)) for one in (solver_for(rows), DenseSolver(rows)))
    assert np.allclose(ours.latent(new)[0], expected, atol=1e-7)
    assert np.allclose(ours.innovations, dense.innovations, atol=1e-7)


def test_the_quick_bands_of_a_long_series_components_are_close_to_the_exact_ones(monkeypatch):
    monkeypatch.setattr("boems_core.gp.solvers.grid.posterior._LONG_ROWS", 0)
    rows, tree = rows_at(DAYS, effects=Stripes()), parse_kernel(USUAL) + base("DOM", variance=0.1, ends=2.0)
    ours, dense = (solver.posterior(tree, rows.variances(0.1)) for solver in (solver_for(rows), DenseSolver(rows)))
    for part, slack in zip(tree.children, (0.1, 0.1, 1e-6, 1e-6), strict=True):
        found, exact = (one.centred(rows.x[::3], part, one.over_rows(part)[1]) for one in (ours, dense))
        assert np.allclose(found[0], exact[0], atol=1e-7)
        assert np.allclose(np.sqrt(found[1]), np.sqrt(exact[1]), rtol=slack)


def test_lost_accuracy_is_noticed_and_the_dense_solver_steps_in():
    rows, layout = (
        rows_at(np.delete(DAYS, np.s_[5::12])),
        Layout(parse_kernel(f"{WEEK} + SE(variance=1e4, lengthscale=90)")),
    )
    theta = layout.theta(1.1e-6)
    with pytest.raises(LostAccuracy):
        GridSolver(rows, find_lattice(rows.x[:, 0]), tolerance=2e-7).bind(layout)(theta)
    assert isinstance(solver_for(rows).bind(layout)(theta), DensePoint)


def test_a_search_uses_every_row_and_says_what_it_left_out():
    data = daily(1_150)
    result = run_search(data, SearchSettings("random", kernels=("MAT12", "LIN", "WN"), budget=8))
    assert not result.is_approximate and len(result.best.rows) == result.setup.brief.problem.size == len(data)
    assert len(result.ranked) == 8 and "For speed" in result.notes[0]


@pytest.mark.parametrize("kernel", ["LIN*PER(period==7d)", "WN*LIN", "CP(MAT12, WN)"])
def test_what_grows_or_changes_is_scored_on_every_row(kernel):
    assert not fit_model(daily(1_150), kernel).is_approximate
