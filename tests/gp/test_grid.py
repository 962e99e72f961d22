"""The grid solver at sizes where it is chosen, and what a search does with it."""

from dataclasses import replace

import numpy as np
import pytest
from examples import Stripes, series
from scipy.linalg import cholesky, solve_toeplitz, solve_triangular, toeplitz

from boems_core.forecast.forecaster import Forecaster
from boems_core.gp.layout import Layout
from boems_core.gp.rows import Rows
from boems_core.gp.solvers import choice, scoring
from boems_core.gp.solvers.choice import solver_for
from boems_core.gp.solvers.dense.likelihood import DensePoint
from boems_core.gp.solvers.dense.solver import DenseSolver
from boems_core.gp.solvers.grid.likelihood import GridPoint
from boems_core.gp.solvers.grid.long_mean import LongMean
from boems_core.gp.solvers.grid.schur import LostAccuracy, by_doubling
from boems_core.gp.solvers.grid.solver import GridSolver
from boems_core.gp.solvers.lattice import find_lattice
from boems_core.gp.solvers.terms import is_served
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
    ("times", "block", "odd"),
    [
        (np.delete(DAYS, [3, 50, 51]) / 7, 1, 3),
        (np.sort(np.append(DAYS, [9, 9, 40])), 1, 2),
        (np.repeat(DAYS, 3), 1, 0),
        (np.delete(DAYS[DAYS % 7 < 5], 7), 10, 1),
        (np.array([h for h in range(168 * 30) if h // 24 % 7 < 5 and h % 24 < 8]) / 24, 40, 0),
        (np.round(1960 + DAYS / 12, 2), 1, 0),
    ],
    ids=["gaps", "a few repeats", "three shops", "working days", "opening hours", "rounded years"],
)
def test_the_grid_of_everyday_times_is_found(times, block, odd):
    lattice = find_lattice(times.astype(float))
    assert (lattice.block, len(lattice.odd_slots)) == (block, odd)
    assert np.abs(lattice.origin + lattice.step * lattice.row_ticks - times).max() < 0.07 * lattice.step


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


@pytest.mark.parametrize(
    "more",
    [
        f"LIN(variance=0.1, offset=-2)*{WEEK}",
        f"CP({WEEK}, SE(variance=1, lengthscale=0.5), location=0.3, width=0.02)",
    ],
)
@pytest.mark.parametrize("ticks", [np.delete(DAYS, np.r_[5:690:20, 300:330]), np.flatnonzero(np.arange(910) % 7 < 5)])
def test_it_agrees_with_the_dense_solver(more, ticks):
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
    assert np.allclose(solver_for(rows).posterior(layout.tree, rows.variances(0.1)).latent(new)[0], expected, atol=1e-7)
    assert np.allclose(LongMean(layout.tree, 0.1, rows).at(new), expected, atol=1e-4)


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


def test_a_search_uses_every_row_and_says_which_kernels_it_left_out():
    data = daily(1_150)
    result = run_search(data, SearchSettings("random", kernels=("MAT12", "LIN", "WN"), budget=8))
    assert not result.is_approximate and len(result.best.rows) == result.setup.brief.problem.size == len(data)
    assert all(is_served(evaluation.tree, 0) for evaluation in result.evaluations)
    assert "left out kernels" in result.notes[0]


def test_a_growing_season_is_exact_and_a_growing_noise_is_labelled():
    data = daily(1_150)
    assert not fit_model(data, "LIN*PER(period==7d)").is_approximate
    result = fit_model(data, "WN*LIN")
    assert result.is_approximate and "760" in result.notes[0] and "too slow" in result.notes[1]


def test_past_the_grids_limit_two_parts_are_scored_and_every_row_is_forecast_from(monkeypatch):
    monkeypatch.setattr(choice, "MOST_SLOTS", 1_000)
    monkeypatch.setattr(scoring, "_LATEST_ROWS", (700,))
    data, new = daily(5_000), np.arange(5_005.0, 5_012)[:, None]
    result = fit_model(data, "PER(period==7d)")
    assert result.is_approximate and 250 < result.setup.scoring.overview < 500 and len(result.best.rows) == 2_200
    monkeypatch.undo()
    exact = replace(result.best)
    assert len(exact.rows) == len(data)
    assert np.allclose(Forecaster(result).predictive(new).mean, exact.predictive(new).mean, atol=1e-4)
