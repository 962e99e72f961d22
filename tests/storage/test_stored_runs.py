"""Files of each released format must open, whole, in every later release. Never write these again.

version1-results.json has what the release that wrote them made of them.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from boems_core import load_run
from boems_core.runs.storage.migrations import VERSION
from boems_core.runs.storage.run_file import from_bytes, read_log, to_bytes

STORED = Path(__file__).with_name("stored")
RESULTS = json.loads((STORED / "version1-results.json").read_text())


def holds(new, old):
    """Whether all of `old` is in `new`, where later formats may have added keys."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("name", [*RESULTS, "comparison", "tuning"])
def test_a_version_1_file_opens_whole_and_continues(boems, tmp_path, name):
    path = Path(shutil.copy(STORED / f"version1-{name}.jsonl", tmp_path))
    header, *lines = map(json.loads, path.read_text().splitlines())
    log = read_log(path)
    new_header, *new_lines = map(json.loads, to_bytes(log).splitlines())
    assert (header.pop("version"), new_header["version"]) == (1, VERSION)
    assert holds(new_header, header) and holds(new_lines, lines)
    assert boems("resume", path, "--budget", log.settings.budget + 2, "--workers", 1).exit_code == 0
    continued = [json.loads(line) for line in path.read_text().splitlines()[1:]]
    assert len(continued) > len(lines) and holds(continued[: len(lines)], lines)


@pytest.mark.parametrize("name", RESULTS)
def test_a_version_1_search_forecasts_as_it_did(name):
    run, then = load_run(STORED / f"version1-{name}.jsonl"), RESULTS[name]
    assert (run.best.kernel, run.best.transform) == (then["kernel"], then["transform"])
    np.testing.assert_allclose(run.predict(pd.DataFrame(then["at"])), [then["mean"], then["std"]], rtol=1e-6)
    if "forecast" in then:
        np.testing.assert_allclose(run.forecast(2)[["mean", "lower", "upper"]], then["forecast"], rtol=1e-6)


@pytest.mark.parametrize("name", ["logs", "changepoint"])
def test_a_stored_model_means_the_same_among_more_rows(name):
    log = read_log(STORED / f"version1-{name}.jsonl")
    data = log.dataset
    longer = replace(data, x=np.vstack([data.x, data.future_times(24)[:, None]]), y=np.r_[data.y, 3 * data.y[-24:]])
    grown = from_bytes(to_bytes(replace(log, datasets=(longer,))), "grown")
    assert len(grown.result.best.dataset) > len(data)
    assert grown.result.best.parameters == log.result.best.parameters
