"""What the approximation for long data finds, and what it loses against the exact likelihood.

python benchmarks/long_data.py FOLDER [--quick]      FOLDER holds the files named in SERIES
"""

from unittest.mock import patch

import numpy as np
from harness import cached, options, table
from scipy.stats import gmean

from boems_core.dataset.columns import Column
from boems_core.dataset.dataset import Dataset
from boems_core.explain.sentences import describe
from boems_core.forecast.backtest import BacktestSettings, origins_of, pooled, try_origin
from boems_core.forecast.forecaster import Forecaster
from boems_core.gp.fitting import problem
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

# Other ways to choose the rows that are scored, each of about the cost of ours but the first.
DESIGNS = {
    "exact": lambda data: np.arange(len(data)),
    "ours": problem.scoring_rows,
    "the last 700": lambda data: np.arange(len(data))[-700:],
    "a random 700": lambda data: np.sort(np.random.default_rng(0).permutation(len(data))[:700]),
}


def friedman(rows):
    """Friedman's first test function, with a sixth input that does nothing."""
    rng = np.random.default_rng(0)
    x = rng.random((rows, 6))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    return Dataset(x, y + rng.normal(size=rows), tuple(Column(f"x{i}") for i in range(6)), name="Friedman")


def held_out_rmse(dataset, design, budget):
    """One search on the first rows. Its models then predict each later window from all the rows before it."""
    problem.solver_of.cache_clear()  # the designs share a key in it
    with patch.object(problem, "scoring_rows", DESIGNS[design]):
        result = run_search(dataset.take(slice(ROWS)), SearchSettings(budget=budget))
        forecaster, errors = Forecaster(result), []
        for start in range(ROWS, len(dataset), WINDOW):
            forecaster.dataset = dataset.take(slice(start if dataset.is_series else ROWS))
            window = dataset.take(slice(start, start + WINDOW))
            errors.append(forecaster.predictive(window.x).mean - window.y)
    return np.sqrt(np.mean(np.square(errors)))


def backtested(dataset, horizon, origins, budget):
    """The sentences for the whole series, and each method's RMSE at each origin and over all."""
    result = run_search(dataset, SearchSettings(budget=budget))
    tested = [try_origin(origin) for origin in origins_of(dataset, result.settings, BacktestSettings(horizon, origins))]
    errors = [[name, *(one.outcomes[name].rmse for one in tested), o.rmse] for name, o in pooled(tested).items()]
    return describe(result.best), errors


if __name__ == "__main__":
    arguments = options(__doc__).parse_args()
    series = [load_dataset(arguments.data / name, reading) for name, reading in SERIES.items()]
    electricity, length = load_dataset("sample:electricity"), ROWS + WINDOW * WINDOWS
    # The exact likelihood takes seconds for each fit, so these searches are short.
    budget, rows = 1 if arguments.quick else 12, []
    for dataset in [electricity, *series, friedman(length)][: 1 if arguments.quick else None]:
        last = dataset.take(slice(-length, None))
        exact, *errors = (
            cached(
                "long_data", (dataset.name, design, budget), lambda d=design, last=last: held_out_rmse(last, d, budget)
            )
            for design in DESIGNS
        )
        rows.append([dataset.name, exact, *(error / exact for error in errors)])
    rows.append(["geometric mean", "", *gmean([row[2:] for row in rows])])
    print(table(["", "exact RMSE", *list(DESIGNS)[1:]], rows), flush=True)
    problem.solver_of.cache_clear()
    budget = 2 if arguments.quick else 50
    for task in ((electricity, 336, 3, budget), (series[0], 365, 1, budget)):
        sentences, errors = cached("long_data", (task[0].name, budget), lambda task=task: backtested(*task))
        print(*sentences, table(["RMSE", *(f"origin {i + 1}" for i in range(task[2])), "all"], errors), sep="\n")
