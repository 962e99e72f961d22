"""The six datasets of the BOEMS paper, and cached searches on them."""

import time

from harness import cached

from boems_core.kernels.tree import size
from boems_core.reading.loading import load_dataset
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings

# The last value of the paper's BOEMS curve in its Figure 2: log likelihood per row.
PUBLISHED = {
    "airline": 0.851,
    "methane": -0.097,
    "solar": -0.218,
    "mauna": 2.660,
    "housing": -0.638,
    "concrete": -0.322,
}


def load(folder, name):
    return load_dataset(folder / f"{name}.csv")


def searched(folder, name, strategy, score, seed, budget=50):
    """With the paper's base kernels, no transform and every row."""

    def compute():
        dataset, started = load(folder, name), time.process_time()
        kernels = "SE,RQ,PER,LIN" if dataset.is_series else "SE,RQ"
        settings = SearchSettings(strategy, kernels, budget, score=score, seed=seed, transform="none", outliers="keep")
        result = run_search(dataset, settings)
        best = result.best_evaluation
        return {
            "log_likelihoods": [evaluation.log_likelihood for evaluation in result.evaluations],
            "log_likelihood": best.log_likelihood,
            "score": best.score,
            "kernel": best.kernel,
            "size": size(best.tree),
            "seconds": time.process_time() - started,
        }

    return cached("paper", (name, strategy, score, seed, budget), compute)
