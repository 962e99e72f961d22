"""What a series' own past says of a forecast's weights and of its band, step by step ahead."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from boems_core import search_kernels
from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.forecast.averaging import Member, by_track_record
from boems_core.forecast.calibration import widening_of
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.track_record import TrackRecord
from boems_core.search.result import fit_model, run_search
from boems_core.search.settings import SearchSettings

PLAIN = SearchSettings(transform="none", likelihood="gaussian")


def series(y):
    return Dataset(np.arange(float(len(y)))[:, None], np.asarray(y), (Column("t"),), time_input=0)


def ahead(data, steps):
    return data.future_times(steps)[:, None]


def noise(rows, seed=0):
    return np.random.default_rng(seed).normal(size=rows)


def test_a_walk_is_forecast_with_its_last_row_and_a_spread_that_grows_as_a_root():
    y = np.cumsum(noise(300))
    model = fit_model(series(y), "MAT12", PLAIN).best
    record, scale = TrackRecord.of(model), model.scaling.y_scale
    assert np.corrcoef(record.errors[3, -200:], y[-200:] - y[-204:-4])[0, 1] > 0.98
    assert scale * record.spreads[[0, 3, 8], -1] == pytest.approx([1, 2, 3], rel=0.15)


def test_a_true_model_keeps_its_band_and_recent_unrest_widens_it():
    calm = series(np.cumsum(noise(400)))
    model = fit_model(calm, "MAT12", PLAIN).best
    assert widening_of(TrackRecord.of(model)).median[:20] == pytest.approx(1, abs=0.35)
    shaken = replace(calm, y=calm.y + np.cumsum(3 * noise(400, 1) * (np.arange(400) >= 380)))
    assert widening_of(TrackRecord.of(model.conditioned_on(shaken))).at(np.ones(1)).mean() > 2


def test_a_band_widens_at_the_steps_at_which_the_model_has_erred():
    """A slope that lasts is a surprise to a walk only in the long run."""
    slope = np.convolve(noise(640), np.ones(40) / np.sqrt(40), "valid")
    widening = widening_of(TrackRecord.of(fit_model(series(np.cumsum(slope)), "MAT12", PLAIN).best))
    assert widening.median[15] > 1.4 * widening.median[0]


def test_of_two_models_with_one_score_the_better_at_far_steps_weighs_more():
    data = series(np.sin(np.arange(200) * np.pi / 10) + 0.05 * noise(200))
    fits = [fit_model(data, kernel, PLAIN) for kernel in ("MAT32", "PER(period=20)")]
    members = [Member(replace(one.best_evaluation, score=0.0), 0.5) for one in fits]
    heaviest, _ = by_track_record(members, [TrackRecord.of(one.best) for one in fits])
    assert heaviest.evaluation is members[1].evaluation and heaviest.weight > 0.75


@pytest.mark.parametrize("odd_rows", [1, 2])
def test_after_odd_last_rows_the_band_holds_an_outlier_a_passing_shock_and_a_new_level(odd_rows):
    y = 100 + noise(120)
    y[-odd_rows:] += 8
    data = series(y)
    low, high = Forecaster(run_search(data, SearchSettings(budget=12))).predictive(ahead(data, 12)).interval()
    assert (low < 100).all() and (high > 108).all()


def test_a_trend_that_has_turned_before_is_not_trusted_to_go_on():
    slopes = np.repeat([1.0, -0.4, 0.9, 0.0, 1.2], 24)
    data = series(200 + np.cumsum(slopes + 0.3 * noise(120)))
    low, high = Forecaster(run_search(data, SearchSettings(budget=12))).predictive(ahead(data, 24)).interval()
    assert low[-1] < data.y[-1] and high[-1] > data.y[-1] + 1.2 * 24


def test_a_peak_that_came_once_may_come_again_a_year_later():
    weeks = pd.date_range("2023-01-01", periods=104, freq="W")
    y = 100 * np.exp(0.1 * noise(104) + 1.2 * np.exp(-0.5 * (((np.arange(104) % 52) - 47) / 2) ** 2))
    forecast = search_kernels(weeks[:92], y[:92], budget=8, workers=1).forecast(12)
    assert (forecast["upper"] > 0.9 * y[92:]).all() and (forecast["lower"] < 100).all()


@pytest.mark.parametrize(("rows", "least", "most"), [(12, 1.2, 1.6), (400, 1.0, 1.01)])
def test_the_band_of_few_rows_allows_for_values_that_were_fitted_to_them(rows, least, most):
    forecaster = Forecaster(fit_model(series(np.cumsum(noise(rows))), "MAT12", PLAIN))
    factors = forecaster.widenings[0].median / widening_of(TrackRecord.of(forecaster.models[0])).median
    assert least < factors[0] < factors[-1] < most
