"""Outliers, late level shifts, counts and error bars on simulated series, and a folder of small troublesome files.

The folder's expected.json gives each file's command, its options and the right result.
"""

import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
from harness import cached, options, table

from boems_core import search_kernels

HORIZON = 12


def clean_series(seed):
    """Monthly or daily, with a trend, a season, a wandering level and Gaussian noise of 1. Then the signal ahead."""
    rng = np.random.default_rng([seed, 0])
    rows, step, period = (int(rng.integers(60, 160)), "MS", 12) if seed % 2 else (int(rng.integers(100, 240)), "D", 7)
    steps = np.arange(rows + HORIZON)
    wander = np.cumsum(rng.normal(0, rng.uniform(0, 0.15), len(steps)))
    signal = 50 + rng.normal(0, 0.03) * steps + rng.normal(0, 3, period)[steps % period] + wander
    return pd.date_range("2010-01-01", periods=rows, freq=step), signal[:rows] + rng.normal(size=rows), signal[rows:]


def set_aside_when_clean(seed):
    dates, y, _ = clean_series(seed)
    return len(search_kernels(dates, y, budget=8, workers=1).set_aside), len(y)


def follows_a_shift(seed, without=()):
    """Whether the forecast is nearer the new level than the old, after a shift of 4 to 12 in the last tenth."""
    (dates, y, ahead), rng = clean_series(seed), np.random.default_rng([seed, 1])
    size = rng.choice([-1, 1]) * rng.uniform(4, 12)
    y[-rng.integers(1, len(y) // 10 + 1) :] += size
    mean = search_kernels(dates, y, workers=1, without=without).forecast(HORIZON)["mean"]
    return bool(np.mean(mean - ahead) / size > 0.5)


def follows_it_without_jumps(seed):
    return follows_a_shift(seed, ("jumps",))


def finds_the_period(seed):
    """On irregular times with error bars from 0.3 to 3 times the wave's height: found, and no shift invented."""
    rng = np.random.default_rng([seed, 2])
    days, errors, period = np.sort(rng.uniform(0, 500, 150)), 0.3 * 10 ** rng.random(150), rng.uniform(1, 30)
    y = 10 + 0.004 * days + np.sin(2 * np.pi * days / period) + errors * rng.normal(size=150)
    model = search_kernels(days, y, error=errors, workers=1).best
    periods = [value for name, value in model.parameters.items() if name.endswith("period")]
    return any(abs(found / period - 1) < 0.01 for found in periods) and "CP" not in model.kernel


def check_file(folder, entry):
    """Whether the command's result is right, and its error or its period."""
    extra = ["--json"] * (entry["command"] == "search")
    command = [sys.executable, "-m", "boems_core", entry["command"], folder / entry["file"], *entry["args"], *extra]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "period" in entry:
        periods = [value for name, value in json.loads(output)["parameters"].items() if name.endswith("period")]
        return any(abs(found / entry["period"] - 1) < 0.001 for found in periods), min(periods, default=0.0)
    found = pd.read_csv(io.StringIO(output))
    rmse, (low, high) = np.sqrt(np.mean((found["mean"] - entry["truth"]) ** 2)), entry.get("within", (-np.inf, np.inf))
    times = found.iloc[:, 0]
    has_times = times.tolist() == entry.get("times", times.tolist())
    has_weekdays = "weekdays" not in entry or pd.to_datetime(times).dt.day_name().nunique() == entry["weekdays"]
    is_within = low <= found["lower"].min() and found["upper"].max() <= high
    return bool(rmse <= entry["rmse"] and has_times and has_weekdays and is_within), rmse


def main():
    arguments = options(__doc__).parse_args()

    def trials(function, count):
        seeds = range(1 if arguments.quick else count)
        return [cached("troubles", [function.__name__, seed], lambda s=seed: function(s)) for seed in seeds]

    aside, rows = np.sum(trials(set_aside_when_clean, 100), axis=0)
    print(f"Clean rows set aside: {aside} of {rows:,}")
    for title, function in (
        ("Late shifts followed", follows_a_shift),
        ("Without the jump move", follows_it_without_jumps),
        ("Periods found", finds_the_period),
    ):
        found = trials(function, 20)
        print(f"{title}: {sum(found)} of {len(found)}", flush=True)
    entries = [one for one in json.loads((arguments.data / "expected.json").read_text()) if one["command"] != "read"]
    checks = [
        [one["kind"], *cached("troubles", [one["kind"]], lambda e=one: check_file(arguments.data, e))]
        for one in entries[: 1 if arguments.quick else None]
    ]
    print(table(["", "right", "RMSE, or period"], checks))


if __name__ == "__main__":
    main()
