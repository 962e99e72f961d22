"""Forecasts of everyday series, as the pinball loss over each peer's. The folder has tasks.csv and peers.csv."""

import time

import numpy as np
import pandas as pd
from harness import cached, options, table

from boems_core.forecast.forecaster import Forecaster
from boems_core.reading.loading import load_dataset
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings

QUANTILES = np.array([0.025, 0.1, 0.5, 0.9, 0.975])
PEERS = ("chronos2", "prophet", "statsforecast")
START_ALONE = 2  # evaluations: the first model under each transform


def forecast(folder, task, budget):
    whole = load_dataset(folder / f"{task.series}.csv")
    past, future = whole.take(slice(-task.horizon)), whole.take(slice(-task.horizon, None))
    started = time.process_time()
    result = run_search(past, SearchSettings(budget=budget, holidays=getattr(task, "country", "") or None))
    if budget == START_ALONE:
        result = result.after(len(result.setup.transforms))
    predictive = Forecaster(result).predictive(future.x)
    quantiles = np.array([predictive.quantile(level) for level in QUANTILES])
    errors = future.y - quantiles
    return {
        "loss": np.maximum(QUANTILES[:, None] * errors, (QUANTILES[:, None] - 1) * errors).mean(),
        "coverage": np.mean((quantiles[0] <= future.y) & (future.y <= quantiles[-1])),
        "lowest": quantiles.min(),
        "aside": len(result.asides()),
        "kernel": result.best_evaluation.label,
        "seconds": time.process_time() - started,
    }


def main():
    parser = options(__doc__)
    parser.add_argument("--budgets", type=int, nargs="+", default=[START_ALONE, 50])
    parser.add_argument("--only", default="", help="a pattern for the series' names or kinds")
    arguments = parser.parse_args()
    tasks = pd.read_csv(arguments.data / "tasks.csv", keep_default_na=False)
    tasks = tasks[(tasks.series + " " + tasks.kind).str.contains("brie" if arguments.quick else arguments.only)]
    peers = pd.read_csv(arguments.data / "peers.csv").pivot(index="series", columns="peer", values="loss")
    for budget in arguments.budgets[: 1 if arguments.quick else None]:
        runs = [
            cached("everyday", [task.series, budget], lambda t=task, b=budget: forecast(arguments.data, t, b))
            for task in tasks.itertuples()
        ]
        found = pd.DataFrame(runs, index=tasks.series).assign(kind=tasks.kind.to_numpy())
        found = found.join(peers[list(PEERS)].rdiv(found.loss, axis=0))
        shown = ["chronos2", "coverage", "aside", "seconds", "kernel"]
        print(f"{budget} evaluations\n\n" + table(["series", *shown], found[shown].itertuples()))
        rows = [
            [kind, *np.exp(np.log(group[list(PEERS)]).mean()), group.coverage.mean(), group.lowest.min()]
            for kind, group in [*found.groupby("kind"), ("all", found)]
        ]
        print(table(["kind", *PEERS, "coverage", "lowest quantile"], rows))


if __name__ == "__main__":
    main()
