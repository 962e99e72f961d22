"""Long data: the grid solver against the dense one's subsets, a planted signal in very many rows, and backtests.

python benchmarks/long_data.py FOLDER [--quick] [--only series|planted|backtests]

FOLDER holds the files named in SERIES. Times are processor times.
"""

import io
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import cached, options, table
from scipy.stats import gmean

from boems_core.explain.sentences import describe
from boems_core.forecast.backtest import BacktestSettings, origins_of, pooled, try_origin
from boems_core.forecast.forecaster import Forecaster
from boems_core.reading.loading import load_dataset
from boems_core.reading.options import ReadOptions
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings

SERIES = {
    "datamarket_melbourne_footer.csv": ReadOptions(),
    "uci_air_quality.csv": ReadOptions(("Date", "Time"), "CO(GT)", missing=("-200",)),
    "prophet_yosemite_5min.csv": ReadOptions(),
    "silso_sunspots_monthly.csv": ReadOptions(("3",), "4"),
}
ROWS, WINDOW, WINDOWS = 2_000, 150, 4
HORIZON = 336


def held_out(dataset, budget, solver="auto"):
    """One search on the first rows. Its models then predict each later window from all the rows before it."""
    started = time.process_time()
    result = run_search(dataset.take(slice(ROWS)), SearchSettings(budget=budget, solver=solver, outliers="keep"))
    seconds, forecaster, errors = time.process_time() - started, Forecaster(result), []
    for start in range(ROWS, len(dataset), WINDOW):
        past = dataset.take(slice(start if dataset.is_series else ROWS))
        window = dataset.take(slice(start, start + WINDOW))
        means = [model.conditioned_on(past).predictive(window.x).mean for model in forecaster.models]
        errors.append(np.array([member.weight for member in forecaster.members]) @ means - window.y)
    return np.sqrt(np.mean(np.square(errors))), seconds, result.is_approximate


def series_rows(datasets, budget):
    rows = []
    for dataset in datasets:
        last = dataset.take(slice(-ROWS - WINDOW * WINDOWS, None))
        ours, dense = (
            cached("long_data", (dataset.name, s, budget), lambda s=s, last=last: held_out(last, budget, s))
            for s in ("auto", "dense")
        )
        rows.append([dataset.name, not ours[2], ours[0] / dense[0], ours[1] / dense[1]])
    return [*rows, ["geometric mean", "", *gmean([row[2:] for row in rows])]]


def planted(rows, budget):
    """`boems forecast` of hourly rows with unit noise: its RMSE against the signal, its seconds and its megabytes."""
    times = pd.date_range("1905-01-01", periods=rows + HORIZON, freq="h")
    days = np.arange(len(times)) / 24
    signal = 20 + 2 * np.sin(2 * np.pi * days) + 1.5 * (times.day_of_week >= 5) + 3 * np.sin(2 * np.pi * days / 365.25)
    values = signal + np.random.default_rng(0).normal(size=len(times))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "hourly.csv")
        pd.DataFrame({"time": times, "load": values.round(3)})[:rows].to_csv(file, index=False)
        command = ["forecast", file, "--horizon", HORIZON, "--budget", budget, "--workers", 1]
        with subprocess.Popen(
            [sys.executable, "-m", "boems_core", *map(str, command)], stdout=subprocess.PIPE
        ) as child:
            printed, usage = child.stdout.read(), os.wait4(child.pid, 0)[2]
    errors = pd.read_csv(io.BytesIO(printed))["mean"].to_numpy() - signal[rows:]
    return np.sqrt(np.mean(errors**2)), usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def backtested(dataset, horizon, origins, budget):
    """The sentences for the whole series, and each method's RMSE at each origin and over all."""
    result = run_search(dataset, SearchSettings(budget=budget))
    tested = list(map(try_origin, origins_of(dataset, result.settings, BacktestSettings(horizon, origins))))
    errors = [[name, *(one.outcomes[name].rmse for one in tested), o.rmse] for name, o in pooled(tested).items()]
    return describe(result.best), errors


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--only", choices=("series", "planted", "backtests"))
    arguments = parser.parse_args()
    quick, electricity = arguments.quick, load_dataset("sample:electricity")
    series = [load_dataset(arguments.data / name, reading) for name, reading in SERIES.items()]
    short, budget = (1, 2) if quick else (12, 50)
    if arguments.only in (None, "series"):
        rows = series_rows([electricity] if quick else [electricity, *series], short)
        print(table(["", "every row", "RMSE over the subsets'", "time over theirs"], rows), flush=True)
    if arguments.only in (None, "planted"):
        sizes = (3_000,) if quick else (20_000, 100_000, 1_000_000)
        rows = [[f"{n:,}", *cached("long_data", ("planted", n, budget), lambda n=n: planted(n, budget))] for n in sizes]
        print(table(["hourly rows", "RMSE over the noise's deviation", "seconds", "MB"], rows), flush=True)
    for task in ((electricity, 336, 3, budget), (series[0], 365, 1, budget)) * (arguments.only in (None, "backtests")):
        sentences, errors = cached("long_data", (task[0].name, budget), lambda task=task: backtested(*task))
        print(*sentences, table(["RMSE", *(f"origin {i + 1}" for i in range(task[2])), "all"], errors), sep="\n")
