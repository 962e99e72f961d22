"""What the approximation for long data finds, and what it loses against the exact likelihood.

python benchmarks/long_data.py MELBOURNE_TEMPERATURES.csv [--quick]
"""

from unittest.mock import patch

import numpy as np
from harness import cached, options, table

from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.data.loading import load_dataset
from boems_core.explain.sentences import describe
from boems_core.forecast.holdout import OURS, holdout_outcomes
from boems_core.gp import problem
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings

# Other ways to choose the rows that are scored, each of about the same cost but the first.
DESIGNS = {
    "exact": lambda data: [np.arange(len(data))],
    "blocks (ours)": problem.scoring_blocks,
    "the last 640": lambda data: [np.arange(len(data))[-640:]],
    "a random 640": lambda data: [np.sort(np.random.default_rng(0).permutation(len(data))[:640])],
}


def friedman(rows):
    """Friedman's first test function, with a sixth input that does nothing."""
    rng = np.random.default_rng(0)
    x = rng.random((rows, 6))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    return Dataset(x, y + rng.normal(size=rows), tuple(Column(f"x{i}") for i in range(6)), name="Friedman")


def searched(dataset, budget, holdout, design="blocks (ours)"):
    def compute():
        with patch.object(problem, "scoring_blocks", DESIGNS[design]):
            result = run_search(dataset, SearchSettings(budget=budget, holdout=holdout))
            errors = {name: outcomes.rmse for name, outcomes in holdout_outcomes(result).items()}
        problem.likelihood_of.cache_clear()
        return {"errors": errors, "sentences": describe(result.best)}

    return cached("long_data", (dataset.fingerprint, budget, holdout, design), compute)


if __name__ == "__main__":
    arguments = options(__doc__).parse_args()
    electricity, melbourne = load_dataset("sample:electricity"), load_dataset(arguments.data)
    for dataset in (electricity, melbourne):
        found = searched(dataset, 2 if arguments.quick else 50, 1 / 12)
        print(*found["sentences"], table(["", "RMSE"], found["errors"].items()), sep="\n")
    # The exact likelihood takes seconds for each fit, so these searches are short.
    budget, rows = 1 if arguments.quick else 12, []
    for dataset in (
        electricity.take(slice(-2_222, None)),
        melbourne.take(slice(-2_222, None)),
        friedman(2_222),
    ):
        errors = [searched(dataset, budget, 0.1, design)["errors"][OURS] for design in DESIGNS]
        rows.append([dataset.name, errors[0], *(error / errors[0] for error in errors[1:])])
    print(table(["2,000 rows", "exact RMSE", *list(DESIGNS)[1:]], rows))
