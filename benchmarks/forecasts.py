"""Forecasts of a folder's series, which has tasks.csv and peers.csv.

Without `--earlier` the last rows are forecast, and the pinball loss is set against each peer's. With it, five earlier
origins are, against an older release: run this script with that release and `--store-as NAME`, then with today's and
`--baseline NAME`.
"""

import time

import numpy as np
import pandas as pd
from harness import cached, options, table

from boems_core.forecast.forecaster import Forecaster
from boems_core.reading.loading import load_dataset
from boems_core.reading.options import ReadOptions
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings

QUANTILES = np.array([0.025, 0.1, 0.5, 0.9, 0.975])
PEERS = ["chronos2", "prophet", "statsforecast"]
ORIGINS = 5
REPORTED_KINDS = ["nature", "markets", "yearly", "inputs"]
"""No weight or width was tuned on these series. docs/benchmarks.md says what else has seen them."""
LEAST_RATIO = 0.1  # or one lucky forecast would carry a geometric mean


def past_and_future(folder, task, origin):
    """Origins are a horizon apart, or closer if they would leave fewer than half of the rows."""
    *inputs, target = pd.read_csv(path := folder / f"{task.series}.csv", nrows=0).columns
    whole = load_dataset(path, ReadOptions(x=tuple(inputs), y=target))
    last = len(whole) - task.horizon
    end = last - origin * int(np.clip(last // 2 // ORIGINS, 1, task.horizon))
    return whole.take(slice(end)), whole.take(slice(end, end + task.horizon))


def forecast(folder, task, origin):
    past, future = past_and_future(folder, task, origin)
    started = time.process_time()
    result = run_search(past, SearchSettings(holidays=getattr(task, "country", "") or None))
    predictive = Forecaster(result).predictive(future.x)
    quantiles = np.array([predictive.quantile(level) for level in QUANTILES])
    errors = future.y - quantiles
    return {
        "loss": np.maximum(QUANTILES[:, None] * errors, (QUANTILES[:, None] - 1) * errors).mean(),
        "95% band": np.mean((errors[0] >= 0) & (errors[4] <= 0)),
        "80% band": np.mean((errors[1] >= 0) & (errors[3] <= 0)),
        "kernel": result.best_evaluation.label,
        "seconds": time.process_time() - started,
    }


def not_stored():
    raise SystemExit("The baseline lacks a forecast. Run the older release with --store-as first.")


def forecasts(tasks, origins, name, compute):
    rows = [
        {"series": task.series, "kind": task.kind}
        | cached(name, [task.series, origin], lambda t=task, o=origin: compute(t, o))
        for origin in origins
        for task in tasks.itertuples()
    ]
    return pd.DataFrame(rows).assign(cliffs=lambda found: found["95% band"] < 0.5)


def by_series(found):
    means = found.groupby(["kind", "series"], sort=False).mean(numeric_only=True)
    return means.assign(cliffs=found.groupby(["kind", "series"]).cliffs.sum()).reset_index("kind")


def main():
    parser = options(__doc__)
    parser.add_argument("--only", default="", help="a pattern for the series' names or kinds")
    parser.add_argument("--earlier", action="store_true")
    parser.add_argument("--store-as", default="forecasts")
    parser.add_argument("--baseline")
    arguments = parser.parse_args()
    tasks = pd.read_csv(arguments.data / "tasks.csv", keep_default_na=False)
    tasks = tasks[(tasks.series + " " + tasks.kind).str.contains(arguments.only)]
    tasks = tasks.nsmallest(2, "rows") if arguments.quick else tasks
    origins = range(1, ORIGINS + 1) if arguments.earlier else [0]
    found = by_series(forecasts(tasks, origins, arguments.store_as, lambda t, o: forecast(arguments.data, t, o)))
    rivals, counts = pd.DataFrame(index=found.index), ["cliffs"]
    if not arguments.earlier:
        rivals = pd.read_csv(arguments.data / "peers.csv").pivot(index="series", columns="peer", values="loss")[PEERS]
    if arguments.baseline:
        baseline = by_series(forecasts(tasks, origins, arguments.baseline, lambda *_: not_stored()))
        rivals["baseline"], found["baseline's cliffs"] = baseline.loss, baseline.cliffs
        counts.append("baseline's cliffs")
    found = found.join(rivals.rdiv(found.loss, axis=0).clip(lower=LEAST_RATIO))
    ratios, means = list(rivals.columns), ["95% band", "80% band", "seconds"]
    print(table(["series", *ratios, *means, *counts], found[[*ratios, *means, *counts]].itertuples()))
    groups = [*found.groupby("kind"), ("reported kinds", found[found.kind.isin(REPORTED_KINDS)]), ("all", found)]
    rows = [
        [kind, *np.exp(np.log(group[ratios]).mean()), *group[means].mean(), *group[counts].sum()]
        for kind, group in groups
        if len(group)
    ]
    print(table(["kind", *ratios, *means, *counts], rows))


if __name__ == "__main__":
    main()
