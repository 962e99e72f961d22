"""New rows for one run, and its backtest."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from boems_core import InputError, load_run, search_kernels
from boems_core.data.matching import NEW, equal_rows
from boems_core.reading.additions import read_additions
from boems_core.reading.files.source import Upload
from boems_core.reading.loading import load_dataset
from boems_core.reading.options import ReadOptions
from boems_core.runs.storage.run_file import read_log

T = np.arange(84)
MONTHS = pd.date_range("2015-01-01", periods=len(T), freq="MS")
SALES = 100 + T + 10 * np.sin(2 * np.pi * T / 12) + np.random.default_rng(0).normal(0, 1, len(T))
DAYS = [f"2024-01-{day:02}" for day in range(1, 32)]
STORED = Path(__file__).parents[1] / "storage" / "stored"


def upload(*lines):
    return Upload("rows.csv", "\n".join(lines).encode())


@pytest.fixture(scope="module")
def run():
    return search_kernels(MONTHS[:72], SALES[:72], budget=6, workers=1)


def test_the_last_forecast_is_judged_as_it_was_given(run):
    found, forecast = run.update(MONTHS[72:78], SALES[72:78], workers=1).last_update, run.forecast(6)
    assert (found["added"], found["revised"]) == (6, 0) and found["kernel_before"].startswith(run.best.kernel)
    assert found["last_forecast"]["rmse"] == pytest.approx(np.sqrt(np.mean((forecast["mean"] - SALES[72:78]) ** 2)))
    assert found["last_forecast"]["forecast_total"] == pytest.approx(forecast["mean"].sum())
    assert len(run.history) == 6 and run.last_update is None


def test_the_new_rows_and_the_whole_file_give_the_same_run_scored_as_a_fresh_one(run):
    new, whole = run.update(MONTHS[72:], SALES[72:], 2, workers=1), run.update(MONTHS, SALES, 2, workers=1)
    assert new.history["score"].tolist() == whole.history["score"].tolist()
    fresh = search_kernels(MONTHS, SALES, budget=2, workers=1).history.set_index("transform")["score"]
    assert new.history["score"][0] == pytest.approx(fresh[new.history["transform"][0]], abs=0.005)


def test_an_updated_run_continues_from_its_file_as_if_it_had_never_stopped(run, tmp_path):
    direct = run.update(MONTHS[72:], SALES[72:], 4, workers=1)
    run.update(MONTHS[72:], SALES[72:], 0, workers=1).save(path := tmp_path / "run.jsonl")
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:2]))
    resumed = load_run(path).resume(len(direct.history), workers=1)
    assert resumed.history["score"].tolist() == direct.history["score"].tolist()
    assert resumed.last_update == direct.last_update and resumed.notes == direct.notes


def test_an_odd_last_row_is_set_aside_until_the_next_rows_bear_it_out(run):
    odd = run.update(MONTHS[72:73], SALES[72:73] + 60, workers=1)
    assert odd.set_aside["reason"].tolist() == ["odd end"]
    slip = odd.update(MONTHS[73:], SALES[73:], workers=1)
    assert slip.set_aside["reason"].tolist() == ["outlier"]
    shifted = odd.update(MONTHS[73:], SALES[73:] + 60, workers=1)
    assert shifted.set_aside.empty and shifted.last_update["structure_changed"]
    assert shifted.forecast(1)["mean"][0] == pytest.approx(244, abs=6)  # the old level would give 184


def test_a_zero_ends_the_logs():
    y = np.exp(T[:40] / 8 + np.random.default_rng(0).normal(0, 0.05, 40))
    logs = search_kernels(T[:40], y, budget=2, outliers="keep", workers=1)
    assert (logs.best.transform, logs.update([40], [0.0], 0, workers=1).best.transform) == ("log", "none")


def test_error_bars_and_a_holdout_carry_over():
    first = search_kernels(MONTHS[:60], SALES[:60], error=1.0, holdout=0.2, budget=2, workers=1)
    with pytest.raises(InputError, match="must have error bars"):
        first.update(MONTHS[60:70], SALES[60:70])
    later = first.update(MONTHS[60:70], SALES[60:70], 0, error=2.0, workers=1)
    assert later.holdout and len(later.best.dataset) == 56
    assert later.last_update["last_forecast"]["forecast_total"] == pytest.approx(first.forecast(10)["mean"].sum())


def test_events_that_come_with_an_update_get_their_term():
    days = pd.date_range("2024-01-01", periods=70)
    y = 50 + 30 * (T[:70] % 20 == 5) + np.random.default_rng(0).normal(0, 1, 70)
    events = pd.DataFrame({"date": [*days[5::20], pd.Timestamp("2024-03-12")], "name": "fair"})
    later = search_kernels(days[:63], y[:63], budget=2, workers=1).update(days[63:], y[63:], events=events, workers=1)
    assert later.forecast(2)["mean"].tolist() == pytest.approx([50, 80], abs=3)


@pytest.mark.parametrize("name", ["search", "logs", "changepoint", "table"])
def test_a_file_of_version_1_is_updated_and_backtested(boems, tmp_path, name):
    path = Path(shutil.copy(STORED / f"version1-{name}.jsonl", tmp_path))
    data, before = read_log(path).dataset, path.read_bytes()
    x = data.x[-2:].copy()
    if data.is_series:
        x[:, data.time_input] = data.future_times(2)
    data.inputs_frame(x).assign(**{data.target: data.y[-2:] + 1}).to_csv(tmp_path / "new.csv", index=False)
    found = json.loads(boems("update", path, tmp_path / "new.csv", "--budget", 1, "--workers", 1, "--json").stdout)
    assert found["update"]["added"] == 2 and path.read_bytes() == before
    result = boems("backtest", path, "--horizon", 2, "--origins", 1, "--workers", 1)
    assert read_log(path).backtest.is_complete if data.is_series else "needs a series" in result.stderr


def test_a_backtest_goes_on_from_its_stored_origins_and_stands_in_the_report(boems, run, tmp_path):
    run.update(MONTHS[72:], SALES[72:], 0, workers=1).save(path := tmp_path / "run.jsonl")
    command = ("backtest", path, "--horizon", 3, "--origins", 2, "--workers", 1, "--json")
    found = json.loads(boems(*command).stdout)
    assert [one["time"] for one in found["origins"]] == ["2021-06-01", "2021-09-01"] and found["budget"] == 6
    alone = search_kernels(MONTHS[:81], SALES[:81], budget=6, workers=1).forecast(3)["mean"]
    assert found["origins"][1]["rmse"] == pytest.approx(np.sqrt(np.mean((alone - SALES[81:]) ** 2)))
    header, rest = path.read_text().split("\n", 1)
    stored = json.loads(header)
    stored["backtest"]["tested"][:] = [
        [time, "as stored", *rest] for time, _, *rest in stored["backtest"]["tested"][:1]
    ]
    path.write_text(f"{json.dumps(stored, separators=(',', ':'))}\n{rest}")
    again = json.loads(boems(*command).stdout)
    assert again["origins"][0]["kernel"] == "as stored" and again["by_horizon"] == found["by_horizon"]
    boems("report", path, "--out", tmp_path / "report.html")
    assert "RMSE by horizon" in (tmp_path / "report.html").read_text()


def test_new_rows_are_read_as_the_first_were():
    sizes = {"a": 1, "b": 9}
    lines = [f"{day},{shop},{'1' * (i % 3 == 0)},{i},{i * sizes[shop]}" for i, day in enumerate(DAYS) for shop in sizes]
    options = ReadOptions(x=("day", "promo"), y="cost", where=("shop=b",), until="2024-01-20")
    data = load_dataset(upload("day,shop,promo,staff,cost", *lines), options)
    assert len(read_additions(upload("day,shop,promo,staff,cost", *lines), data)) == 31
    own = read_additions(upload("Cost;Promo;Day", "177,5;;21.01.2024", ";1;22.01.2024"), data)
    assert (own.y[-1], own.x[-1, 1], own.future_x[:, 1].tolist()) == (177.5, 0, [1])


def test_an_input_that_was_constant_is_used_when_it_begins_to_vary():
    data = load_dataset(
        upload("day,promo,cost", *(f"{day},0,{i}" for i, day in enumerate(DAYS))), ReadOptions(("day", "promo"))
    )
    longer = read_additions(upload("day,promo,cost", "2024-02-01,0,31", "2024-02-02,1,42"), data)
    assert longer.to_frame()["promo"].tolist() == [0] * 32 + [1] and not longer.warnings


def test_rows_of_several_series_are_refused_for_one():
    data = load_dataset(upload("day,cost", *(f"{day},{i}" for i, day in enumerate(DAYS))))
    with pytest.raises(InputError, match="have 2 for 2024-02-01"):
        read_additions(upload("day,shop,cost", "2024-02-01,a,1", "2024-02-01,b,2"), data)


def test_a_month_is_the_same_row_whichever_day_stands_for_it():
    ends = pd.date_range("2023-01-31", periods=12, freq="ME")
    data = load_dataset(upload("month,cost", *(f"{day:%F},{i}" for i, day in enumerate(ends))))
    longer = read_additions(upload("month,cost", "2023-12,50", "2024-01,60"), data).to_frame()
    assert longer.iloc[-2:].astype(str).to_numpy().tolist() == [["2023-12-31", "50.0"], ["2024-01-31", "60.0"]]


def test_a_part_period_is_completed_by_the_rest_of_it():
    days = [f"{day:%F},{1 + day.week}" for day in pd.date_range("2024-01-01", periods=80)]
    data = load_dataset(upload("day,cost", *days[:66]), ReadOptions(every="week", aggregate="sum"))
    assert data.partial_rows[-1]
    assert read_additions(upload("day,cost", *days[66:]), data).y[-3:].tolist() == [77, 84, 39]
    whole = read_additions(upload("day,cost", *days[63:77]), data)
    assert whole.y[-2:].tolist() == [77, 84] and not whole.partial_times and not whole.warnings
    assert read_additions(upload("day,cost", *days[77:]), whole).partial_rows.tolist() == [False] * 11 + [True]


def test_in_a_table_the_same_inputs_are_a_new_trial_unless_the_whole_file_comes_again():
    lines = [f"{i % 4},{'xy'[i % 2]},{i * i}" for i in range(10)]
    data = load_dataset(upload("heat,site,yield", *lines))
    more = read_additions(upload("heat,site,yield", "0,X,5", "1,z,6"), data)
    assert (len(more), more.inputs[1].levels, more.x[-2:, 1].tolist()) == (12, ("x", "y", "z"), [0, 2])
    assert read_additions(upload("heat,site,yield", "0,x,5", *lines[1:]), data).y.tolist() == [5, *data.y[1:]]


def test_a_bare_column_goes_on_or_begins_again():
    values = [str(i * i % 7 + i) for i in range(12)]
    data = load_dataset(upload("y", *values[:10]))
    for lines in (values, values[10:]):
        assert read_additions(upload("y", *lines), data).y.tolist() == list(map(float, values))


@given(*[st.lists(st.integers(0, 3), min_size=1, max_size=8)] * 2)
def test_equal_rows_are_paired_once_each_and_in_order(known, rows):
    free, expected = list(enumerate(known)), []
    for row in rows:
        match = next((pair for pair in free if pair[1] == row), (NEW, row))
        free, expected = [pair for pair in free if pair != match], [*expected, match[0]]
    assert equal_rows(np.array(known, float)[:, None], np.array(rows, float)[:, None]).tolist() == expected
