"""What a search makes of each kind of noise, and of values that are near a limit or far from the rows."""

import re

import holidays
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from boems_core import (
    InputError,
    fit_kernel,
    load_run,
    register_kernel,
    register_likelihood,
    search_groups,
    search_kernels,
)
from boems_core.explain.gpy_script import gpy_script
from boems_core.explain.residuals import Residuals
from boems_core.gp.fitting.problem import sites_of, solver_of
from boems_core.prepare.asides import outliers_of

DAYS = pd.date_range("2023-01-02", periods=280)
WEEK = np.array([-1, -1, 0, 0, 0.5, 1, 0.5])[DAYS.day_of_week]
NOISES = {
    "gaussian": lambda rng: 5 * WEEK + rng.normal(0, 2, 280),
    "heavy-tailed": lambda rng: 5 * WEEK + rng.standard_t(2, 280),
    "counts": lambda rng: rng.negative_binomial(1, 1 / (1 + 0.3 * np.exp(WEEK))),
    "amounts": lambda rng: np.round((rng.random(280) < 0.4) * rng.gamma(0.8, 7, 280), 1),
    "circular": lambda rng: (8 + rng.normal(0, 25, 280)) % 360,
    "changing": lambda rng: 5 * WEEK + rng.normal(0, 1 + 3 * (DAYS.day_of_week > 4)),
}
WORDS = {"gaussian": "Noise with", "heavy-tailed": "heavy tails", "circular": "wraps", "changing": "cycle of 7"}


def search(x, y, budget=4, **settings):
    return search_kernels(x, y, budget=budget, workers=1, **settings)


@pytest.mark.parametrize("name", NOISES)
def test_the_evidence_chooses_the_likelihood_and_the_run_keeps_it(name, tmp_path):
    y = NOISES[name](np.random.default_rng(0))
    (run := search(DAYS, y)).save(tmp_path / "run.jsonl")
    assert run.best.likelihood == name and WORDS.get(name, name) in run.description[-1]
    pd.testing.assert_frame_equal(load_run(tmp_path / "run.jsonl").forecast(7), ahead := run.forecast(7))
    assert run.resume(budget=6).history["score"].tolist() == search(DAYS, y, 6).history["score"].tolist()
    assert run.sample(ahead["x"], 4_000).mean(axis=0) == pytest.approx(ahead["mean"], abs=0.08 * y.std())
    assert run.forecast(7, noise=False)["mean"].to_numpy() == pytest.approx(ahead["mean"], abs=0.08 * y.std())
    assert search(DAYS, y, 1, likelihood=name).best.likelihood == name
    assert search(DAYS, y, 1, strategy="boems").best.likelihood == "gaussian"


def test_the_export_of_a_count_model_gives_its_rate():
    model, script = (
        fit_kernel(DAYS, NOISES["counts"](np.random.default_rng(0)), "PER(period==7d)", counts=True),
        {"__name__": "script"},
    )
    exec(gpy_script(model), script)
    assert (
        model.likelihood == "counts"
        and model.intervals["noise.dispersion"][0] < 1 < model.intervals["noise.dispersion"][1]
    )
    latent = model.to_gpy().predict_noiseless(model.posterior.rows.x[:7])[0][:, 0]
    assert latent == pytest.approx(model.posterior.mean(model.posterior.rows.x[:7]), abs=1e-5)


def test_an_angle_is_forecast_across_north_and_tested_the_short_way_round():
    run = search(DAYS, NOISES["circular"](np.random.default_rng(1)), holdout=0.2)
    assert run.forecast(1).iloc[0, 1:].tolist() == pytest.approx([8, 8 - 49, 8 + 49], abs=10)
    assert run.holdout["rmse"] == pytest.approx(25, abs=5) and run.holdout["coverage"] > 0.88


def test_a_total_of_frequent_spikes_lies_within_its_band():
    rng, days = np.random.default_rng(0), pd.date_range("2022-01-01", periods=730)
    y = rng.normal(100, 5, 730) + 1_000 * (rng.random(730) < 0.06)
    total = search(days, y).forecast(365, total="all").iloc[0]
    assert total["mean"] == pytest.approx(365 * y.mean(), rel=0.02) and total["lower"] < total["mean"] < total["upper"]


def test_a_slip_of_the_pen_moves_no_mean():
    y = 100 + NOISES["gaussian"](np.random.default_rng(0))
    y[[50, 170]] = 1e6, -9e4
    assert search(DAYS, y).forecast(7)["mean"].to_numpy() == pytest.approx(100 + 5 * WEEK[:7], abs=1)


def test_dips_that_recur_are_a_cycle():
    times = np.arange(600) / 24
    y = 1 - 0.01 * ((times - 1) % 3.7 < 0.17) + np.random.default_rng(0).normal(0, 0.0005, 600)
    assert search(times, y, budget=6).best.parameters["PER.period"] == pytest.approx(3.7, rel=0.003)


def test_a_spike_at_one_hour_of_each_day_is_structure_beside_scattered_outliers():
    hours = pd.date_range("2024-03-01", periods=14 * 24, freq="h")
    y = 10 + 90 * (hours.hour == 8) + np.random.default_rng(0).normal(0, 0.3, len(hours))
    y[[40, 210]] += 30
    assert search(hours, y, budget=6).forecast(10)["mean"][7:9].tolist() == pytest.approx([10, 100], abs=3)


def test_a_december_peak_in_weekly_rows_is_structure():
    days = pd.date_range("2020-01-06", periods=7 * 200)
    y = (100 + 200 * ((days.month == 12) & (days.day >= 10) & (days.day <= 23))).reshape(-1, 7).sum(axis=1)
    run = search(days[::7], y + np.random.default_rng(0).normal(0, 20, 200), budget=8)
    assert run.predict(["2023-12-11", "2024-02-05"])[0] == pytest.approx([2_100, 700], rel=0.15)


def test_a_named_event_is_no_outlier():
    y, events = (
        np.random.default_rng(0).normal(500, 5, 280),
        [("2023-04-01", "2023-04-03", "fair"), ("2023-10-10", "2023-10-10", "fair")],
    )
    y[(DAYS >= "2023-04-01") & (DAYS <= "2023-04-03")] += 200
    assert search(DAYS, y, events=events).predict(["2023-10-10"])[0] == pytest.approx(700, abs=20)


@pytest.mark.parametrize("noise", [0, 20])
def test_a_line_that_has_not_yet_been_negative_goes_on(noise):
    y = 2450 - 100 * np.arange(24) + np.random.default_rng(0).normal(0, noise, 24)
    run = search(pd.date_range("2022-01-01", periods=24, freq="MS"), y, budget=10)
    with pytest.warns(UserWarning, match="heads below 0"):
        last = run.forecast(4).iloc[-1]
    assert last["mean"] == pytest.approx(-250, abs=1 + 2 * noise) and last["lower"] < -250 < last["upper"]


def test_amounts_that_keep_clear_of_zero_are_not_forecast_below_it():
    y = np.random.default_rng(0).gamma(2, np.linspace(30, 8, 80))
    for settings in ({}, {"transform": "none"}):
        ahead = search(np.arange(80), y, **settings).forecast(80)
        assert ahead["lower"].min() >= 0 and ahead["upper"].min() > 1


def test_an_idle_input_far_from_its_past_leaves_the_mean_within_its_band():
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"date": DAYS[:14], "index": rng.normal(1, 0.003, 14)})
    run = search(x, 500 * np.exp(rng.normal(0, 0.06, 14)), budget=10)
    with pytest.warns(UserWarning, match="'index' reaches 3"):
        ahead = run.forecast(at=pd.DataFrame({"date": DAYS[14:15], "index": [3.0]})).iloc[0]
    assert ahead["lower"] < ahead["mean"] < ahead["upper"] and ahead["mean"] == pytest.approx(500, abs=200)


def test_a_likelihood_of_ones_own_is_fitted_forecast_and_resumed(tmp_path):
    register_likelihood("gamma", lambda mean, shape=5: stats.gamma(shape, scale=mean / shape), link="log")
    y = np.random.default_rng(0).gamma(2, 10 * np.exp(WEEK) / 2)
    search(DAYS, y, 2, likelihood="gamma").save(tmp_path / "run.jsonl")
    run = load_run(tmp_path / "run.jsonl").resume(budget=3)
    assert run.best.parameters["noise.shape"] == pytest.approx(2, rel=0.2) and "gamma" in run.description[-1]
    assert run.forecast(1).iloc[0, 1:].tolist() == pytest.approx(
        [3.68, *stats.gamma(2, scale=1.84).interval(0.95)], rel=0.3
    )
    assert run.forecast(7, total="all")["mean"][0] == pytest.approx(10 * np.exp(WEEK[:7]).sum(), rel=0.15)


@pytest.mark.parametrize("fault", ["nan", "raises"])
def test_a_plug_in_kernel_that_fails_for_some_values_loses_only_those_fits(fault):
    def brittle(distance, lengthscale):
        if lengthscale != 1 and fault == "raises":
            raise ZeroDivisionError("too damped")
        return np.exp(-distance / lengthscale) * (1 if lengthscale == 1 else np.nan)

    register_kernel("BRITTLE", brittle)
    y, settings = 5 * WEEK[:60] + np.arange(60) / 9, {"kernels": "BRITTLE,LIN,SE", "budget": 6, "workers": 1}
    run = search_kernels(np.arange(60), y, "boems", **settings)
    assert any("fits failed: the formula of BRITTLE" in note for note in run.notes) and run.description
    rows = pd.DataFrame({"shop": np.repeat(["a", "b"], 60), "t": np.tile(np.arange(60), 2), "y": np.append(y, -y)})
    assert len(search_groups(rows, by="shop", x="t", y="y", **settings).forecast(2, workers=1)) == 4


@pytest.mark.parametrize(
    ("y", "settings", "words"),
    [
        (WEEK, {"likelihood": "counts"}, "no count"),
        (WEEK, {"likelihood": "amounts"}, "never negative"),
        (9_000 * WEEK, {"likelihood": "circular"}, "no angles"),
        (WEEK, {"likelihood": "student"}, "heavy-tailed"),
        (WEEK, {"likelihood": "heavy-tailed", "outliers": "keep"}, "contradicts"),
        (WEEK + 1, {"likelihood": "amounts", "error": np.ones(280)}, "no error bars"),
    ],
)
def test_a_likelihood_that_does_not_suit_is_refused(y, settings, words):
    with pytest.raises(InputError, match=words):
        search(DAYS, y, **settings)


@pytest.mark.parametrize("name", ["counts", "amounts"])
def test_the_normal_quantiles_of_a_right_model_lie_on_the_diagonal_despite_zeros(name):
    model = fit_kernel(DAYS, NOISES[name](np.random.default_rng(0)), "PER(period==7d)", likelihood=name)
    normal, seen = Residuals(model).normal_quantiles
    assert seen[10:-10] == pytest.approx(normal[10:-10], abs=0.3)


def test_a_swing_of_mostly_dry_days_is_told_as_one_of_their_mean():
    y = np.maximum(np.random.default_rng(0).normal(-0.6 + 0.5 * WEEK, 1), 0) ** 2
    model = fit_kernel(DAYS, y, "PER(period==7d)", likelihood="amounts")
    told = float(re.search(r"([\d.]+) in y from trough", model.description[0])[1])
    assert told == pytest.approx(np.ptp(model.predictive(model.dataset.x[:7]).mean), rel=0.35)


def test_bic_charges_for_the_values_of_the_noise_too():
    model = fit_kernel(DAYS[:60], np.random.default_rng(0).poisson(2, 60), "C", likelihood="counts")
    # The kernel's variance, the scale that every fit has, and the dispersion.
    assert 60 * (model.fit.loglik - model.fit.bic) == pytest.approx(3 / 2 * np.log(60))


def test_the_sentence_of_counts_gives_their_variance_over_their_mean():
    y = np.random.default_rng(0).negative_binomial(2, 0.5, 280)
    told = re.search(r"variance is ([\d.]+) times", fit_kernel(DAYS, y, "C", likelihood="counts").description[-1])
    assert float(told[1]) == pytest.approx(y.var() / y.mean(), abs=0.2)


def test_runs_of_outliers_are_named_by_their_length_and_share_the_chance_that_a_new_level_leaves():
    y = np.random.default_rng(0).normal(size=120)
    y[np.r_[20:24, 61:66, 118:120]] += 30
    model = fit_kernel(range(120), y, "C", likelihood="heavy-tailed")
    assert [one.reason for one in outliers_of(model)] == ["outlier"] * 4 + ["shock"] * 5 + ["odd end"] * 2
    level, *passing = model.predictive(np.array([[120.0]])).outliers
    assert level.lasts and level.chance == pytest.approx((1 / 3) / (1 / 3 + 2 + 1 / 8))
    # Three runs are too few to be believed, so each counts as one row.
    assert sum(one.chance for one in passing) == pytest.approx((1 - level.chance) * 3 / 121)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["counts", "share"])
def test_falling_counts_and_shares_stop_at_zero(kind, seed):
    rng, course = np.random.default_rng(seed), np.linspace(1, 0.08, 40)
    y = rng.poisson(30 * course) if kind == "counts" else rng.binomial(200, 0.2 * course) / 200
    last = search(np.arange(40), y, budget=6).forecast(20).iloc[-1]
    assert 0 <= last["lower"] < last["mean"] < last["upper"]


def test_answers_of_yes_or_no_are_forecast_as_0_or_1():
    ahead = search(DAYS[:150], (np.random.default_rng(0).random(150) < 0.7) * 1.0).forecast(1)
    assert ahead.iloc[0, 1:].tolist() == pytest.approx([0.7, 0, 1], abs=0.12)


def test_an_answer_that_has_long_been_yes_is_forecast_as_nearly_sure():
    """A count with a mean of 1, cut off at 1, would have a mean of 0.63."""
    x = np.random.default_rng(0).normal(size=(200, 2))
    mean, std = search(x, (x[:, 0] > 0) * 1.0, 10).predict([[1.0, 0.0]])
    assert mean[0] > 0.9 and std[0] < 0.5


@pytest.mark.parametrize("odd", [[3.5, 1.25], [3, 1, 2], [1]])
def test_zeros_with_hardly_another_value_are_forecast_near_zero(odd):
    y = np.zeros(8 if odd == [1] else 150)
    y[2 : 2 + 3 * len(odd) : 3] = odd
    assert 0 <= search(DAYS[: len(y)], y, 3).forecast(1)["mean"][0] < 0.3


def test_a_search_does_not_depend_on_the_searches_before_it():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.lognormal(0, 1.5, 80), rng.normal(size=80)])
    y, scores = np.log(x[:, 0]) + rng.normal(0, 0.1, 80), []
    for earlier in ({"kernels": "SE"}, {}):
        solver_of.cache_clear(), sites_of.cache_clear()
        search(x, y, 2, **earlier)
        scores.append(search(x, y, 2, kernels="SE").history["score"].tolist())
    assert scores[0] == scores[1]


def test_options_work_together():
    rng = np.random.default_rng(0)
    days, sold = DAYS[:84], rng.poisson(20, 84)
    closed = search(days, sold * (days.day_of_week < 6), 1, likelihood="gaussian").forecast(7)
    assert closed["upper"][6] == 0
    assert fit_kernel(days, sold, "C", counts=True, error=np.ones(84)).likelihood == "gaussian"
    assert fit_kernel(days, rng.poisson(0.4, 84), "C", likelihood="auto").likelihood == "counts"
    north = search(days, rng.normal(5, 15, 84) % 360, bounds=(0, 360)).forecast(1)
    assert north.iloc[0, 1:].tolist() == pytest.approx([5, -25, 35], abs=8)
    marks = search(days, rng.binomial(5, 0.9, 84), 1, likelihood="counts", bounds=(0, 5))
    assert marks.sample(DAYS[84:85], 4_000).mean() == pytest.approx(marks.forecast(1)["mean"][0], abs=0.08)
    rain = NOISES["amounts"](rng)[:84]
    scores = [fit_kernel(days, unit * rain, "C", likelihood="amounts").score for unit in (1, 1_000.5)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)


def test_a_forecast_keeps_the_holidays_that_the_search_found_before_a_noisy_hold_out():
    rng, days = np.random.default_rng(0), pd.date_range("2022-01-03", periods=590)
    is_off = np.array([day in holidays.US() for day in days])
    y = 100 - 20 * is_off + rng.normal(size=590) * np.where(np.arange(590) < 395, 2, 25)
    usual, thanksgiving = search(days, y, 1, holdout=0.33).predict(["2023-11-16", "2023-11-23"])[0]
    assert usual - thanksgiving == pytest.approx(20, abs=8)


def test_a_stockout_over_a_holiday_is_not_learned_as_its_effect():
    days = pd.date_range("2023-06-01", "2024-11-15")
    y = np.random.default_rng(0).normal(300, 10, len(days))
    y[(days >= "2024-10-07") & (days <= "2024-10-20")] = 0
    run = search(days, y, 2, holidays="US")
    assert len(run.set_aside) == 14 and run.predict(["2025-10-13"])[0] == pytest.approx(300, abs=15)
