import numpy as np
import pytest
from examples import seasonal, series, table
from scipy import stats
from scipy.special import logsumexp

from boems_core.api.model import public
from boems_core.gp.layout import Layout
from boems_core.gp.observations.predictive import Predictive
from boems_core.gp.observations.transforms import LOGARITHM
from boems_core.gp.solvers.dense.solver import DenseSolver
from boems_core.gp.solvers.subsets import conditioning_rows, scoring_rows
from boems_core.search.result import fit_model
from boems_core.search.settings import SearchSettings


def test_a_period_is_found_and_told_in_the_users_units():
    model = fit_model(seasonal(), "PER + LIN").best
    assert model.parameters["PER.period"] == pytest.approx(1, rel=0.01)
    assert model.noise_variance == pytest.approx(0.09, rel=0.5)
    mean, std = public(model).predict([2005.25])
    assert abs(mean[0] - 33.5) < 2 * std[0] < 1.5


def test_a_held_value_stays():
    assert fit_model(seasonal(), "PER(period==0.9y)").best.parameters["PER.period"] == pytest.approx(0.9)


def test_the_laplace_score_is_near_the_integrated_evidence():
    result = fit_model(seasonal(), "LIN(offset==2002.5)")
    layout, problem = Layout(result.best.fit.tree), result.setup.problem("none")
    likelihood, prior = DenseSolver(problem.rows).bind(layout), layout.prior(result.setup.priors)
    mode, steps = layout.theta(result.best.fit.noise.scale), np.array([0.4, 0.06])
    grid = [mode + steps * (i, j) for i in range(-15, 16) for j in range(-15, 16)]
    evidence = logsumexp([likelihood(theta).value + prior.log_density(theta) for theta in grid])
    assert 60 * result.best.score == pytest.approx(evidence + np.log(steps.prod()), abs=0.3)


def test_a_log_models_likelihood_is_a_density_of_the_standardized_target():
    data = seasonal()
    model = fit_model(data, "C", SearchSettings(transform="log")).best
    cov = (model.parameters["C.variance"] + model.noise_variance * np.eye(60)) * np.ones((60, 60))
    logs = stats.multivariate_normal(np.full(60, np.log(data.y).mean()), cov).logpdf(np.log(data.y))
    assert model.log_likelihood == pytest.approx((logs - np.log(data.y).sum()) / 60 + np.log(data.y.std()))


def test_the_gpy_engine_reaches_the_same_mode_and_to_gpy_keeps_the_likelihood():
    fast, slow = (fit_model(seasonal(30), "LIN + C", SearchSettings(engine=e)).best for e in ("fast", "gpy"))
    assert fast.score == pytest.approx(slow.score, abs=0.01)
    assert fast.to_gpy().log_likelihood() / 30 == pytest.approx(fast.log_likelihood)


def test_quantiles_of_a_log_normal_and_of_a_mixture():
    centre, spread = np.array([1.0]), np.array([0.8])
    log_normal, reference = Predictive.single(centre, spread, LOGARITHM), stats.lognorm(0.8, scale=np.e)
    assert log_normal.interval(90) == pytest.approx(reference.interval(0.9))
    assert (log_normal.mean, log_normal.std) == pytest.approx((reference.mean(), reference.std()))
    mixture = Predictive.mixture([log_normal, Predictive.single(centre, spread)], [0.3, 0.7])
    low = mixture.quantile(0.05)
    assert 0.3 * reference.cdf(low) + 0.7 * stats.norm(1, 0.8).cdf(low) == pytest.approx(0.05)
    density = 0.3 * reference.pdf(2) + 0.7 * stats.norm(1, 0.8).pdf(2)
    assert mixture.log_density(np.array([2.0])) == pytest.approx(np.log(density))


@pytest.mark.parametrize("rows", [1_101, 1_250, 2_201, 50_000])
def test_long_data_is_scored_on_a_bounded_number_of_distinct_rows(rows):
    for data in (seasonal(rows), table(rows)):
        chosen = scoring_rows(data)
        assert len(set(chosen)) == len(chosen) <= 1_100
        assert chosen.min() < 0.05 * rows and chosen.max() > 0.95 * rows
    assert np.array_equal(conditioning_rows(seasonal(rows))[-1000:], np.arange(rows - 1000, rows))


def test_the_dense_solver_shows_a_short_and_a_long_cycle_and_says_that_it_is_approximate():
    steps = np.arange(20_000)
    y = np.sin(steps * 2 * np.pi / 7) + np.sin(steps * 2 * np.pi / 3_100)
    data = series(y + np.random.default_rng(0).normal(0, 0.3, len(y)), step=1, unit=None)
    result = fit_model(data, "PER + PER", SearchSettings(solver="dense"))
    periods = sorted(value for name, value in result.best.parameters.items() if name.endswith("period"))
    assert periods == pytest.approx([7, 3_100], rel=0.01)
    assert result.is_approximate and "approximate" in result.notes[0]
