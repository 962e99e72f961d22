"""The sum of groups holds every group, at the same times, or asks."""

import io

import numpy as np
import pandas as pd
import pytest

from boems_core import InputError, load_groups, search_groups

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
OCTOBER, NOVEMBER = pd.date_range(end="2024-10-31", periods=120), pd.date_range("2024-11-01", "2024-11-14")


def shop(name, level, dates=OCTOBER, noise=1.0):
    sales = level + np.random.default_rng(level).normal(0, noise, len(dates))
    return pd.DataFrame({"date": dates, "shop": name, "sales": sales})


def searched(*shops):
    return search_groups(pd.concat(shops), "shop", x="date", y="sales", budget=1, workers=1)


def summed(groups, *ahead, name="(all)", **asked):
    found = groups.forecast(*ahead, sum_groups=True, workers=1, **asked)
    return found[found["shop"] == name].reset_index(drop=True)


@pytest.fixture(scope="module")
def two():
    return searched(shop("north", 1000), shop("kiosk", 100))


def test_a_constant_shop_and_a_new_one_count_in_the_sum(boems, tmp_path):
    rows = pd.concat([shop("flat", 500, noise=0), shop("north", 1000), shop("new", 100, OCTOBER[-4:])])
    rows.to_csv(data := tmp_path / "shops.csv", index=False)
    asked = "--horizon", 3, "--sum-groups", "--workers", 1
    result = boems("forecast", data, "--by", "shop", "--budget", 1, "--out", run := tmp_path / "run.jsonl", *asked)
    found = pd.read_csv(io.StringIO(result.stdout)).set_index("shop")
    assert found.loc["(all)", "mean"].tolist() == pytest.approx([1600] * 3, abs=2)
    assert (found.loc["flat", ["mean", "lower", "upper"]] == 500).all(axis=None)
    assert result.stderr.count("new is forecast as the mean of its rows. Only 4 rows") == 1
    assert summed(load_groups(run), 30, total="month")["mean"].tolist() == pytest.approx([48_000], rel=0.002)
    boems("report", run, "--out", tmp_path / "report.html")
    assert "constant (always 500)" in (tmp_path / "report.html").read_text()

    longer = load_groups(run).update(
        pd.concat([shop("new", 100, NOVEMBER), shop("flat", 500, NOVEMBER, 0)]), 0, workers=1
    )
    assert list(longer) == ["north", "new"] and len(longer["new"].components()) == 18


def test_a_shop_that_an_update_lacks_is_forecast_as_far_as_the_others(two):
    groups = two.update(shop("north", 1000, NOVEMBER), 0, workers=1)
    with pytest.warns(UserWarning, match="kiosk: Its rows end at 31 Oct 2024"):
        days = summed(groups, 16)
    assert days["date"].tolist() == list(pd.date_range("2024-11-15", "2024-11-30"))
    assert days["mean"].tolist() == pytest.approx([1100] * 16, abs=2)
    assert summed(groups, 16, total="all")["mean"].tolist() == pytest.approx([16 * 1100], rel=0.002)
    [quarter] = summed(groups, 47, total="quarter", above=100_000).itertuples()
    assert (quarter.mean, quarter.so_far) == pytest.approx((92 * 1100, 45 * 1000 + 31 * 100), rel=0.002)
    assert (str(quarter.date)[:10], quarter.partial, quarter.chance_above) == ("2024-10-01", False, 1)


def test_shops_with_other_opening_days_are_summed_to_the_same_day():
    weekdays = pd.bdate_range(end="2024-11-29", periods=60)
    groups = searched(shop("north", 1000, pd.date_range(end="2024-11-29", periods=80)), shop("office", 100, weekdays))
    assert summed(groups, 5)["mean"].tolist() == pytest.approx([1000, 1000, 1100, 1100, 1100], abs=2)
    november = summed(groups, 5, total="month").iloc[0]
    assert november["mean"] == pytest.approx(30 * 1000 + 21 * 100, rel=0.002) and not november["partial"]


@pytest.mark.parametrize(
    ("other", "cause"),
    [(shop("old", 100, OCTOBER[:60]), "end at 1 Sep 2024"), (shop("once", 100, OCTOBER[-1:]), "Only 1 row")],
)
def test_a_sum_that_would_lack_a_group_asks(other, cause):
    groups = searched(shop("north", 1000), other)
    with pytest.raises(InputError, match=f"The sum would lack .*{cause}.*--skip-missing"):
        summed(groups, 2)
    with pytest.warns(UserWarning, match="sum of 1 of the run's 2 groups"):
        assert summed(groups, 2, skip_missing=True)["mean"].tolist() == pytest.approx([1000] * 2, abs=2)


def test_a_plan_that_lacks_a_shop_or_some_of_its_days_asks(two):
    plan = pd.concat([shop("north", 0, NOVEMBER), shop("kiosk", 0, NOVEMBER[:10])]).drop(columns="sales")
    for rows, cause in ((plan, "at 4 of its times, from 11 Nov 2024"), (plan[:14], "No row has 'kiosk'")):
        with pytest.raises(InputError, match=cause):
            summed(two, at=rows)
    assert summed(two, at=plan, skip_missing=True)["mean"].tolist() == pytest.approx([1100] * 10 + [1000] * 4, abs=2)


def test_a_group_called_all_is_told_from_the_sum():
    groups = searched(shop("north", 1000), shop("(all)", 100))
    means = [summed(groups, 1, name=name)["mean"].item() for name in ("(all)", "(all groups)")]
    assert means == pytest.approx([100, 1100], abs=2)


def test_one_shops_run_takes_its_own_rows_of_a_plan(boems, two, tmp_path):
    plan = pd.concat([shop("north", 0, NOVEMBER), shop("kiosk", 0, NOVEMBER)]).drop(columns="sales")
    plan.to_csv(tmp_path / "plan.csv", index=False)
    two["kiosk"].save(run := tmp_path / "kiosk.jsonl")
    printed = pd.read_csv(io.StringIO(boems("forecast", run, "--at", tmp_path / "plan.csv", "--total", "all").stdout))
    for found in (printed, two["kiosk"].forecast(at=tmp_path / "plan.csv", total="all")):
        assert (found["steps"].item(), found["mean"].item()) == (14, pytest.approx(1400, rel=0.01))


def test_a_forecast_goes_into_the_csv_file_that_is_named(boems, two, tmp_path):
    two.save(run := tmp_path / "run.jsonl")
    for source, name in (((run,), "groups.csv"), (("sample:nile", "--budget", 1), "nile.CSV")):
        command = "forecast", *source, "--horizon", 2, "--workers", 1
        assert boems(*command, "--out", tmp_path / name).stdout == ""
        written, printed = (tmp_path / name).read_text("utf-8-sig"), boems(*command)
        header, *rows = printed.stdout.splitlines()
        assert written.splitlines() == [f"{header},band (%)", *(f"{row},95" for row in rows)]
        assert header.endswith("mean,lower,upper") and "95% band, noise included" in printed.stderr
        other = pd.read_csv(io.StringIO(boems(*command, "--level", 80, "--no-noise").stdout))
        assert (set(other["band (%)"]), set(other["noise"])) == ({80}, {"left out"})
        assert "already exists" in boems(*command, "--out", tmp_path / name).stderr
        assert (tmp_path / name).read_text("utf-8-sig") == written


@pytest.mark.parametrize("name", ["(all)", "Company"])
def test_a_group_that_is_the_sum_of_the_others_is_not_counted_twice(name):
    north, kiosk = shop("north", 1000, noise=20), shop("kiosk", 100, noise=10)
    groups = searched(north, kiosk, north.assign(shop=name, sales=(north["sales"] + kiosk["sales"]).round()))
    label = "(all groups)" if name == "(all)" else "(all)"
    assert summed(groups, 1, name=label)["mean"].item() == pytest.approx(1100, abs=15)
    assert not summed(groups, 30, name=label, total="month")["partial"].item()


def test_a_shop_that_is_only_as_large_as_the_others_together_is_counted():
    groups = searched(shop("north", 1000), shop("east", 600), shop("west", 400))
    assert summed(groups, 1)["mean"].item() == pytest.approx(2000, abs=2)


@pytest.mark.parametrize(("frequency", "december"), [("MS", 4 * 1000 + 100), ("W-MON", 4 * 1000 + 5 * 100)])
def test_groups_with_other_times_are_added_up_only_over_a_period(frequency, december):
    saturdays, others = (pd.date_range(end="2024-11-30", periods=30, freq=one) for one in ("W-SAT", frequency))
    groups = searched(shop("north", 1000, saturdays), shop("other", 100, others))
    with pytest.raises(InputError, match=r"not for the same times.*--total"):
        summed(groups, 5)
    assert summed(groups, 5, total="month")["mean"][0] == pytest.approx(december, rel=0.002)
