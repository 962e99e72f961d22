"""An update with a month of new rows against a fresh search, on the everyday series: processor time, and loss."""

import time

import numpy as np
import pandas as pd
from forecasts import QUANTILES
from harness import cached, options, table

from boems_core.api.running import finished
from boems_core.forecast.forecaster import Forecaster
from boems_core.reading.loading import load_dataset
from boems_core.runs.storage.run_file import from_bytes, to_bytes
from boems_core.runs.storage.searches import search_log, updated_log
from boems_core.search.settings import SearchSettings

MOST_ROWS = 800


def new_rows(series):
    """A month's, or of hourly rows a week's, since those series are only a month long."""
    time = series.inputs[0]
    days = series.step * (365.25 if time.unit == "years" else 1)
    return 168 if days < 1 else max(round(30 / days), 1)


def timed(begin, future):
    """From the rows to the last evaluation. The update's time includes its account of the last forecast."""
    started = time.process_time()
    log = finished(begin(), progress=False)
    seconds, predictive = time.process_time() - started, Forecaster(log.result).predictive(future.x)
    errors = future.y - np.array([predictive.quantile(level) for level in QUANTILES])
    loss = np.maximum(QUANTILES[:, None] * errors, (QUANTILES[:, None] - 1) * errors).mean()
    return {"seconds": seconds, "loss": loss, "run": to_bytes(log).decode()}


def compared(folder, task, budget):
    whole = load_dataset(folder / f"{task.series}.csv")
    now, future = whole.take(slice(-task.horizon)).take(slice(-MOST_ROWS, None)), whole.take(slice(-task.horizon, None))
    before, settings = now.take(slice(-new_rows(now))), SearchSettings(budget=budget, holidays=task.country or None)

    def searched(name, rows):
        return cached(name, [task.series, budget], lambda: timed(lambda: search_log(rows, settings), future))

    def updated():
        log = from_bytes(earlier["run"].encode(), task.series)
        return timed(lambda: updated_log(log, now), future)

    earlier, fresh = searched("updates-earlier", before), searched("updates-fresh", now)
    update = cached("updates", [task.series, budget], updated)
    ratios = [update["seconds"] / fresh["seconds"], update["loss"] / fresh["loss"], earlier["loss"] / fresh["loss"]]
    return [task.series, len(now) - len(before), *ratios]


def main():
    arguments = options(__doc__).parse_args()
    tasks = pd.read_csv(arguments.data / "tasks.csv", keep_default_na=False)
    tasks = tasks[tasks.series.str.contains("brie" if arguments.quick else "")]
    rows = [compared(arguments.data, task, 4 if arguments.quick else 50) for task in tasks.itertuples()]
    means = np.exp(np.log([row[2:] for row in rows]).mean(axis=0))
    header = ["series", "new rows", "time", "loss", "loss without the new rows"]
    print("Each is a ratio to the fresh search's.\n\n" + table(header, [*rows, ["geometric mean", "", *means]]))


if __name__ == "__main__":
    main()
