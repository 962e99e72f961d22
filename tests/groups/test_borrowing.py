"""A young group borrows from its older sisters."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from apptests import after_jobs, control

from boems_core import load_groups, load_run, search_groups
from boems_core.forecast.backtest import BacktestSettings, backtesting
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.holdout import OURS, holdout_outcomes
from boems_core.reading.loading import load_dataset
from boems_core.runs.groups.lending import lenders_of
from boems_core.search.result import run_search
from boems_core.search.setting_up import Setup
from boems_core.search.settings import SearchSettings

MONTHS = pd.date_range("2020-01-01", periods=54, freq="MS")
YEAR = np.exp(0.3 * np.sin(2 * np.pi * MONTHS.month.to_numpy() / 12) + 0.5 * (MONTHS.month == 12))
END = 45  # The young shop's nine rows end in September, so it has seen no December.
QUICK = SearchSettings(budget=2)


def shops(count=4, young=9):
    rng, frames = np.random.default_rng(0), []
    for place in range(count + 1):
        sales = 500 * (place + 1) * YEAR * rng.lognormal(0, 0.02, len(YEAR))
        rows = pd.DataFrame({"shop": f"old {place}" if place else "new", "month": MONTHS, "sales": sales})
        frames.append(rows[0 if place else END - young :])
    return pd.concat(frames)


def series(times, columns, young):
    """The first with only its last rows, and the lenders among the others."""
    first = load_dataset(pd.DataFrame({"time": times, "y": columns[0]}))
    datasets = [first.take(slice(-young, None)), *(replace(first, y=1.0 * y) for y in columns[1:])]
    return datasets[0], lenders_of(datasets)[0]


def noisy(pattern, count=13):
    return 100 * pattern * np.random.default_rng(0).lognormal(0, 0.03, (count, np.shape(pattern)[-1]))


@pytest.fixture(scope="module")
def groups():
    rows = shops()
    return search_groups(rows[rows.month < MONTHS[END]], "shop", budget=2, workers=1)


def test_a_new_shop_gets_its_sisters_year_and_says_so(groups, tmp_path):
    groups.save(tmp_path / "shops.jsonl")
    new = load_groups(tmp_path / "shops.jsonl")["new"]
    forecast, truth = new.forecast(6), 500 * YEAR[END : END + 6]
    assert forecast["mean"].to_numpy() == pytest.approx(truth, rel=0.05)
    assert (forecast.lower < truth).all() and (truth < forecast.upper).all() and (forecast.upper < 1.2 * truth).all()
    assert "Borrowed from 4 other groups" in " ".join(new.description) and "Dec" in " ".join(new.description)
    pattern = np.array(new.plot("components", horizon=6).data[2].y[-6:])
    assert pattern / pattern[0] == pytest.approx(truth / truth[0], rel=0.05)
    assert "Borrowed" not in " ".join(groups["old 1"].description)
    summed = groups.forecast(3, sum_groups=True, workers=1).iloc[-1]
    assert summed.lower < 7500 * YEAR[END + 2] < summed.upper < 1.1 * summed.lower * 1.1


def test_an_update_borrows_anew_and_a_group_on_its_own_keeps_its_loan(groups, tmp_path):
    rows = shops()
    rows = rows[rows.month == MONTHS[END]]
    groups["new"].save(tmp_path / "new.jsonl")
    alone = load_run(tmp_path / "new.jsonl").update(rows.month[:1], rows.sales[:1], 0, workers=1)
    for run in (groups.update(rows, 0, workers=1)["new"], alone):
        assert run.forecast(2)["mean"].to_numpy() == pytest.approx(500 * YEAR[END + 1 : END + 3], rel=0.05)


def test_no_later_row_of_a_sister_reaches_a_hold_out_or_a_backtest():
    def errors(spoiled_from):
        columns = noisy(YEAR)
        columns[1:, spoiled_from:] *= np.linspace(1, 3, len(YEAR) - spoiled_from + 1)[1:]
        young, lender = series(MONTHS, columns, 15)
        held = holdout_outcomes(run_search(young, replace(QUICK, holdout=0.2), lender=lender))
        [backtest] = backtesting(young, QUICK, BacktestSettings(3, 1), lender=lender)
        return np.array([held[OURS].errors, backtest.tested[0].outcomes[OURS].errors])

    clean = errors(len(YEAR))
    assert np.abs(clean).max() < 15
    assert (errors(len(YEAR) - 3) == clean).all()
    assert (errors(len(YEAR) - 4) != clean).all()


def test_nothing_is_borrowed_from_unrelated_groups_or_against_its_own_rows():
    turns = 2 * np.pi * (np.arange(54) / 12 + np.random.default_rng(1).random((13, 1)))
    unlike = np.vstack([1 / YEAR, *[YEAR] * 12])
    for pattern, settings, borrows in (
        (YEAR, QUICK, True),
        (YEAR, replace(QUICK, without=("borrowing",)), False),
        (np.exp(0.3 * np.sin(turns)), QUICK, False),
        (unlike, QUICK, False),
    ):
        young, lender = series(MONTHS, noisy(pattern), 10)
        assert bool(Setup(young, settings, lender=lender).measured.loan) == borrows


def test_counts_borrow_a_holiday_that_moves():
    weeks = pd.date_range("2021-01-04", "2024-04-08", freq="W-MON")
    good_fridays = pd.to_datetime(["2021-04-02", "2022-04-15", "2023-04-07", "2024-03-29"])
    rates = 20 * np.where(weeks.isin(good_fridays - pd.Timedelta(days=4)), 3.0, 1.0)
    young, lender = series(weeks[:-5], np.random.default_rng(0).poisson(rates[:-5], (21, len(weeks) - 5)), 9)
    result = run_search(young, replace(QUICK, holidays="DE", likelihood="counts"), lender=lender)
    assert Forecaster(result).predictive(young.future_times(5)[:, None]).mean == pytest.approx(rates[-5:], rel=0.25)


def test_a_target_that_can_be_negative_borrows_a_difference():
    young, lender = series(MONTHS[:END], np.log(noisy(YEAR[:END]) / 100), 9)
    found = Forecaster(run_search(young, QUICK, lender=lender)).predictive(young.future_times(3)[:, None])
    assert found.mean == pytest.approx(np.log(YEAR[END : END + 3]), abs=0.06)


def test_a_week_of_its_own_does_not_keep_a_group_from_the_year():
    days = pd.date_range("2021-01-01", periods=760)
    year, weekend = np.exp(0.4 * np.sin(2 * np.pi * np.arange(760) / 365.25)), days.day_of_week > 4
    columns = noisy(year, 5) * np.where(weekend, [[0.5], [2], [2], [2], [2]], 1)
    young, lender = series(days, columns, 42)
    loan = Setup(young, replace(QUICK, holidays="none"), lender=lender).measured.loan
    spring = 760 + 7 * 9
    rise = np.diff(loan.pattern(young.x[-1] + np.array([1, 1 + 7 * 9])))
    assert rise == pytest.approx(0.4 * np.diff(np.sin(2 * np.pi * np.array([760, spring]) / 365.25)), abs=0.04)


def test_a_drift_that_all_share_seldom_passes_for_a_season():
    drifts = np.exp(np.random.default_rng(0).normal(0, 0.1, (20, 40)).cumsum(axis=1))
    groups = [series(MONTHS[:40], noisy(drift, 7), 9) for drift in drifts]
    assert sum(bool(lender(Setup(young, QUICK))) for young, lender in groups) <= 1


def test_borrowing_is_switched_off_on_the_command_line_and_on_the_page(boems, open_app, runtime, tmp_path):
    (file := tmp_path / "shops.csv").write_text(shops(3).to_csv(index=False))
    search = ("search", file, "--by", "shop", "--budget", 1, "--workers", 1, "--json")
    assert "--without borrowing" in boems(*search).stdout
    assert "borrow" not in boems(*search, "--without", "borrowing").stdout

    app = open_app("explore", sample="nile", budget="1")
    control(app.multiselect, "Switch off").set_value(["borrowing"]).run()
    after_jobs(control(app.button, "Start").click().run())
    assert runtime.view_run(app.query_params["run"]).log.settings.without == ("borrowing",) and not app.warning
