"""Whole searches: against the GPy engine, the strategy's own share, and long data. Run it on an idle machine.

python benchmarks/search_speed.py FOLDER [--quick] [--patience N]
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from harness import cached, options, table
from paper_data import load

from boems_core.dataset.columns import Column
from boems_core.dataset.dataset import Dataset
from boems_core.explain.sentences import describe
from boems_core.forecast.forecaster import Forecaster
from boems_core.search.result import run_search
from boems_core.search.setting_up import Setup
from boems_core.search.settings import SearchSettings
from boems_core.search.study import Study


def timed(dataset, **settings):
    started = time.perf_counter()
    result = run_search(dataset, SearchSettings(**settings))
    return time.perf_counter() - started, result


def scores_within(seconds, dataset, **settings):
    """In processor time, because GPy can take hours, and few machines stay idle for that long."""
    started, scores = time.process_time(), []
    for evaluation in Study(Setup(dataset, SearchSettings("boems", **settings))).run():
        scores.append(-np.inf if evaluation.score is None else evaluation.score)
        if time.process_time() - started > seconds:
            break
    return time.process_time() - started, scores


def both_engines(dataset, budget, patience):
    seconds, ours = scores_within(np.inf, dataset, budget=budget)
    their_seconds, theirs = scores_within(patience * seconds, dataset, budget=budget, engine="gpy")
    return [f"{their_seconds / seconds:.0f}", max(ours), max(theirs), len(theirs), max(ours[: len(theirs)])]


def own_share(dataset, strategy, budget):
    seconds, result = timed(dataset, strategy=strategy, budget=budget)
    return f"{1 - sum(evaluation.fit_seconds for evaluation in result.evaluations) / seconds:.1%}"


def hourly(rows):
    """A daily and a weekly cycle on a wandering level."""
    rng, days = np.random.default_rng(0), np.arange(rows) / 24
    y = np.sin(2 * np.pi * days) + 0.5 * (days % 7 >= 5) + np.cumsum(rng.normal(0, 0.02, rows))
    return Dataset(days[:, None], y + rng.normal(0, 0.2, rows), (Column("day", unit="days"),), time_input=0)


def searched_and_used(dataset, budget):
    """The search's seconds, those of its sentences and a forecast, and the peak of memory in megabytes."""
    seconds, result = timed(dataset, budget=budget)
    started = time.perf_counter()
    describe(result.best)
    Forecaster(result).predictive(dataset.future_times(100)[:, None])
    return seconds, time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def lengths(mauna, budget):
    # A fresh process for each, because the peak of memory never falls.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        datasets = (mauna, hourly(10_000), hourly(100_000))
        found = {len(data): pool.submit(searched_and_used, data, budget).result() for data in datasets}
    unit = found[len(mauna)][0]
    return [[f"{rows:,}", f"{a / unit:.2f}", f"{b / unit:.2f}", f"{peak:.0f}"] for rows, (a, b, peak) in found.items()]


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument(
        "--patience", type=float, default=np.inf, help="stop GPy's search after this many times our time"
    )
    arguments = parser.parse_args()
    folder, budget = arguments.data, 2 if arguments.quick else 50

    def kept(key, compute):
        return cached("search_speed", (key, budget), compute)

    rows = kept("lengths", lambda: lengths(load(folder, "mauna"), budget))
    print(table(["rows", "search, over mauna's", "sentences and forecast, likewise", "MB"], rows), flush=True)
    names = ("methane", "mauna", "housing")
    rows = kept(
        "shares", lambda: [[s, *(own_share(load(folder, n), s, budget) for n in names)] for s in ("boems", "auto")]
    )
    print(table(["time outside the fits", *names], rows), flush=True)
    rows = [
        [name, *kept(name, lambda n=name: both_engines(load(folder, n), budget, arguments.patience))]
        for name in ("airline", "solar")
    ]
    print(
        table(
            ["", "times as fast as `--engine gpy`", "our score", "its score", "its evaluations", "ours by then"], rows
        )
    )
