"""Series with further inputs, forecast from five origins, against XGBoost. The folder has tasks.csv."""

import time
from functools import partial

import numpy as np
import pandas as pd
from harness import cached, options, table
from xgboost import XGBRegressor

from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.holdout import Outcomes
from boems_core.reading.loading import load_dataset
from boems_core.reading.options import ReadOptions
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings


def features(data):
    dates = pd.DatetimeIndex(data.inputs[data.time_input].decode(data.x[:, data.time_input]))
    return np.column_stack([data.x, dates.hour, dates.day_of_week, dates.month, dates.day_of_year])


def from_origin(whole, cut, horizon, budget):
    past, future = whole.take(slice(cut)), whole.take(slice(cut, cut + horizon))
    peer = XGBRegressor(n_estimators=600, learning_rate=0.04, n_jobs=1).fit(features(past), past.y)
    started = time.process_time()
    result = run_search(past, SearchSettings(budget=budget))
    ours = Outcomes.of(Forecaster(result).predictive(future.x), future.y)
    return {
        "ours": ours.rmse**2,
        "peer": np.mean((peer.predict(features(future)) - future.y) ** 2),
        "coverage": ours.covered.mean(),
        "seconds": time.process_time() - started,
        "kernel": result.best_evaluation.label,
    }


def main():
    parser = options(__doc__)
    parser.add_argument("--budget", type=int)
    arguments, rows = parser.parse_args(), []
    budget, origins = (2, 1) if arguments.quick else (arguments.budget, 5)
    for task in pd.read_csv(arguments.data / "tasks.csv").query("kind == 'inputs'").itertuples():
        path = arguments.data / f"{task.series}.csv"
        frame = pd.read_csv(path, nrows=1)
        whole = load_dataset(path, ReadOptions(x=tuple(frame.columns[:-1]), y=frame.columns[-1]))
        cuts = [len(whole) - task.horizon * back for back in range(1, origins + 1)]
        found = pd.DataFrame(
            cached("inputs", [task.series, cut, budget], partial(from_origin, whole, cut, task.horizon, budget))
            for cut in cuts
        ).mean(numeric_only=True)
        rows.append([task.series, (found.ours / found.peer) ** 0.5, found.coverage, found.seconds])
    ratios, coverage, seconds = np.array([row[1:] for row in rows]).T
    rows.append(["all", np.exp(np.log(ratios).mean()), coverage.mean(), seconds.mean()])
    print(table(["series", "RMSE over XGBoost's", "coverage", "seconds"], rows))


if __name__ == "__main__":
    main()
