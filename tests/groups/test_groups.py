"""Groups as one run: on the command line and in Python."""

import io
import json
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

from boems_core import InputError, load_groups, load_run, search_groups, search_kernels
from boems_core.runs.storage.run_file import read_log

QUICK = ("--budget", 3, "--workers", 1)
SHOPS = [{"shop": "north"}, {"shop": "south"}]


def sales(keys, months=range(30), seed=0):
    rng, t = np.random.default_rng(seed), np.array(months)
    frames = [
        pd.DataFrame({"month": [f"{2020 + i // 12}-{i % 12 + 1:02}-01" for i in t], **key}).assign(
            sales=(100 * place + 2 * t + rng.normal(0, 1, len(t))).round(2)
        )
        for place, key in enumerate(keys, 1)
    ]
    return pd.concat(frames, ignore_index=True)


def frame(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout))


@pytest.fixture
def csv(tmp_path):
    def write(rows, name="sales.csv"):
        rows.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write


@pytest.fixture(scope="module")
def groups():
    return search_groups(sales(SHOPS), "shop", budget=3, workers=1)


def test_a_group_is_the_search_that_it_would_have_had_alone(groups):
    south = sales(SHOPS).query("shop == 'south'")
    alone = search_kernels(south["month"], south["sales"], budget=3, workers=1)
    assert list(groups) == ["north", "south"]
    assert groups["SOUTH"].history["score"].tolist() == alone.history["score"].tolist()
    both = groups.forecast(2, sum_groups=True)
    assert both["mean"][2:4].tolist() == pytest.approx(alone.forecast(2)["mean"].tolist())
    assert both["mean"][4] == pytest.approx(both["mean"][0] + both["mean"][2]) and both["shop"][4] == "(all)"


def test_several_columns_name_a_group_and_a_plan_may_have_only_one(boems, csv, tmp_path):
    data = csv(sales([{"shop": shop, "item": item} for shop in ("north", "south") for item in ("007", "8")]))
    plan = csv(pd.DataFrame({"id": ["a", "b"], "item": [7, 8], "month": ["2022-07-01", "2022-08-01"]}), "plan.csv")
    run = tmp_path / "run.jsonl"
    found = frame(boems("forecast", data, "--by", "shop,item", "--at", plan, "--out", run, *QUICK))
    assert list(found) == ["shop", "item", "month", "mean", "lower", "upper", "id"]
    assert found["id"].tolist() == ["a", "b"] * 2
    assert found["mean"].tolist() == pytest.approx([160, 262, 360, 462], abs=4)
    again = frame(boems("forecast", run, "--at", plan, "--where", "shop=south", "--no-other-columns"))
    assert again.equals(found[2:].drop(columns="id").reset_index(drop=True))
    assert load_groups(run)["south", "8"].best.kernel


def test_an_input_that_is_constant_in_one_group_is_one_column_of_a_plans_forecast(boems, csv):
    rows = sales(SHOPS).assign(promo=[0, 1, 0] * 10 + [0] * 30)
    plan = csv(pd.DataFrame({"id": ["a", "b"], "month": ["2022-07-01", "2022-08-01"], "promo": [1, 0]}), "plan.csv")
    columns = ("--by", "shop", "--x", "month", "--x", "promo", "--y", "sales")
    found = frame(boems("forecast", csv(rows), *columns, "--at", plan, *QUICK))
    assert list(found) == ["shop", "month", "promo", "mean", "lower", "upper", "id"]
    assert found["promo"].tolist() == [1, 0, 1, 0]


def test_the_worst_come_first_and_warnings_reach_every_result(boems, csv, tmp_path):
    rows = pd.concat([sales(SHOPS), sales([{"shop": "new"}], range(3))], ignore_index=True)
    rows.loc[59, "sales"] = 5  # the last of the south
    run, report = tmp_path / "run.jsonl", tmp_path / "report.html"
    result = boems("search", csv(rows), "--by", "shop", "--holdout", 0.2, "--out", run, "--json", *QUICK)
    found = json.loads(result.stdout)
    ratios = [one["test"]["rmse"] / one["test"]["baseline_rmse"] for one in found[1:]]
    assert found[0]["group"] == {"shop": "new"} and ratios[0] > ratios[1]
    assert "Only 3 rows" in found[0]["problem"] and found[1]["test"]["on"] == "held-out rows"
    forecast = boems("forecast", run, "--horizon", 1, "--sum-groups", "--skip-missing")
    boems("report", run, "--out", report)
    for text in (result.stderr, forecast.stderr, report.read_text(), " ".join(load_groups(run).table()["warnings"])):
        assert "The last row, 5 at Jun 2022" in text
    assert "new has no forecast" in forecast.stderr and "the sum of 2 of the run's 3 groups" in forecast.stderr
    assert boems("report", run, "--where", "shop=south", "--out", report).exit_code == 0
    assert "On held-out rows" in report.read_text()


def test_a_larger_budget_equals_having_had_it(groups):
    longer, direct = groups.resume(5, workers=1), search_groups(sales(SHOPS), "shop", budget=5, workers=1)
    assert longer["north"].history["score"].tolist() == direct["north"].history["score"].tolist()
    assert len(groups["north"].history) == 3
    with pytest.raises(InputError, match="larger one"):
        groups.resume(2)


def test_groups_that_ended_early_go_on_to_any_larger_total():
    groups = search_groups(sales(SHOPS, range(12)), "shop", workers=1)
    most = max(len(groups[shop].history) for shop in groups)
    assert most < 49
    longer = groups.resume(most + 1, workers=1)
    assert [len(longer[shop].history) for shop in longer] == [most + 1] * 2
    with pytest.raises(InputError, match=f"a group {most} evaluations"):
        groups.resume(most - 1)


def test_an_update_takes_new_groups_and_names_those_without_rows(boems, csv, groups, tmp_path):
    groups.save(run := tmp_path / "run.jsonl")
    before = run.read_bytes()
    later = pd.concat([sales([{"shop": "North"}], [29, 30]), sales([{"shop": "east"}], range(12))])
    result = boems("update", run, csv(later), "--budget", 1, "--workers", 1, "--json", "--out", tmp_path / "new.jsonl")
    found = {one["group"]["shop"]: one for one in json.loads(result.stdout)}
    assert (found["north"]["update"]["added"], found["north"]["update"]["revised"]) == (1, 1)
    assert "nothing new" in found["south"]["warnings"][0] and "update" not in found["south"] | found["east"]
    assert run.read_bytes() == before and not read_log(tmp_path / "new.jsonl").earlier
    months = frame(boems("forecast", tmp_path / "new.jsonl", "--horizon", 1))["month"]
    assert months.tolist() == ["2022-08-01", "2022-07-01", "2021-01-01"]
    assert "No group has new rows" in boems("update", run, csv(sales(SHOPS))).stderr


def test_a_backtest_is_kept_with_each_group_and_a_short_one_is_named(boems, csv, tmp_path):
    data, run = csv(pd.concat([sales(SHOPS), sales([{"shop": "new"}], range(9))])), tmp_path / "run.jsonl"
    result = boems("backtest", data, "--by", "shop", "--horizon", 3, "--origins", 2, "--out", run, *QUICK)
    assert "new: It has no backtest" in result.stderr and "steps ahead" in result.stdout
    stored = load_groups(run)
    assert stored.by_horizon()["steps ahead"].tolist() == [1, 2, 3]
    north = stored["north"].last_backtest.table().set_index("method")["RMSE"]
    row = stored.table().set_index("shop").loc["north"]
    assert (row["RMSE"], row["baseline RMSE"]) == (north["BOEMS"], north.drop("BOEMS").min())
    assert "too short" in boems("backtest", run, "--horizon", 40).stderr


def test_what_no_group_can_do_is_refused_before_a_run_is_made(boems, csv, boems_home, groups, tmp_path):
    data = csv(sales(SHOPS))
    plan = csv(pd.DataFrame({"shop": ["west"], "month": ["2022-07-01"]}), "plan.csv")
    for options, cause in ((("--at", plan), "No row has 'north'"), (("--horizon", 1, "--period", "9y"), "longer than")):
        result = boems("forecast", data, "--by", "shop", *options)
        assert result.exit_code == 2 and cause in result.stderr
    assert not list(boems_home.rglob("*.jsonl"))
    groups.save(tmp_path / "run.jsonl")
    with pytest.raises(InputError, match="load_groups"):
        load_run(tmp_path / "run.jsonl")


def test_a_damaged_search_costs_only_its_own_group(boems, groups, tmp_path):
    groups.save(run := tmp_path / "run.jsonl")
    header, first, second = run.read_text().splitlines()
    record = json.loads(first)
    run.write_text("\n".join([header, json.dumps(record | {"packed": record["packed"][:40]}), second, ""]))
    result = boems("forecast", run, "--horizon", 1)
    assert frame(result)["shop"].tolist() == ["south"] and "is damaged" in result.stderr


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_run_keeps_its_groups_and_ends_as_an_unbroken_one(boems, csv, tmp_path, ending):
    data, run = csv(sales([{"shop": f"s{i}"} for i in range(10)], range(14))), tmp_path / "run.jsonl"
    command = ["forecast", str(data), "--by", "shop", "--horizon", "1", "--budget", "2", "--workers", "1"]
    with subprocess.Popen([sys.executable, "-m", "boems_core", *command, "--out", run]) as process:
        while process.poll() is None and not (run.exists() and run.read_bytes().count(b"\n") > 2):
            time.sleep(0.002)
        process.send_signal(ending)
    kept = read_log(run).records
    assert 2 <= len(kept) < 10
    assert boems("resume", run, "--workers", 1).exit_code == 0
    assert read_log(run).records[: len(kept)] == kept
    assert boems("forecast", run, "--horizon", 1).stdout == boems(*command).stdout


@pytest.mark.parametrize("command", [("search",), ("backtest", "--horizon", 2), ("compare",), ("tune",)], ids=str)
def test_no_command_writes_a_run_into_a_spreadsheet(boems, tmp_path, command):
    result = boems(command[0], "sample:nile", *command[1:], "--out", tmp_path / "out.CSV")
    assert result.exit_code == 2 and "out.jsonl" in result.stderr and not list(tmp_path.iterdir())
