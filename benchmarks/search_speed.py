"""Whole searches: against the GPy engine, and the strategy's own share. Run it on an idle machine.

python benchmarks/search_speed.py FOLDER [--quick] [--patience N]
"""

import time

import numpy as np
from harness import cached, options, table
from paper_data import load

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


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument(
        "--patience", type=float, default=np.inf, help="stop GPy's search after this many times our time"
    )
    arguments = parser.parse_args()
    folder, budget = arguments.data, 2 if arguments.quick else 50

    def kept(key, compute):
        return cached("search_speed", (key, budget), compute)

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
