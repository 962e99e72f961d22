import io
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from boems_core import InputError, search_kernels

ROWS = 120
HOURS = np.arange(ROWS + 36)
HEAT, NOISE = lfilter([0.6], [1, -0.8], np.random.default_rng(0).normal(size=len(HOURS))), 0.2
X = pd.DataFrame({"time": pd.date_range("2024-03-04", periods=len(HOURS), freq="h"), "heat": HEAT})
Y = pd.Series(
    20 + np.cos(2 * np.pi * HOURS / 24) + 2 * HEAT + np.random.default_rng(1).normal(0, NOISE, len(X)), name="load"
)
BASE = X[ROWS:].assign(heat=0.0)


@cache
def searched(transform="none"):
    return search_kernels(X[:ROWS], Y[:ROWS], budget=1, workers=1, transform=transform)


@pytest.mark.parametrize("transform", ["none", "log"])
def test_a_what_if_is_the_difference_of_two_forecasts_and_far_surer_than_they(transform):
    run, plan = searched(transform), BASE.assign(heat=np.arange(len(BASE)) < 10).astype({"heat": float})
    found, (before, after) = run.what_if(plan, BASE), (run.forecast(at=one, total="all") for one in (BASE, plan))
    assert found.total.value == pytest.approx(after["mean"][0] - before["mean"][0])
    assert found.total.lower < 20 < found.total.upper < found.total.lower + (after["upper"] - after["lower"])[0] / 2
    assert np.abs(found.table[["difference", "lower", "upper"]][10:].to_numpy()).max() < 1e-9
    assert run.what_if(plan, BASE, total="day").table["difference"].tolist() == pytest.approx([found.total.value, 0])
    with pytest.raises(InputError, match="same rows"):
        run.what_if(plan[1:], BASE[:-1])


def test_an_input_without_a_future_is_forecast_and_widens_the_band():
    given, guessed = searched().forecast(at=X[ROWS:]), searched().forecast(len(BASE))
    assert (given["upper"] - given["lower"]).max() < 6 * NOISE
    # Far ahead, the input is as uncertain as it has ever varied, and more, since it might wander.
    assert 0.9 < (guessed["upper"] - guessed["lower"]).iloc[-1] / (2 * 1.96 * 2 * HEAT[:ROWS].std()) < 1.7
    assert Y[ROWS:].reset_index(drop=True).between(guessed["lower"], guessed["upper"]).mean() > 0.85


@pytest.mark.filterwarnings("ignore:A total marked partial")
def test_hours_add_up_to_days_with_a_peak_at_several_levels():
    run, plan = searched(), X[ROWS:]
    days, paths = run.forecast(at=plan, total="day", level=[95, 50]), run.sample(plan[:24], seed=3)
    assert days["partial"].tolist() == [False, True] and (days["lower"] < days["lower_50"]).all()
    assert days.loc[0, ["lower_50", "upper_50"]].tolist() == pytest.approx(
        np.quantile(paths.sum(1), [0.25, 0.75]), abs=0.3
    )
    peak = np.quantile(paths.max(axis=1), [0.025, 0.975])
    assert days.loc[0, ["peak_lower", "peak_upper"]].tolist() == pytest.approx(peak, abs=0.08)
    middle = np.quantile(paths.max(axis=1), [0.25, 0.75])
    assert days.loc[0, ["peak_lower_50", "peak_upper_50"]].tolist() == pytest.approx(middle, abs=0.04)
    assert (
        run.forecast(at=plan, level=[95, 50])["upper_50"].tolist() == run.forecast(at=plan, level=50)["upper"].tolist()
    )


def test_a_report_opens_with_the_plans_forecast_and_tells_past_errors_plainly(tmp_path):
    run = search_kernels(X[:ROWS], Y[:ROWS], budget=1, workers=1, transform="none")
    tested = run.backtest(6, origins=2, workers=1)
    rows, found = tested.rows(), tested.summary()
    errors = rows["forecast"] - rows["actual"]
    assert rows["actual"].tolist() == pytest.approx(Y[ROWS - 12 : ROWS].tolist())
    assert found["mae_percent"] == pytest.approx(100 * errors.abs().sum() / rows["actual"].sum())
    assert found["total_error"] == pytest.approx(errors.groupby(rows["origin"]).sum().abs().mean())
    run.report(tmp_path / "report.html", at=BASE, level=[95, 80])
    page, total = (tmp_path / "report.html").read_text(encoding="utf-8"), run.forecast(at=BASE)["mean"].sum()
    order = [
        "load averages",
        "80% band: ",
        f"their total is {total:.5g}",
        "true future of",
        "An effect of heat",
        "<h2>The kernel",
    ]
    assert sorted(order, key=page.index) == order and page.index("weighted average") > page.index(order[-1])


def test_the_command_compares_two_files_as_python_does(boems, tmp_path):
    searched().save(run := tmp_path / "run.jsonl")
    BASE.to_csv(base := tmp_path / "base.csv", index=False)
    BASE.assign(heat=1.0).to_csv(plan := tmp_path / "plan.csv", index=False)
    done = boems("forecast", run, "--at", plan, "--versus", base, "--level", "95,50")
    found, half = searched().what_if(plan, base, [95, 50]), searched().what_if(plan, base, 50)
    assert found.table["upper_50"].tolist() == half.table["upper"].tolist()
    assert f"; 50% band: {half.total.lower:.4g} to {half.total.upper:.4g})" in found.sentence
    assert pd.read_csv(io.StringIO(done.stdout))["lower"].tolist() == pytest.approx(found.table["lower"].tolist())
    assert found.sentence in done.stderr
