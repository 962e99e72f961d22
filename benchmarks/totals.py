"""Whether the 95% bands of totals and of sums, and the intervals of periods and slopes, hold 95%.

The folder is that of forecasts.py.
"""

from dataclasses import replace
from functools import partial, reduce
from operator import add

import numpy as np
import pandas as pd
from harness import cached, options, table

from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.explain.intervals import estimates_table
from boems_core.explain.rivals import rival_periods
from boems_core.forecast.band import Band
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.paths import sample_paths
from boems_core.forecast.sums import Sums
from boems_core.forecast.table import forecast_table, predicted
from boems_core.kernels.covariance import covariance
from boems_core.kernels.parse import parse_kernel
from boems_core.reading.loading import load_dataset
from boems_core.search.result import fit_model, run_search
from boems_core.search.settings import SearchSettings

ROWS, HORIZON, SHOPS = 120, 30, 10
# Each is added to a line and to noise of variance 1.
KNOWN = {
    "LIN + PER": "{cycle}",
    "LIN + PER + MAT12": "{cycle} + MAT12(variance=1, lengthscale=6)",
    "LIN + PER + SE": "{cycle} + SE(variance=1, lengthscale=10)",
    "LIN + PER*SE": "{cycle}*SE(variance=1, lengthscale=150)",
}
# The intervals were not developed on these.
UNSEEN = {
    "LIN + PER + MAT32": "{cycle} + MAT32(variance=0.5, lengthscale=20)",
    "LIN + PER + RQ": "{cycle} + RQ(variance=2, lengthscale=5, alpha=0.5)",
    "LIN + PER*MAT32 + SE": "{cycle}*MAT32(variance=1, lengthscale=200) + SE(variance=0.3, lengthscale=4)",
}
TOTAL = Band(total="all")
REPORTED = range(400, 600)  # the intervals were developed on the seeds below these


def holds(row, value):
    return bool(row["lower"] <= value <= row["upper"])


def known_series(number, budget, kinds=KNOWN):
    """With a `budget`, the structure is searched for. Without, it is given, and only its values are fitted."""
    rng, structure = np.random.default_rng(number), list(kinds)[number % len(kinds)]
    period, slope, x = rng.uniform(6, 20), rng.normal(0, 0.1), np.arange(ROWS + HORIZON, dtype=float)[:, None]
    kernel = parse_kernel(kinds[structure].format(cycle=f"PER(variance=4, lengthscale=1.2, period={period})"))
    y = 100 + slope * x[:, 0] + np.linalg.cholesky(covariance(kernel, x) + np.eye(len(x))) @ rng.normal(size=len(x))
    past = Dataset(x[:ROWS], y[:ROWS], (Column("t"),), time_input=0)
    if budget:
        result = run_search(past, SearchSettings(budget=budget, transform="none"))
    else:
        result = fit_model(past, structure, SearchSettings(transform="none"))
    found = {"total": holds(forecast_table(Forecaster(result), x[ROWS:], TOTAL).iloc[0], y[ROWS:].sum())}
    return found | judged(result.best, {".period": period, "trend.slope": slope, "noise.variance": 1.0})


def judged(model, truths):
    """For the first estimate of each name, if there is one: whether it holds the truth, and how wide it is."""
    found = {"doubted": bool(rival_periods(model))}
    for way, one in {"": model, ", given the kernel": replace(model, rival_fits=())}.items():
        estimates = estimates_table(one)
        for suffix, truth in truths.items():
            for _, row in estimates[estimates.index.str.endswith(suffix)][:1].iterrows():
                name = suffix.lstrip(".") + way
                found |= {name: holds(row, truth), f"width of {name}": row["upper"] - row["lower"]}
    return found


def shops(number, budget):
    """Ten shops share each day's shock and a slow swing. Together those are half of what is left to chance."""
    rng, days = np.random.default_rng(number), np.arange(2 * ROWS + HORIZON, dtype=float)
    slow = np.linalg.cholesky(covariance(parse_kernel("MAT12(variance=0.25, lengthscale=10)"), days[:, None]))
    shared = slow @ rng.normal(size=len(days)) + rng.normal(0, 0.5, len(days))
    week = rng.normal(0, 2, 7)[days.astype(int) % 7]
    sales = rng.uniform(0.5, 2, (SHOPS, 1)) * (30 + week + shared + rng.normal(0, 0.5**0.5, (SHOPS, len(days))))
    x, column = 19_723 + days[:, None], Column("date", "time", unit="days")
    pasts = [Dataset(x[:-HORIZON], y[:-HORIZON], (column,), time_input=0) for y in sales]
    forecasters = [Forecaster(run_search(past, SearchSettings(budget=budget, transform="none"))) for past in pasts]
    actual, ahead = sales[:, -HORIZON:].sum(axis=0), x[-HORIZON:]

    def share(one, band):
        return Sums.of(one.dataset, ahead, band, predicted(one, ahead, band), shared=True)

    parts = [
        (share(one, Band()), share(one, TOTAL), sample_paths(one, ahead, 2_000, seed))
        for seed, one in enumerate(forecasters)
    ]
    by_day, in_all, apart = (reduce(add, each) for each in zip(*parts, strict=True))
    daily, total = by_day.values(Band()), in_all.values(TOTAL)
    lower, upper = np.quantile(np.column_stack([apart, apart.sum(axis=1)]), [0.025, 0.975], axis=0)
    held_apart = (lower <= np.append(actual, actual.sum())) & (np.append(actual, actual.sum()) <= upper)
    return {
        "each day": np.mean((daily["lower"] <= actual) & (actual <= daily["upper"])),
        "30-day total": holds(total.iloc[0], actual.sum()),
        "each day, if independent": held_apart[:-1].mean(),
        "30-day total, if independent": held_apart[-1],
    }


def everyday(folder, task, budget):
    whole = load_dataset(folder / f"{task.series}.csv")
    past, future = whole.take(slice(-task.horizon)), whole.take(slice(-task.horizon, None))
    result = run_search(past, SearchSettings(budget=budget, holidays=task.country or None))
    row = forecast_table(Forecaster(result), future.x, TOTAL).iloc[0]
    actual = future.y.sum()
    return {"held": holds(row, actual)} | {name: row[name] / actual for name in ("lower", "mean", "upper")}


def main():
    parser = options(__doc__)
    parser.add_argument("--parts", nargs="+", default=["fitted", "searched", "unseen", "shops", "everyday"])
    parser.add_argument("--budget", type=int, default=20, help="of each search; a shop has only its first model")
    arguments = parser.parse_args()
    budget = 4 if arguments.quick else arguments.budget
    for part, (own, kinds) in {"fitted": (0, KNOWN), "searched": (budget, KNOWN), "unseen": (budget, UNSEEN)}.items():
        if part in arguments.parts:
            numbers = REPORTED[: 4 if arguments.quick else 60 if kinds is UNSEEN else None]
            found = pd.DataFrame(
                cached("totals", [part, n, own], partial(known_series, n, own, kinds)) for n in numbers
            )
            rows = [(k, v.count(), v.astype(float).agg("median" if "width" in k else "mean")) for k, v in found.items()]
            print(table([part, "series", "share, or median width"], rows))
    if "shops" in arguments.parts:
        numbers = range(1 if arguments.quick else 40)
        found = pd.DataFrame(cached("totals", ["shops", n], lambda n=n: shops(n, 1)) for n in numbers)
        print(table([f"sum of the shops, in {len(found)} worlds", "covered"], found.mean().items()))
    if "everyday" in arguments.parts:
        tasks = pd.read_csv(arguments.data / "tasks.csv", keep_default_na=False)[-1 if arguments.quick else 0 :]
        runs = [
            cached("totals", [task.series, budget], lambda task=task: everyday(arguments.data, task, budget))
            for task in tasks.itertuples()
        ]
        found = pd.DataFrame(runs, index=tasks.series)
        print(table(["over the actual total", *found], found.itertuples()))
        print(f"The band holds the total in {found.held.sum()} of {len(found)}.")


if __name__ == "__main__":
    main()
