from dataclasses import replace

import numpy as np
import pytest
from examples import seasonal, series, table
from scipy import stats

from boems_core.base.errors import InputError
from boems_core.forecast.backtest import BacktestSettings, by_step, origins_of, pooled, try_origin
from boems_core.forecast.band import Band
from boems_core.forecast.baselines import baselines
from boems_core.forecast.calibration import spread_factor
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.holdout import OURS, holdout_outcomes, verdict
from boems_core.forecast.table import forecast_table, future_inputs
from boems_core.gp.observations.predictive import Predictive
from boems_core.gp.observations.transforms import LOGARITHM, UNCHANGED
from boems_core.search.result import fit_model, run_search
from boems_core.search.settings import SearchSettings


def searched(dataset, **settings):
    return run_search(dataset, SearchSettings(**{"budget": 8} | settings))


def test_a_mixture_agrees_with_scipy():
    normal, lognormal = stats.norm(3, 0.5), stats.lognorm(0.4, scale=np.exp(1.5))
    members = [
        Predictive.single(np.array([c]), np.array([s]), log)
        for c, s, log in [(3, 0.5, UNCHANGED), (1.5, 0.4, LOGARITHM)]
    ]
    mixture, weights = Predictive.mixture(members, [1, 3]), np.array([0.25, 0.75])
    assert mixture.mean == pytest.approx(weights @ [normal.mean(), lognormal.mean()])
    assert mixture.std**2 + mixture.mean**2 == pytest.approx(weights @ [normal.moment(2), lognormal.moment(2)])
    assert np.exp(mixture.log_density(np.array([4.0]))) == pytest.approx(weights @ [normal.pdf(4), lognormal.pdf(4)])
    for end, probability in zip(mixture.interval(80), (0.1, 0.9), strict=True):
        assert weights @ [normal.cdf(end), lognormal.cdf(end)] == pytest.approx(probability)


def test_the_forecast_follows_the_truth_and_its_band_widens():
    forecaster, truth = Forecaster(searched(seasonal())), seasonal(84, noise=0)
    found = forecast_table(forecaster, future_inputs(seasonal(), 24), Band())
    assert found["year"].to_numpy() == pytest.approx(truth.x[60:, 0])
    assert np.sqrt(np.mean((found["mean"] - truth.y[60:]) ** 2)) < 0.6
    assert ((found.lower < truth.y[60:]) & (truth.y[60:] < found.upper)).all()
    assert (found.upper - found.lower)[12:].mean() > (found.upper - found.lower)[:12].mean()
    assert sum(member.weight for member in forecaster.members) == pytest.approx(1)


def test_a_positive_series_that_decays_stays_positive():
    data = series(100 * np.exp(-np.arange(60) / 12 + np.random.default_rng(0).normal(0, 0.2, 60)))
    result, x = searched(data), future_inputs(data, 60)
    means, medians = (forecast_table(Forecaster(result), x, Band(99, median)) for median in (False, True))
    assert result.best.transform == "log"
    assert (means.lower > 0).all() and (medians["median"] < means["mean"]).all()


@pytest.mark.parametrize("data", [seasonal(), table()], ids=["series", "table"])
def test_held_out_rows_never_touch_the_search(data):
    honest = searched(data, holdout=0.2, budget=5)
    is_seen = np.isin(np.arange(len(data)), honest.setup.split.training_rows)
    spoilt = searched(replace(data, y=np.where(is_seen, data.y, -1e3)), holdout=0.2, budget=5)
    assert [e.score for e in spoilt.evaluations] == [e.score for e in honest.evaluations]
    x = honest.setup.split.held_out.x
    assert (Forecaster(spoilt, False).predictive(x).mean == Forecaster(honest, False).predictive(x).mean).all()


def test_the_verdict_says_who_wins():
    assert "beats every baseline" in verdict(holdout_outcomes(searched(seasonal(), holdout=0.2)))
    flat = fit_model(seasonal(), "C", SearchSettings(holdout=0.2))
    assert "loses to the baseline" in verdict(holdout_outcomes(flat))


def test_baselines_are_what_their_names_say():
    data = seasonal(36)
    x = future_inputs(data, 24)
    naive, by_season, linear = (one.mean for one in baselines(data, x, data.seasons).values())
    assert (naive == data.y[-1]).all()
    assert (by_season == np.tile(data.y[-12:], 2)).all()
    assert linear == pytest.approx(np.polyval(np.polyfit(data.x[:, 0], data.y, 1), x[:, 0]))


def test_bands_widen_when_recent_errors_were_large():
    calm = seasonal(96)
    model = fit_model(calm, "LIN + PER", SearchSettings(transform="none")).best
    shaken = replace(calm, y=calm.y + np.random.default_rng(1).normal(0, 1, 96) * (np.arange(96) > 72))
    assert 0.8 < spread_factor(model) < 1.2
    assert spread_factor(model.conditioned_on(shaken)) > 1.8


def test_each_origin_of_a_backtest_sees_only_its_past():
    result = searched(seasonal(), budget=2)
    origins = origins_of(result.dataset, result.settings, BacktestSettings(horizon=6, origins=3))
    assert [(len(origin.past), len(origin.future)) for origin in origins] == [(42, 6), (48, 6), (54, 6)]
    tested = list(map(try_origin, origins))
    assert np.mean([one[OURS].rmse ** 2 for one in by_step(tested).values()]) == pytest.approx(
        pooled(tested)[OURS].rmse ** 2
    )
    with pytest.raises(InputError, match="too short"):
        origins_of(result.dataset, result.settings, BacktestSettings(horizon=55, origins=3))


def test_a_tables_start_keeps_a_share_while_it_is_not_far_behind():
    result = run_search(table(20), SearchSettings(budget=12, transform="none"))
    weights = {member.evaluation.index: member.weight for member in Forecaster(result).members}
    behind = 20 * (result.best_evaluation.merit - result.evaluations[0].merit)
    assert behind > 0 and weights[0] >= 0.6 / (1 + (behind / 25) ** 2) - 1e-9
