"""An update gives the right values by the command line and in Python, for one series and for groups."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from boems_core import InputError, search_kernels
from boems_core.runs.storage.run_file import read_log

QUICK = ("--budget", 1, "--workers", 1)
DAYS = pd.date_range("2024-01-01", periods=80)


def shops(times, y):
    return pd.concat([pd.DataFrame({"time": times, "shop": shop, "y": y}) for shop in "ab"])


@pytest.fixture(params=[("--where", "shop=a"), ("--by", "shop")], ids=["one", "groups"])
def command(request, boems, tmp_path):
    """Searches the first table that it is given, and updates that run with each later one, into `new.jsonl`."""

    def run(table, *options, **csv):
        table.to_csv(data := tmp_path / "rows.csv", index=False, **csv)
        if (first := tmp_path / "first.jsonl").exists():
            return boems("update", first, data, *options, *QUICK, "--out", tmp_path / "new.jsonl")
        return boems("search", data, "--x", "time", *request.param, *options, *QUICK, "--out", first)

    return run


def rows_of(folder):
    return read_log(folder / "new.jsonl").datasets[-1].to_frame()


@pytest.mark.parametrize("outliers", ["auto", "keep"])
def test_the_rest_of_a_month_is_added_and_a_part_is_never_fitted(command, boems, tmp_path, outliers):
    days = pd.date_range("2023-05-01", "2024-03-31").repeat(4)
    command(shops(days[:-44], 1), "--every", "month", "--aggregate", "count", "--outliers", outliers)
    forecast = pd.read_csv(io.StringIO(boems("forecast", tmp_path / "first.jsonl", "--horizon", 1).stdout))
    assert forecast["mean"][0] == pytest.approx(121, abs=5)
    result = command(shops(days[-44:], 1))
    assert rows_of(tmp_path).iloc[-1, 1] == 124 and "revised" not in result.output


def test_a_change_of_the_clocks_moves_no_row(command, tmp_path):
    hours = pd.date_range("2024-03-25", "2024-04-02", freq="h", tz="Europe/Berlin")
    y = 10 + 90 * (hours.hour == 8) + np.arange(len(hours)) % 5 / 10
    command(shops(hours[:140], y[:140]), "--y", "y")
    assert "revised" not in command(shops(hours, y)).output
    assert set(rows_of(tmp_path).query("y > 50")["time"].dt.hour) == {8}


def test_next_months_sale_joins_the_past_ones(command, boems, tmp_path):
    y = 100 + 100 * (np.arange(80) % 17 == 5) + np.random.default_rng(0).normal(0, 1, 80)
    for name, days in (("past", DAYS[5::17]), ("next", ["2024-03-22"])):
        pd.DataFrame({"date": days, "name": "sale"}).to_csv(tmp_path / f"{name}.csv", index=False)
    command(shops(DAYS[:76], y[:76]), "--events", tmp_path / "past.csv")
    command(shops(DAYS[76:], y[76:]), "--events", tmp_path / "next.csv")
    forecast = pd.read_csv(io.StringIO(boems("forecast", tmp_path / "new.jsonl", "--horizon", 2).stdout))
    assert forecast["mean"][:2].tolist() == pytest.approx([100, 200], abs=4)


def test_slips_are_asked_about_and_spellings_are_remembered(command, tmp_path):
    written = {"sep": ";", "decimal": ",", "date_format": "%d/%m/%Y"}
    command(shops(DAYS, 1200.5 + np.arange(80) % 7), **written)
    assert "2204-04-02" in command(shops(["01/04/2024", "02/04/2204"], 1201), **written).stderr
    assert "another unit" in command(shops(["01/04/2024"], 1201000), **written).stderr
    command(shops(["01/04/2024", "02/04/2204"], "1.203"), "--far-rows", "drop", **written)
    assert rows_of(tmp_path).iloc[-1].tolist() == [pd.Timestamp("2024-04-01"), 1203]


def test_days_without_a_sale_are_forecast_as_days(boems, tmp_path):
    days, sold = pd.date_range("2023-01-01", periods=200), np.random.default_rng(1).poisson(0.5, 200)
    pd.DataFrame({"day": days, "y": sold})[sold > 0].to_csv(path := tmp_path / "rows.csv", index=False)
    forecast = pd.read_csv(io.StringIO(boems("forecast", path, "--horizon", 7, *QUICK).stdout), parse_dates=["day"])
    assert set(forecast["day"].diff().dt.days[1:]) == {1} and forecast["mean"].mean() == pytest.approx(0.5, abs=0.12)


def test_python_completes_a_month_and_answers_questions():
    days, quick = pd.date_range("2023-05-01", "2024-03-31"), {"budget": 1, "workers": 1}
    y = np.full(len(days), 103.0)
    run = search_kernels(days[:-11], y[:-11], every="month", aggregate="sum", **quick)
    slip = days[-11:].append(pd.DatetimeIndex(["2204-04-01"]))
    with pytest.raises(InputError, match="2204-04-01"):
        run.update(slip, y[-12:])
    with pytest.raises(InputError, match="another unit"):
        run.update(days[-11:], 1000 * y[-11:])
    found = run.update(slip, y[-12:], far_rows="drop", **quick)
    assert (found.best.dataset.y[-1], found.last_update["added"], found.last_update["revised"]) == (31 * 103, 1, 0)


def test_python_keeps_the_local_clock_and_reads_weeks_as_the_run_did():
    hours, quick = pd.date_range("2024-10-24", "2024-10-29", freq="h", tz="Europe/Berlin"), {"budget": 1, "workers": 1}
    y = 10 + 90 * (hours.hour == 8) + np.arange(len(hours)) % 5 / 10
    run = search_kernels(hours[:70], y[:70], **quick).update(hours, y, **quick)
    assert (run.last_update["added"], run.last_update["revised"]) == (len(hours) - 70, 0)
    assert run.forecast(1).iloc[0, 0] == pd.Timestamp("2024-10-29 01:00")
    weeks = pd.Series(pd.date_range("2020-06-01", "2021-02-01", freq="7D").strftime("%G%V").astype(int), name="ds")
    y = np.arange(len(weeks)) + 50.5
    run = search_kernels(weeks[:-2], y[:-2], **quick)
    assert run.predict(weeks[-2:])[0] == pytest.approx(y[-2:], abs=0.5)
    assert run.update(weeks[-2:], y[-2:], **quick).forecast(1)["ds"][0] == pd.Timestamp("2021-02-08")


@pytest.mark.parametrize("name", ["counts", "update", "holidays", "errors", "bounds", "groups"])
def test_a_file_of_version_2_is_updated(boems, tmp_path, name):
    log = read_log(path := Path(__file__).parents[1] / "storage" / "stored" / f"version2-{name}.jsonl")
    data = log.datasets[0]
    x = data.x[-2:].copy()
    x[:, data.time_input] = data.future_times(2)
    rows = data.inputs_frame(x).assign(**{data.target: data.y[-2:]})
    if data.errors is not None:
        rows[data.read_with.get("error", f"{data.target}_err")] = data.errors[-2:]
    if name == "groups":
        rows[list(log.settings.by)] = log.members[0].labels
    rows.to_csv(tmp_path / "rows.csv", index=False)
    result = boems("update", path, tmp_path / "rows.csv", *QUICK, "--out", tmp_path / "new.jsonl")
    assert result.exit_code == 0, result.stderr
    assert read_log(tmp_path / "new.jsonl").datasets[0].y.tolist() == [*data.y, *data.y[-2:]]
