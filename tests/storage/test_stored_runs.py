"""Files of each released format must open, whole, in every later release. Never write these again.

The results files have what the release that wrote them made of them.
"""

import json
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from boems_core import load_groups, load_run
from boems_core.lab.tune.tuning import loss_of
from boems_core.runs.storage.migrations import VERSION, migrated
from boems_core.runs.storage.run_file import from_bytes, read_log, to_bytes

STORED = Path(__file__).with_name("stored")
RESULTS = json.loads((STORED / "version1-results.json").read_text())
RESULTS_2 = json.loads((STORED / "version2-results.json").read_text())
RESPELLED = {"version", "absolute_gamma", "everyday", "gamma", "margin"}


def values_in(stored):
    """Every number and text in it, wherever it stands."""
    if isinstance(stored, dict):
        return values_in([value for key, value in stored.items() if key not in RESPELLED])
    return sum(map(values_in, stored), Counter()) if isinstance(stored, list) else Counter([stored])


@pytest.mark.parametrize("stored", sorted(STORED.glob("*.jsonl")), ids=lambda path: path.stem)
def test_a_released_file_opens_whole_and_continues(boems, tmp_path, stored):
    path = Path(shutil.copy(stored, tmp_path))
    log = read_log(path)
    lines = to_bytes(log).splitlines()
    assert json.loads(lines[0])["version"] == VERSION
    for old, new in zip(path.read_bytes().splitlines(), lines, strict=True):
        lost = values_in(json.loads(old)) - values_in(json.loads(new.replace(b", shared=1e-09", b"")))
        assert set(lost) <= {None} or log.kind == "groups"  # whose steps have become keys
    assert to_bytes(from_bytes(b"\n".join(lines), "run")).splitlines() == lines
    assert boems("resume", path, "--budget", log.settings.budget + 2, "--workers", 1).exit_code == 0
    continued = path.read_bytes().splitlines()
    assert log.kind == "groups" or (len(continued) > len(lines) and continued[1 : len(lines)] == lines[1:])


def assert_alike(forecast, then, slack=0.04):
    """The models are the same. How they are weighed, and their bands widened, is today's."""
    now, then = forecast[["mean", "lower", "upper"]].to_numpy(), np.array(then)
    assert (np.abs(now - then) < np.outer(then[:, 2] - then[:, 1], [slack, 0.3, 0.3])).all()


@pytest.mark.parametrize("name", [name for name in RESULTS_2 if name != "groups"])
def test_a_version_2_search_has_its_model_and_forecasts_about_as_it_did(name):
    run, then = load_run(STORED / f"version2-{name}.jsonl"), RESULTS_2[name]
    assert (run.best.kernel, run.best.transform) == (then["kernel"], then["transform"])
    added = {"EVT.shared": 1e-9} if name == "holidays" else {}
    assert run.best.parameters == pytest.approx(then["parameters"] | added) and len(run.set_aside) == then["set_aside"]
    assert_alike(run.forecast(2), then["forecast"], 0.11 if name == "holidays" else 0.04)  # its mean has outliers
    if name == "update":
        assert {key: run.last_update[key] for key in then["last_update"]} == then["last_update"]
        assert run.last_backtest.summary()["rmse"] == then["backtest"]


def test_version_2_groups_forecast_about_as_they_did():
    path, then = STORED / "version2-groups.jsonl", RESULTS_2["groups"]
    groups = load_groups(path)
    assert list(groups) == then["names"]
    assert_alike(groups.forecast(1, workers=1), then["forecast"])
    for old, new in zip(map(json.loads, path.read_bytes().splitlines()[1:]), read_log(path).records, strict=True):
        assert [[step, *score] for step, score in new.standing.by_step.items()] == old["by_step"]
        assert (new.standing.kernel, list(new.standing.score)) == (old["kernel"], old["score"])


def test_a_version_1_trial_of_xgboost_is_the_same_model_on_a_standardized_target():
    log = read_log(STORED / "version1-tuning.jsonl")
    trial = log.records[3]
    assert trial.parameters["gamma"] * log.dataset.y.var() == pytest.approx(1.9841832392943115)
    # Not exactly, because each fold is standardized by its own variance.
    assert loss_of(log.dataset, log.settings, trial.parameters) == pytest.approx(trial.loss, rel=0.02)


@pytest.mark.parametrize("name", RESULTS)
def test_a_version_1_search_forecasts_about_as_it_did(name):
    run, then = load_run(STORED / f"version1-{name}.jsonl"), RESULTS[name]
    assert (run.best.kernel, run.best.transform) == (then["kernel"], then["transform"])
    mean, std = run.predict(pd.DataFrame(then["at"]))
    assert (np.abs(mean - then["mean"]) < 0.15 * std).all() and std == pytest.approx(then["std"], rel=0.15)
    if "forecast" in then:
        assert_alike(run.forecast(2), then["forecast"])


@pytest.mark.parametrize("name", ["logs", "changepoint"])
def test_a_stored_model_means_the_same_among_more_rows(name):
    log = read_log(STORED / f"version1-{name}.jsonl")
    data = log.dataset
    longer = replace(data, x=np.vstack([data.x, data.future_times(24)[:, None]]), y=np.r_[data.y, 3 * data.y[-24:]])
    grown = from_bytes(to_bytes(replace(log, datasets=(longer,))), "grown")
    assert len(grown.result.best.dataset) > len(data)
    assert grown.result.best.parameters == log.result.best.parameters


@pytest.mark.parametrize(("wobble", "solver"), [(0.0, "auto"), (0.4, "dense")])
def test_a_version_2_search_of_long_irregular_rows_goes_on_with_the_rows_that_it_scored(wobble, solver):
    header = json.loads((STORED / "version2-errors.jsonl").read_text().splitlines()[0])
    times = np.arange(1_200) + np.random.default_rng(0).uniform(-wobble, wobble, 1_200)
    header["datasets"][0] |= {"x": times[:, None].tolist(), "errors": None}
    assert migrated(header)[0]["settings"]["solver"] == solver
