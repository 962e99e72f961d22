import io
import json
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

from boems_core.cli.main import COMMANDS
from boems_core.reading.samples import SAMPLES
from boems_core.runs.storage.run_file import read_log

SEARCH = ("search", "sample:nile", "--workers", 1, "--json")


def history(result):
    return [(row["kernel"], row["score"]) for row in json.loads(result.stdout)["history"]]


def frame(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout))


@pytest.fixture
def shops(tmp_path):
    """Sales fall by 5 for each unit of price. The last two months have prices only, and one shop is too new."""
    months = pd.date_range("2020-01-31", periods=32, freq="ME")
    rows = [
        (month, shop, i * 3 % 5, level + i / 2 - 5 * (i * 3 % 5) + i % 2 / 5 if i < 30 else None)
        for shop, level, start in (("=north", 50, 0), ("south", 90, 0), ("new", 10, 27))
        for i, month in list(enumerate(months))[start:]
    ]
    pd.DataFrame(rows, columns=["month", "shop", "price", "sales"]).to_csv(tmp_path / "shops.csv", index=False)
    return (tmp_path / "shops.csv", "--x", "month", "--x", "price", "--y", "sales", "--budget", 4, "--workers", 1)


@pytest.mark.parametrize("command", COMMANDS)
def test_help(boems, command):
    assert f"boems {command}" in boems(command, "--help").stdout


@pytest.mark.parametrize("name", SAMPLES)
def test_each_sample_reads_and_has_its_credit(boems, name):
    assert len(frame(boems("read", f"sample:{name}"))) >= 100
    assert SAMPLES[name].credit and SAMPLES[name].look_for


def test_search_prints_one_object_whose_kernel_fit_accepts(boems):
    found = json.loads(boems(*SEARCH, "--budget", 6, "--holdout", 0.1).stdout)
    assert found["evaluations"] == len(found["history"]) == 6 and found["description"] and found["parameters"]
    assert {"rmse", "nlpd", "coverage"} <= set(found["holdout"])
    again = ("--kernel", found["fitted_kernel"], "--transform", found["transform"], "--holdout", 0.1, "--json")
    refitted = json.loads(boems("fit", "sample:nile", *again, "--priors", "forecasting").stdout)
    assert refitted["kernel"] == found["kernel"]
    assert refitted["log_likelihood"] == pytest.approx(found["log_likelihood"], abs=0.005)


def test_a_kept_run_is_resumed_forecast_and_reported_by_its_id(boems, tmp_path):
    run_id = boems(*SEARCH, "--budget", 3).stderr.split("id is ")[1].split(".")[0]
    assert history(boems("resume", run_id, "--budget", 8, "--json")) == history(boems(*SEARCH, "--budget", 8))
    ahead = ("--horizon", 3, "--level", 80)
    assert boems("forecast", run_id, *ahead).stdout == boems("forecast", "sample:nile", "--budget", 8, *ahead).stdout
    boems("report", run_id, "--out", tmp_path / "nile.html")
    assert "of the variance" in (tmp_path / "nile.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_search_continues_to_the_same_history(boems, tmp_path, ending):
    path, search = tmp_path / "run.jsonl", ("search", "sample:nile", "--budget", "30", "--json")
    with subprocess.Popen([sys.executable, "-m", "boems_core", *search, "--workers", "2", "--out", path]) as process:
        while process.poll() is None and not (path.exists() and path.read_bytes().count(b"\n") > 4):
            time.sleep(0.002)
        process.send_signal(ending)
    assert 4 <= len(read_log(path).records) < 30
    assert history(boems("resume", path, "--json")) == history(boems(*search, "--workers", 1))


def test_each_group_is_forecast_from_its_trailing_rows_and_a_new_one_by_its_mean(boems, shops):
    result = boems("forecast", *shops, "--by", "shop", "--horizon", 2)
    found = frame(result)
    assert list(found) == ["shop", "month", "price", "mean", "lower", "upper"]
    assert found["shop"].tolist() == ["'=north"] * 2 + ["south"] * 2 + ["new"] * 2
    assert found["month"].tolist() == ["2022-07-31", "2022-08-31"] * 3
    assert found["mean"].tolist() == pytest.approx([65, 50.5, 105, 90.5, 12.5, 12.5], abs=1)
    assert "new is forecast as the mean of its rows" in result.stderr


def test_a_forecast_at_given_inputs_keeps_their_order(boems, shops, tmp_path):
    (tmp_path / "at.csv").write_text("Price;Month\n4;31.12.2022\n0,5;30.09.2022\n")
    found = frame(boems("forecast", *shops, "--where", "shop=south", "--at", tmp_path / "at.csv", "--median"))
    assert found["median"].tolist() == pytest.approx([87.5, 103.5], abs=1)
    guessed = boems("forecast", *shops, "--where", "shop=south", "--horizon", 3)
    assert "no values of 'price' for 1 of the 3 steps" in guessed.stderr and len(frame(guessed)) == 3


def test_compare_and_tune_print_their_json(boems):
    race = ("compare", "sample:nile", "sample:motorcycle", "--strategies", "cks,random", "--seeds", 1, "--budget", 2)
    searches = json.loads(boems(*race, "--workers", 1, "--json").stdout)
    assert [(one["dataset"], one["strategy"], one["seed"]) for one in searches][::3] == [
        ("nile", "cks", 0),
        ("motorcycle", "random", 0),
    ]
    tuned = json.loads(boems("tune", "sample:diabetes", "--budget", 3, "--workers", 1, "--json").stdout)
    assert tuned["best_loss"] == min(trial["loss"] for trial in tuned["history"]) < tuned["default_loss"]
    assert len(tuned["best_parameters"]) == 5


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("search absent.csv", "absent.csv"),
        ("search sample:airlines", "airline"),
        ("search sample:nile --budget 5001", "5,000"),
        ("search sample:nile --kernels SE,FOO", "FOO"),
        ("search sample:nile --workers 0", "workers"),
        ("search sample:motorcycle --transform log", "positive"),
        ("fit sample:nile --kernel SE+", "^"),
        ("fit sample:nile --kernel SE_2", "input"),
        ("forecast sample:nile", "--horizon"),
        ("forecast sample:nile --horizon 100001", "100,000"),
        ("forecast sample:nile --horizon 2 --level 0.95", "percentage"),
        ("forecast sample:concrete --horizon 2", "--at"),
        ("resume absent.jsonl", "absent.jsonl"),
        ("compare sample:nile --strategies boems:colour=red", "colour"),
        ("tune sample:diabetes --model tree", "xgboost"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_run(boems, boems_home, command, cause):
    result = boems(*command.split())
    assert (result.exit_code, result.stdout, result.stderr.count("Error: ")) == (2, "", 1)
    assert cause in result.stderr.partition("Error: ")[2]
    assert not list(boems_home.rglob("*.jsonl"))


def test_a_timed_search_ends_as_done_and_its_report_overwrites_no_data(boems, tmp_path):
    boems(*SEARCH, "--seconds", 0.01, "--out", path := tmp_path / "run.jsonl")
    assert read_log(path).total == len(read_log(path).records)
    assert len(history(boems("resume", path, "--budget", 9, "--json"))) == 9
    (tmp_path / "data.csv").write_text("precious")
    assert boems("report", path, "--out", tmp_path / "data.csv").exit_code == 2
    assert (tmp_path / "data.csv").read_text() == "precious"


def test_an_outlier_is_pointed_out_whether_it_is_kept_or_not(boems, tmp_path):
    rows = [f"{1990 + i},{500 if i == 20 else i * 7 % 3}" for i in range(30)]
    (tmp_path / "counts.csv").write_text("\n".join(["year,count", *rows]))
    command = ("forecast", tmp_path / "counts.csv", "--horizon", 1, "--budget", 2)
    assert "set aside as too unlike the rest: year 2010 (500)" in boems(*command).stderr
    notes = boems(*command, "--likelihood", "gaussian").stderr
    assert "the value 500 at year 2010" in notes


def test_a_lone_fit_gets_past_its_first_peak(boems):
    # GPy's restarts reach 0.489 with a sharp cycle on a slow trend. The nearest peak, 0.17, has a blunt one.
    found = json.loads(boems("fit", "sample:airline", "--kernel", "SE + PER", "--json").stdout)
    assert found["log_likelihood"] > 0.48


def test_the_order_of_day_and_month_holds_for_events_ranges_and_a_later_plan(boems, tmp_path):
    days = pd.date_range("2024-01-01", periods=60)
    data, events, plan, run = (tmp_path / name for name in ("d.csv", "e.csv", "p.csv", "r.jsonl"))
    pd.DataFrame({"day": days.strftime("%d/%m/%Y"), "y": days.day % 5 + 0.5}).to_csv(data, index=False)
    events.write_text("date,name\n01/02/2024,sale\n")
    plan.write_text("day\n01/04/2024\n")
    flags = ["--dayfirst", "--events", events, "--exclude", "02/02/2024..04/02/2024", "--budget", 1, "--workers", 1]
    assert boems("search", data, *flags, "--out", run).exit_code == 0
    log = read_log(run)
    assert log.settings.events[0][0] == "2024-02-01" and len(log.result.setup.split.excluded) == 3
    assert "2024-04-01" in boems("forecast", run, "--at", plan).stdout


def test_a_plan_within_the_data_and_an_unused_column_are_pointed_out(boems, tmp_path):
    (plan := tmp_path / "plan.csv").write_text("date\n2024-09-30\n2024-10-01\n")
    told = boems("forecast", "sample:shops", "--where", "shop=market", "--at", plan, "--budget", 1).stderr
    assert "within the data, which runs to 30 Sep 2024" in told and "Not used: 'promo'." in told


def test_a_total_says_what_its_first_period_has_already(boems):
    market = ["sample:shops", "--where", "shop=market", "--until", "2024-09-02"]
    so_far = pd.read_csv(io.StringIO(boems("read", *market).stdout))["sales"][-2:].sum()
    found = frame(boems("forecast", *market, "--horizon", 28, "--total", "month", "--budget", 1))
    assert found[["so_far", "steps", "partial"]].to_numpy().tolist() == [[so_far, 28, False]]
