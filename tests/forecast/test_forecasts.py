from dataclasses import replace

import numpy as np
import pytest
from examples import seasonal, series, table
from scipy import stats

from boems_core.base.errors import InputError
from boems_core.forecast.averaging import members_of
from boems_core.forecast.backtest import BacktestSettings, by_step, origins_of, pooled, try_origin
from boems_core.forecast.band import Band
from boems_core.forecast.baselines import baselines
from boems_core.forecast.calibration import Widening
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.future_inputs import future_inputs
from boems_core.forecast.holdout import OURS, Outcomes, holdout_outcomes, verdict
from boems_core.forecast.table import forecast_table
from boems_core.gp.observations.predictive import Predictive
from boems_core.gp.observations.transforms import LOGARITHM, UNCHANGED
from boems_core.prepare.split import split
from boems_core.search.informed_starts import RIVAL, START
from boems_core.search.records import Origin
from boems_core.search.result import SearchResult, fit_model, run_search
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


def test_the_forecast_follows_the_truth_in_a_band_little_wider_than_the_noise():
    forecaster, truth = Forecaster(searched(seasonal())), seasonal(84, noise=0)
    found = forecast_table(forecaster, future_inputs(seasonal(), 24), Band())
    assert found["year"].to_numpy() == pytest.approx(truth.x[60:, 0])
    assert np.sqrt(np.mean((found["mean"] - truth.y[60:]) ** 2)) < 0.6
    assert ((found.lower < truth.y[60:]) & (truth.y[60:] < found.upper)).all()
    assert 1 < (found.upper - found.lower)[:6].mean() / (2 * 1.96 * 0.3) < 1.7


def test_the_band_of_a_random_walk_widens_with_the_root_of_the_steps():
    data = series(np.random.default_rng(0).normal(size=300).cumsum())
    result = fit_model(data, "MAT12(lengthscale==100)", SearchSettings(transform="none"))
    found = forecast_table(Forecaster(result), future_inputs(data, 16), Band())
    assert (found.upper - found.lower)[[3, 8, 15]].tolist() == pytest.approx(2 * 1.96 * np.array([2, 3, 4]), rel=0.15)


def test_coverage_and_nlpd_have_their_textbook_values():
    y = np.array([5.9, 6.1, 10.0, 13.9, 14.1])  # the band is from 6.08 to 13.92
    found = Outcomes.of(Predictive.single(np.full(5, 10.0), np.full(5, 2.0)), y).summary()
    nlpd = -stats.norm.logpdf(y, 10, 2).mean()
    assert found == pytest.approx({"rmse": np.sqrt(np.mean((y - 10) ** 2)), "nlpd": nlpd, "coverage": 0.6})


def test_a_hold_outs_coverage_and_nlpd_are_in_the_users_units(monkeypatch):
    y = np.random.default_rng(0).normal(500, 40, 400)
    y[-10:] += np.tile([200, -200], 5)
    monkeypatch.setattr(Widening, "at", lambda _, steps: np.ones((1, len(steps))))  # as the closed form has it
    found = holdout_outcomes(fit_model(series(y), "C", SearchSettings(holdout=0.25)))[OURS].summary()
    truth = stats.norm(y[:300].mean(), y[:300].std())
    assert found["nlpd"] == pytest.approx(-truth.logpdf(y[300:]).mean(), abs=0.15)
    assert found["coverage"] == pytest.approx(np.mean(np.abs(truth.cdf(y[300:]) - 0.5) < 0.475), abs=0.021)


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
    steps = np.sqrt(np.mean(np.diff(data.y) ** 2)) * np.sqrt(np.arange(1, 25))  # a random walk's
    assert baselines(data, x, ())["Naive (last value)"].std == pytest.approx(steps)


def test_each_origin_of_a_backtest_sees_only_its_past():
    result = searched(seasonal(), budget=2)
    origins = origins_of(result.dataset, result.settings, BacktestSettings(horizon=6, origins=3))
    assert [(len(origin.past), len(origin.future)) for origin in origins] == [(42, 6), (48, 6), (54, 6)]
    tested = list(map(try_origin, origins))
    assert list(by_step(tested)) == [1, 2, 3, 4, 5, 6]
    assert np.mean([one[OURS].rmse ** 2 for one in by_step(tested).values()]) == pytest.approx(
        pooled(tested)[OURS].rmse ** 2
    )
    with pytest.raises(InputError, match="too short"):
        origins_of(result.dataset, result.settings, BacktestSettings(horizon=55, origins=3))


def weights_behind(data, kernels, lags, others="proposed"):
    """In a forecast from these kernels, each so far behind in log evidence. The first is the search's start."""
    fits = [fit_model(data, kernel, SearchSettings(transform="none")) for kernel in kernels]
    evaluations = [
        replace(
            one.evaluations[0],
            index=index,
            score=-lag / len(data),
            structure_prior=0.0,
            origin=Origin(others if index else START),
        )
        for index, (one, lag) in enumerate(zip(fits, lags, strict=True))
    ]
    members = members_of(SearchResult(data, fits[0].settings, evaluations))
    return {member.evaluation.index: member.weight for member in members}


@pytest.mark.parametrize(("lag", "share"), [(16, 0.059), (50, 0), (8, 0.427)])
def test_a_tables_start_keeps_a_share_while_it_is_not_far_behind(lag, share):
    weights = weights_behind(table(20), ["LIN_1", "SE_1"], [lag, 0])
    assert weights.get(0, 0) == pytest.approx(share, abs=0.002) and weights[1] == pytest.approx(1 - share, abs=0.002)


def test_the_leaders_share_one_seat_and_each_rival_has_its_own():
    kernels, lags = ["C", "SE", "MAT32", "RQ", "MAT12", "MAT52", "DAMP"], [45, 0, 0, 0, 0, 0, 20]
    weights = weights_behind(seasonal(24), kernels, lags)
    assert weights == pytest.approx({0: 0.1 / 1.1} | dict.fromkeys(range(1, 6), 0.2 / 1.1))
    weights = weights_behind(seasonal(24), kernels, lags, RIVAL)
    assert weights[6] / weights[0] == pytest.approx(0.2 / 0.1)


def test_rows_that_are_left_out_are_not_held_out_either():
    parts = split(series(np.arange(20), step=1), 0.25, 0, (), ["2017..2018"])
    assert [part.y.tolist() for part in parts[1:4]] == [list(range(15)), [15, 16, 19], [17, 18]]
