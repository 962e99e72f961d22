"""Holidays, outliers, counts, bounds and error bars, each on a small series with a known truth."""

import numpy as np
import pandas as pd
import pytest

from boems_core import InputError, fit_kernel, load_run, search_kernels
from boems_core.explain.gpy_script import gpy_script

WEEK = np.array([0, 0, 0, 0, 10, 40, 30])


def search(x, y, budget=4, **settings):
    return search_kernels(x, y, budget=budget, workers=1, **settings)


def daily(days, start="2023-01-02", seed=0, noise=3.0):
    dates = pd.date_range(start, periods=days)
    return dates, 200.0 + WEEK[dates.day_of_week] + np.random.default_rng(seed).normal(0, noise, days)


def monthly(months=72, seed=0):
    steps = np.arange(months + 12)
    truth = 500 + 3 * steps + 80 * np.sin(2 * np.pi * steps / 12)
    y = truth[:months] + np.random.default_rng(seed).normal(0, 10, months)
    return pd.date_range("2016-01-01", periods=months, freq="MS"), y, truth[months:]


def rmse(run, truth):
    return np.sqrt(np.mean((run.forecast(len(truth))["mean"] - truth) ** 2))


def with_holidays():
    dates, y = daily(300)
    off = [
        "2023-01-02",
        "2023-01-16",
        "2023-02-20",
        "2023-05-29",
        "2023-06-19",
        "2023-07-04",
        "2023-09-04",
        "2023-10-09",
    ]
    return dates, np.where(dates.isin(pd.to_datetime(off)), 0.4 * y, y)


@pytest.fixture(scope="module")
def holiday_run():
    return search(*with_holidays(), budget=2, holidays="us")


def test_a_holiday_never_seen_gets_the_effect_of_the_others_and_those_seen_are_named(holiday_run):
    mean, _ = holiday_run.predict(["2023-11-16", "2023-11-23"])
    assert mean == pytest.approx([200, 80], abs=12)
    sentence = next(line for line in holiday_run.description if line.startswith("Holidays"))
    assert "Day lowers it by " in sentence and "seen once" in sentence
    assert holiday_run.set_aside.empty


def test_the_export_has_the_holidays(holiday_run):
    model, script = holiday_run.best, {"__name__": "script"}
    exec(gpy_script(model), script)
    days = pd.to_datetime(["2023-11-16", "2023-11-23"])
    assert np.allclose(script["predict"]((days - pd.Timestamp(0)).days), model.predict(days), rtol=1e-5)
    assert model.to_gpy().log_likelihood() == pytest.approx(sum(model.posterior.likelihood_terms))


@pytest.mark.parametrize("strategy", ["auto", "cks"])
def test_events_act_in_the_future_and_a_closure_overrides_a_promotion(strategy):
    dates, y = daily(100)
    sales, shut = [10, 31, 45, 66, 80, 103, 108], [20, 50, 71, 108]
    y[sales[:-2]] *= 1.5
    y[shut[:-1]] = 0
    days = pd.date_range(dates[0], periods=110)
    events = pd.DataFrame({"date": days[sales + shut], "name": ["sale"] * len(sales) + ["shut"] * len(shut)})
    ahead = search(dates, y, strategy=strategy, events=events, outliers="auto", period="7d").forecast(10)
    assert ahead["mean"][3] == pytest.approx(1.5 * 240, rel=0.1)
    assert ahead.iloc[8, 1:].tolist() == [0, 0, 0]


def test_a_shop_that_is_closed_on_sundays_sells_nothing_then():
    dates, y = daily(84)
    run = search(dates, np.where(dates.day_of_week == 6, 0, y))
    assert run.forecast(7)["upper"].tolist()[5:] == [pytest.approx(246, abs=5), 0]
    assert any("always 0 on Sundays" in note for note in run.notes)


def test_a_peak_at_each_months_end_is_structure_and_not_outliers():
    dates, y = daily(200)
    run = search(dates, y + 90 * dates.is_month_end)
    assert run.predict(["2023-07-31", "2023-08-01"])[0] == pytest.approx([290, 200], abs=6)
    assert run.set_aside.empty


@pytest.mark.parametrize(("last", "may_be_a_level"), [(9_000, False), (250, True)])
def test_an_odd_last_row_is_set_aside_with_a_warning(last, may_be_a_level, tmp_path):
    dates, y, truth = monthly()
    y[-1] = last
    search(dates, y).save(tmp_path / "run.jsonl")
    run = load_run(tmp_path / "run.jsonl")
    assert rmse(run, truth) < (25 if may_be_a_level else 15)  # the mean counts the chance of a new level in
    assert run.set_aside["reason"].tolist() == ["odd end"] and "The last row" in run.warnings[0]
    assert (run.forecast(1)["lower"][0] < 350) == may_be_a_level
    assert run.forecast(1).iloc[0, 0] == pd.Timestamp("2022-01-01")


def test_keep_and_the_papers_strategies_fit_every_row():
    dates, y, _ = monthly(36)
    y[20] = 5_000
    assert len(search(dates, y, 1).set_aside) == 1
    assert search(dates, y, 1, outliers="keep").set_aside.empty and search(dates, y, 1, strategy="cks").set_aside.empty


def test_a_held_out_outlier_changes_no_score_and_does_not_spoil_the_forecast():
    dates, y, truth = monthly()
    spoiled = np.append(y[:-1], 9_000)
    clean, run = (search(dates, values, holdout=0.1) for values in (y, spoiled))
    assert run.history["score"].tolist() == clean.history["score"].tolist()
    assert rmse(run, truth) < 20


@pytest.mark.parametrize("settings", [{}, {"exclude": "2019-03..2019-12", "outliers": "keep"}])
def test_a_past_shock_is_set_aside_or_left_out(settings):
    dates, y, truth = monthly()
    y[38:48] *= np.linspace(0.2, 0.7, 10)
    run = search(dates, y, **settings)
    assert rmse(run, truth) < 15 and len(run.set_aside) == 10


def test_the_band_allows_for_outliers_as_frequent_as_the_pasts():
    dates, y = daily(140)
    y[np.random.default_rng(1).choice(135, 8, replace=False)] += 100
    ahead = search(dates, y).forecast(1).iloc[0]
    assert ahead["mean"] == pytest.approx(200 + 100 * 8 / 140, abs=2) and ahead["upper"] > 270 and ahead["lower"] > 188


@pytest.mark.parametrize("rows_after", [3, 9])
def test_a_late_level_shift_is_followed(rows_after):
    dates, y = daily(105)
    y[-rows_after:] += 50
    run = search(dates, y, budget=8)
    assert run.set_aside.empty and rmse(run, 250 + WEEK) < 8


def test_counts_get_whole_quantiles_and_the_right_mean():
    dates = pd.date_range("2023-01-02", periods=210)
    rates = np.array([0.3, 0.3, 0.3, 0.3, 1, 6, 3])
    run = search(dates, np.random.default_rng(0).poisson(rates[dates.day_of_week]))
    ahead = run.forecast(7)
    assert ahead["mean"].to_numpy() == pytest.approx(rates, abs=0.45)
    assert ahead["lower"].min() == 0 and (ahead[["lower", "upper"]] % 1 == 0).all(axis=None)
    assert ahead["upper"][0] <= 3 and 10 <= ahead["upper"][5] <= 13
    assert any("taken as a count" in note for note in run.notes)


def test_a_target_that_was_never_negative_stays_so_unless_the_user_allows_it():
    y = np.maximum(40 - np.arange(40.0) + np.random.default_rng(0).normal(0, 1, 40), 0) * (np.arange(40) < 39)
    assert search(np.arange(40), y).forecast(12).iloc[:, 1:].min(axis=None) == 0
    assert search(np.arange(40), y, bounds=",").forecast(12)["mean"].min() < -5


def test_a_share_bends_before_its_bound():
    steps = np.arange(70)
    truth = 1 / (1 + np.exp(-(steps - 28) / 8))
    ahead = search(steps[:40], truth[:40] * np.random.default_rng(0).normal(1, 0.01, 40), bounds=(0, 1)).forecast(30)
    assert ahead["upper"].max() <= 1 and np.abs(ahead["mean"] - truth[40:]).max() < 0.03


def test_error_bars_reveal_a_period_shorter_than_the_usual_gap():
    rng = np.random.default_rng(0)
    days, errors = np.sort(rng.uniform(0, 200, 80)), rng.choice([0.1, 2.0], 80)
    y = 0.5 * np.sin(2 * np.pi * days / 0.83) + errors * rng.normal(size=80)
    model = search(days, y, error=errors).best
    assert model.parameters["PER.period"] == pytest.approx(0.83, rel=1e-3) and model.noise_variance < 0.01
    assert model.to_gpy().log_likelihood() == pytest.approx(80 * model.log_likelihood)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"holidays": "Atlantis"}, "no holidays for"),
        ({"holidays": "AU-VIK"}, "Did you mean AU-VIC"),
        ({"bounds": "0,100"}, "outside its bounds"),
        ({"bounds": "9"}, "two numbers"),
        ({"counts": True}, "no count"),
        ({"events": [("2023-02-01", "2023-01-01", "sale")]}, "Each event"),
        ({"holiday": "US"}, "Did you mean 'holidays'"),
        ({"kernel": "SE*HOL", "holidays": "US"}, "only be added"),
        ({"kernel": "SE + EVT"}, "file of events"),
    ],
)
def test_bad_settings_name_the_cause(settings, words):
    with pytest.raises(InputError, match=words):
        fit_kernel(*daily(30), **{"kernel": "SE"} | settings)


def test_fit_takes_the_calendar_and_ranges_on_the_command_line(boems):
    options = ("--holidays", "US", "--exclude", "2012..2014", "--since", "2014-12-01", "--until", "2015-07-31")
    result = boems("fit", "sample:riders", "--kernel", "PER(period==7d) + MAT12", *options)
    assert "MAT12 + HOL" in result.stdout and "31 of the rows lie in 2012..2014" in result.stderr


def test_a_closure_on_the_same_dates_each_year_is_forecast():
    dates, y = daily(570)  # to 24 July 2024
    is_closed = (dates.month == 3) & (dates.day <= 21) | (dates.day_of_week == 6)
    run = search(dates, np.where(is_closed, 0, y), budget=2)
    assert run.predict(pd.to_datetime(["2025-03-03", "2025-03-21", "2025-03-24"]))[0] == pytest.approx(
        [0, 0, 200], abs=9
    )
    assert any("from 1 Mar to 21 Mar" in note for note in run.notes)


def test_two_closures_that_overlap_in_the_calendar_are_no_yearly_rule():
    dates, y = daily(570)
    y[40:80] = y[365 + 70 : 365 + 110] = 0
    run = search(dates, y, budget=2)
    assert run.predict(pd.to_datetime(["2025-03-17"]))[0] == pytest.approx(200, abs=9) and len(run.set_aside) >= 80


@pytest.mark.parametrize(("level", "days_since"), [(200, 2), (8, 2), (8, 90)])
def test_a_run_of_zeros_that_has_ended_is_set_aside(level, days_since):
    dates, y = daily(200)[0], np.random.default_rng(0).poisson(level, 200)
    y[-days_since - 21 : -days_since] = 0
    run = search(dates, y)
    assert (run.set_aside["reason"] == "shock").sum() == 21
    assert run.forecast(14)["mean"].mean() == pytest.approx(level, rel=0.15)


def test_the_zeros_of_rare_counts_are_kept():
    rate = 0.02 + 2 * np.sin(np.pi * np.arange(570) / 365) ** 4
    run = search(daily(570)[0], np.random.default_rng(0).poisson(rate), budget=2)
    assert run.set_aside.empty


def test_dips_on_the_same_dates_each_year_are_forecast():
    dates, y = daily(570)
    y[(dates.month == 3) & (dates.day <= 21)] *= 0.4
    run = search(dates, y, budget=2)
    assert run.predict(["2025-03-03", "2025-03-24"])[0] == pytest.approx([80, 200], abs=9)
    assert "shock" not in set(run.set_aside["reason"])


def test_a_horizon_or_a_country_of_the_wrong_kind_is_refused(holiday_run):
    with pytest.raises(InputError, match="whole number of steps"):
        holiday_run.forecast("30 days")
    with pytest.raises(InputError, match="as events"):
        search(*daily(30), holidays=pd.DataFrame({"ds": ["2023-01-05"], "holiday": ["fair"]}))
