import io
import pickle
from dataclasses import replace
from functools import cache, reduce
from operator import add

import numpy as np
import pandas as pd
import pytest
from examples import seasonal, series, table
from scipy.stats import norm
from scipy.stats import t as student

from boems_core import load_run
from boems_core.base.errors import InputError
from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.forecast import paths as drawing
from boems_core.forecast.band import Band
from boems_core.forecast.calibration import Widening
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.future_inputs import future_inputs
from boems_core.forecast.level import level_prediction
from boems_core.forecast.paths import sample_paths
from boems_core.forecast.periods import Periods, totals_for
from boems_core.forecast.sums import Sums
from boems_core.forecast.table import Request, forecast_table, predicted
from boems_core.search.result import fit_model
from boems_core.search.settings import SearchSettings

DAYS = np.arange(150.0)


def daily(y, first="2024-01-01"):
    start = np.datetime64(first).astype(int)
    return Dataset(
        start + np.arange(len(y), dtype=float)[:, None], y, (Column("date", "time", unit="days"),), time_input=0
    )


def forecaster_of(data, kernel, transform="none", **settings):
    return Forecaster(fit_model(data, kernel, SearchSettings(transform=transform, **settings)))


def wandering(seed=0, rows=150):
    rng = np.random.default_rng(seed)
    return 50 + np.cumsum(rng.normal(0, 0.5, rows)) + rng.normal(0, 1, rows)


@cache
def plain():
    return forecaster_of(daily(wandering()), "MAT12")


@pytest.fixture
def sure_parameters(monkeypatch):
    """The closed forms take them as known, and the model's band as it is."""
    monkeypatch.setattr(Widening, "at", lambda _, steps: np.ones((1, len(steps))))
    monkeypatch.setattr(drawing, "shared_doubt", lambda *_: 0.0)


def exact_total(forecaster, x, noise=True):
    [model] = forecaster.models
    mean, covariance = model.posterior.joint(model.scaling.inputs(x))
    variance = covariance.sum() + noise * len(x) * model.fit.noise.scale
    scale = model.scaling.y_scale
    return norm(len(x) * model.scaling.y_mean + scale * mean.sum(), scale * np.sqrt(variance))


@pytest.mark.parametrize("noise", [True, False])
def test_a_total_has_the_band_of_the_closed_form(sure_parameters, noise):
    x = future_inputs(plain().dataset, 30)
    [row], exact = (
        forecast_table(plain(), x, Band(total="all", noise=noise)).itertuples(),
        exact_total(plain(), x, noise),
    )
    assert row.mean == pytest.approx(exact.mean())
    assert [row.lower, row.upper] == pytest.approx(exact.interval(0.95), abs=0.12 * exact.std())


@pytest.mark.parametrize("kernel", ["MAT12", "LIN + PER(period=7d)"])
def test_paths_drawn_in_blocks_add_up_as_whole_ones_do(sure_parameters, monkeypatch, kernel):
    for name, size in {"_ANCHORS": 40, "_BEFORE": 20, "_BLOCK": 60}.items():
        monkeypatch.setattr(drawing, name, size)
    forecaster = forecaster_of(daily(wandering()), kernel)
    x = future_inputs(forecaster.dataset, 500)
    paths = sample_paths(forecaster, x, 2_000)
    assert paths.sum(axis=1).std() == pytest.approx(exact_total(forecaster, x).std(), rel=0.05)
    assert paths.std(axis=0) == pytest.approx(forecaster.predictive(x).std, rel=0.08)


def test_doubt_about_the_parameters_widens_a_total_but_not_its_rows():
    forecaster = forecaster_of(daily(wandering(rows=60)), "SE")
    x = future_inputs(forecaster.dataset, 30)
    paths = sample_paths(forecaster, x, 4_000)
    assert paths.sum(axis=1).std() > 1.07 * exact_total(forecaster, x).std()
    assert paths.std(axis=0) == pytest.approx(forecaster.predictive(x).std, rel=0.05)


def kinds_of_target():
    rng = np.random.default_rng(1)
    spiked = wandering() + 30 * np.isin(DAYS, [20, 60, 100, 149])
    return {
        "logs or not": (np.exp(wandering() / 10), {"transform": "auto"}),
        "counts": (rng.poisson(2 + np.sin(DAYS / 9)).astype(float), {"counts": True, "transform": "auto"}),
        "bounds": (np.clip(wandering() + 48, 0, 100), {"bounds": (0, 100)}),
        "closed on Sundays": (wandering() * (DAYS % 7 != 6), {"outliers": "auto"}),
        "outliers": (spiked, {"outliers": "auto"}),
    }


@pytest.mark.parametrize("kind", kinds_of_target())
def test_each_point_of_a_path_has_the_distribution_that_the_forecast_reports(kind):
    y, settings = kinds_of_target()[kind]
    forecaster = forecaster_of(daily(y), "MAT12", **settings)
    x = future_inputs(forecaster.dataset, 10)[[7, 2, 9, 0, 3, 4]]
    paths, predictive = sample_paths(forecaster, x, 8_000), forecaster.predictive(x)
    assert bool(predictive.outliers) == (kind == "outliers")
    assert (paths >= predictive.low).all() and (paths <= predictive.high).all()
    assert (paths % 1 == 0).all() == (kind == "counts")
    for probability in (0.03, 0.5, 0.9, 0.98):
        value = predictive.quantile(probability)
        doubt = 4 * np.sqrt(probability * (1 - probability) / len(paths))
        assert (paths <= value).mean(axis=0) == pytest.approx(predictive.cdf(value), abs=doubt + 0.002)


def test_a_month_that_has_begun_includes_the_datas_days_and_a_part_month_is_marked(sure_parameters):
    x, may = future_inputs(plain().dataset, 70), wandering()[-29:].sum()  # from 30 May
    found, days = (Request(70, Band(total=one, above=1_500, paths=2)).answered_by(plain()) for one in ("month", None))
    months, days = found.table, days.table
    assert " ".join(months) == "date mean lower upper steps partial chance_above path_1 path_2 so_far"
    assert months["date"].dt.strftime("%m-%d").tolist() == ["05-01", "06-01", "07-01", "08-01"]
    assert months["steps"].tolist() == [2, 30, 31, 7] and months["partial"].tolist() == [False, False, False, True]
    assert months["so_far"].tolist() == pytest.approx([may, 0, 0, 0])
    assert (months["mean"] - months["so_far"]).to_numpy() == pytest.approx(
        days.groupby(days["date"].dt.month)["mean"].sum()
    )
    assert months["chance_above"][1] == pytest.approx(exact_total(plain(), x[2:32]).sf(1_500), abs=0.03)
    assert "marked partial" in found.warnings[-1]

    rest = exact_total(plain(), x[:2])
    [row] = forecast_table(plain(), x[:2], Band(total="month", above=may + rest.ppf(0.3))).itertuples()
    assert row.chance_above == pytest.approx(0.7, abs=0.03)
    assert [row.lower - may, row.upper - may] == pytest.approx(rest.interval(0.95), abs=0.12 * rest.std())


def test_a_month_with_days_that_neither_the_data_nor_the_forecast_has_is_partial():
    def is_partial(data, steps):
        return forecast_table(forecaster_of(data, "MAT12"), future_inputs(data, 2)[steps], Band(total="month"))[
            "partial"
        ]

    whole = daily(wandering())
    assert is_partial(whole.take(DAYS != 140), [0, 1]).all() and is_partial(whole, [1]).all()
    assert not is_partial(whole.take(DAYS != 40), [0, 1]).any()


def test_a_total_refuses_repeated_times_unless_the_data_has_as_many():
    with pytest.raises(InputError, match="3 rows to predict at for 30 May 2024, where the data has 1"):
        forecast_table(plain(), np.repeat(future_inputs(plain().dataset, 4), 3, axis=0), Band(total="all"))
    first = plain().dataset.take(np.repeat(np.arange(40), 2))
    x = np.column_stack([first.x, np.tile([0, 1], 40)])
    both = replace(first, x=x, y=first.y + 9 * x[:, 1], inputs=(*first.inputs, Column("shop", "category", ("a", "b"))))
    [row] = forecast_table(
        forecaster_of(both, "MAT12_1 + CAT_2"), x[-2:] + np.eye(2)[0], Band(total="month")
    ).itertuples()
    assert (row.steps, row.so_far) == (2, pytest.approx(both.y[-18:].sum()))


def test_a_level_has_students_band():
    data = daily(np.array([9.0, 14, 10, 12, 15]))
    found = level_prediction(data, 3, Band(), (None, None))
    exact = student(4, 12, data.y.std(ddof=1) * np.sqrt(1 + 1 / 5))
    assert found.values.iloc[2].tolist() == pytest.approx([12, *exact.interval(0.95)], abs=0.15)
    total = student(4, 36, data.y.std(ddof=1) * np.sqrt(3 + 9 / 5))
    assert np.quantile(found.paths(50_000, True).sum(axis=1), 0.9) == pytest.approx(total.ppf(0.9), abs=0.3)


def test_a_week_of_working_days_is_whole():
    data = daily(wandering()).take(DAYS % 7 < 5)
    weeks = Periods.of(data, future_inputs(data, 12), "week")
    assert weeks.steps.tolist() == [2, 5, 5] and weeks.is_partial.tolist() == [True, False, False]


def test_years_written_as_decimals_have_quarters_but_no_weeks():
    data = seasonal(59)
    quarters = Periods.of(data, np.round(future_inputs(data, 7), 2), "quarter")
    assert quarters.steps.tolist() == [1, 3, 3] and quarters.is_partial.tolist() == [True, False, False]
    assert totals_for(data) == ["all", "month", "quarter", "year"] and totals_for(table()) == ["all"]
    with pytest.raises(InputError, match="no total by week"):
        Periods.of(data, data.x, "week")


def test_a_total_of_one_row_is_that_row():
    x = future_inputs(plain().dataset, 1)
    pd.testing.assert_frame_equal(*(forecast_table(plain(), x, Band(total=t)).iloc[:, :4] for t in ("all", None)))


@pytest.mark.parametrize("kind", ["logs or not", "counts"])
def test_without_noise_the_mean_stays_and_the_band_narrows(kind):
    y, settings = kinds_of_target()[kind]
    forecaster = forecaster_of(daily(y), "MAT12", **settings)
    x = future_inputs(forecaster.dataset, 3)
    noisy, quiet = (forecast_table(forecaster, x, Band(noise=noise)) for noise in (True, False))
    assert quiet["mean"].to_numpy() == pytest.approx(noisy["mean"], rel=0.02)
    assert (quiet["upper"] - quiet["lower"] < 0.85 * (noisy["upper"] - noisy["lower"])).all()


@pytest.mark.parametrize("asked", [{"total": "hour"}, {"above": np.nan}, {"paths": -1}, {"paths": 2.5}])
def test_a_bad_request_is_refused(asked):
    with pytest.raises(InputError):
        Band(**asked)


def test_too_many_points_for_paths_are_refused_at_once():
    with pytest.raises(InputError, match="at most 10,000 rows"):
        forecast_table(plain(), future_inputs(plain().dataset, 10_001), Band(total="year"))


def test_a_forecast_that_outgrows_the_arithmetic_is_refused_with_the_horizon_that_works():
    growing = series(np.exp(np.arange(40) / 2 + np.random.default_rng(0).normal(0, 0.1, 40)))
    forecaster = forecaster_of(growing, "LIN", "log")
    with pytest.raises(InputError, match=r"at most (\d+) steps") as refusal:
        forecast_table(forecaster, future_inputs(growing, 2_000), Band())
    most = int(str(refusal.value).split()[-2])
    found = forecast_table(forecaster, future_inputs(growing, most), Band())
    assert most > 400 and (found["lower"] < found["mean"]).all() and (found["mean"] < found["upper"]).all()


def shops(shared):
    rng = np.random.default_rng(2)
    common = rng.normal(size=150)
    noises = [np.sqrt(shared) * common + np.sqrt(1 - shared) * rng.normal(size=150) for _ in range(4)]
    return [forecaster_of(daily(50 + DAYS / 10 + noise), "LIN") for noise in noises]


def summed(forecasters, band, horizon=20):
    x = future_inputs(forecasters[0].dataset, horizon)
    parts = [Sums.of(one.dataset, x, band, predicted(one, x, band), shared=True) for one in forecasters]
    return reduce(add, pickle.loads(pickle.dumps(parts))).values(band)


@pytest.mark.parametrize("shared", [0.0, 0.8])
def test_the_sum_of_groups_widens_as_they_err_together(shared):
    found = summed(shops(shared), Band())
    assert (found["upper"] - found["lower"]).mean() / 3.92 == pytest.approx(np.sqrt(4 + 12 * shared), rel=0.2)


def test_one_group_alone_keeps_its_own_total(sure_parameters):
    [row], exact = (
        summed([plain()], Band(total="all")).itertuples(),
        exact_total(plain(), future_inputs(plain().dataset, 20)),
    )
    assert [row.lower, row.upper] == pytest.approx(exact.interval(0.95), abs=0.15 * exact.std())


def test_the_command_and_python_give_the_same_totals(boems, tmp_path):
    path = tmp_path / "run.jsonl"
    asked = "--horizon", 14, "--total", "year", "--above", 6_000, "--paths", 2, "--no-noise"
    printed = boems("forecast", "sample:airline", "--budget", 2, "--out", path, "--workers", 1, *asked)
    run, found = load_run(path), pd.read_csv(io.StringIO(printed.stdout), parse_dates=["month"])
    with pytest.warns(UserWarning, match="marked partial"):
        own = run.forecast(14, total="year", above=6_000, paths=2, noise=False)
    stated = {"band (%)": 95, "noise": "left out", "value to pass": 6_000}
    pd.testing.assert_frame_equal(found, own.assign(**stated), check_dtype=False)
    assert "marked partial" in printed.stderr
    paths = run.sample(["1961-01", "1961-02", "1961-03"], count=50, seed=3)
    assert paths.shape == (50, 3) and np.corrcoef(paths.T)[1, 2] > 0.3

    refused = boems("report", path, "--out", tmp_path / "report.pdf")
    assert refused.exit_code == 2 and "print it to get a PDF" in refused.stderr
    assert not (tmp_path / "report.pdf").exists()
