"""The state-space solver over many blocks and stretches, and what a search does with it."""

from dataclasses import replace

import numpy as np
import pytest
from examples import Stripes, series

from boems_core.gp.layout import Layout
from boems_core.gp.rows import Rows
from boems_core.gp.solvers import subsets
from boems_core.gp.solvers.choice import solver_for
from boems_core.gp.solvers.dense.solver import DenseSolver
from boems_core.gp.solvers.interface import Limits, TooCostly
from boems_core.gp.solvers.state_space import chain, likelihood
from boems_core.gp.solvers.state_space.solver import StateSpaceSolver
from boems_core.kernels.definitions import BASE_KERNELS
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.tree import ChangePoint, base, map_nodes, terms
from boems_core.search.result import fit_model, run_search
from boems_core.search.settings import SearchSettings

IN_TIME = [name for name, kernel in BASE_KERNELS.items() if not kernel.is_category]


def log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def random_tree(rng):
    a, b, c, d = (base(name) for name in rng.choice(IN_TIME, 4))
    more = [c, c * base("LIN"), c * base("CAT", 1), ChangePoint((c, d), 0), c + base("SE", 1), c + base("HOL")]
    ranges = {"variance": (0.1, 2), "length": (0.02, 5), "plain": (0.7, 3)}

    def drawn(parameter):
        return rng.normal() if parameter.role == "position" else float(log_uniform(rng, *ranges[parameter.role]))

    tree = a * b + more[rng.integers(len(more))]
    return map_nodes(tree, lambda _, node: node.with_values({p.name: drawn(p) for p in node.parameters}))


def random_rows(rng, count=300):
    """Scattered, in bursts, or on a grid with gaps and repeats."""
    gaps = [rng.exponential(size=count), log_uniform(rng, 1e-6, 1, count), rng.choice([0, 1, 1, 1, 3], count)]
    times = np.cumsum(gaps[rng.integers(3)])
    x = np.column_stack([(times - times.mean()) / times.std(), rng.integers(3, size=count)])
    own, shape = log_uniform(rng, 0.01, 10, (2, count))
    return Rows(x, np.sin(5 * x[:, 0]) + np.sqrt(own) * rng.normal(size=count), 0, own, Stripes(), shape)


def answers(solver, layout, new):
    point = solver.bind(layout)(layout.theta(0.05))
    posterior, part = solver.posterior(layout.tree, solver.rows.variances(0.05)), terms(layout.tree)[-1]
    return {
        "slopes": [point.value, point.gradient(), point.curvature(), *point.leave_one_out()],
        "predictions": [*posterior.latent(new), *posterior.joint(new), *posterior.averages([new[:10], new[10:]])],
        "a part": [*posterior.over_rows(part), *posterior.centred(new, part, posterior.over_rows(part)[1])],
        "errors": [posterior.innovations, *(e / np.sqrt(v) for e, v in posterior.rolling_errors(70))],
    }


@pytest.mark.parametrize("seed", range(24))
def test_it_agrees_with_the_dense_solver_on_random_trees_times_and_noises(seed, monkeypatch):
    monkeypatch.setattr(chain, "_STRETCH_ENTRIES", 4_000)
    if seed % 2:  # as on a series that is too long to be kept, and without celerite2
        monkeypatch.setattr(chain, "_KEPT_ENTRIES", 0)
        monkeypatch.setattr(likelihood, "_HELD_ENTRIES", 0)
        monkeypatch.setattr(likelihood, "_COMPILED_STATES", 0)
    elif seed % 4 and likelihood._COMPILED_STATES:
        monkeypatch.setattr(likelihood, "_COMPILED_STATES", 200)
    rng = np.random.default_rng(seed)
    rows, layout = random_rows(rng), Layout(random_tree(rng))
    new = np.vstack([rows.x[::40], np.column_stack([rng.uniform(-2.5, 2.5, 30), rng.integers(3, size=30)])])
    ours, dense = (answers(solver(rows), layout, new) for solver in (StateSpaceSolver, DenseSolver))
    for kind, expected in dense.items():
        for found, exact in zip(ours[kind], expected, strict=True):
            assert np.abs(found - exact).max() <= 1e-6 * (max(np.abs(exact).max(), 1) if np.ndim(exact) else 1), kind


def test_fewer_states_stay_within_their_slack_and_too_many_are_refused():
    rows = random_rows(np.random.default_rng(0))
    layout = Layout(parse_kernel("PER(variance=1, lengthscale=0.4, period=0.1)*RQ(variance=1, lengthscale=1, alpha=1)"))
    theta, limited = layout.theta(0.05), StateSpaceSolver(rows, Limits(200, 0.1))
    assert limited.bind(layout)(theta).value == pytest.approx(DenseSolver(rows).bind(layout)(theta).value, abs=0.1)
    with pytest.raises(TooCostly):
        StateSpaceSolver(rows, Limits(200)).bind(layout)(theta)


def test_a_noise_that_differs_in_every_row_is_taken_on_an_even_series_too():
    rng, days = np.random.default_rng(0), np.arange(700)
    rows = Rows(days[:, None] / 200, rng.normal(size=len(days)), 0)
    layout = Layout(parse_kernel("PER(variance=1, lengthscale=1, period=0.035) + MAT32(variance=1, lengthscale=0.1)"))
    solver = solver_for(rows, hurries=True)
    for _ in range(2):
        rows = replace(rows, y=rng.normal(size=len(days)), own_noise=rng.uniform(0.1, 3, len(days)))
        ours, dense = (one.bind(layout)(layout.theta(0.1)) for one in (solver.given(rows), DenseSolver(rows)))
        assert np.allclose(ours.leave_one_out(), dense.leave_one_out(), atol=1e-3)


def measurements(count):
    rng = np.random.default_rng(0)
    times, errors = np.sort(rng.uniform(0, 1_000, count)), rng.uniform(0.2, 1, count)
    data = series(np.sin(times * 2 * np.pi / 13.7) + errors * rng.normal(size=count), unit=None)
    return replace(data, x=times[:, None], errors=errors)


def test_a_search_of_irregular_rows_with_error_bars_uses_them_all_and_finds_the_period():
    result = run_search(measurements(2_500), SearchSettings(budget=8))
    assert not result.is_approximate and len(result.best.rows) == len(result.setup.training) > 2_490
    assert result.best.parameters["PER.period"] == pytest.approx(13.7, rel=1e-3)


def test_past_the_limit_a_part_is_scored_and_the_notes_say_so(monkeypatch):
    monkeypatch.setattr(subsets, "LINEAR", subsets.Sizes(1_500, 800, 400, 1_500, 1_000))
    result = fit_model(measurements(2_500), "PER")
    assert result.is_approximate and "800 of the 2,500" in result.notes[0] and "1,500 rows" in result.notes[1]
    assert result.best.parameters["PER.period"] == pytest.approx(13.7, rel=1e-3)
