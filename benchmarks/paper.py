"""`boems` and `auto` against the paper's results: medians of 3 seeds and 50 evaluations.

python benchmarks/paper.py FOLDER [--quick]
"""

import numpy as np
from harness import options, table
from paper_data import PUBLISHED, searched


def evaluations_to_pass(run, level):
    passed = [i for i, value in enumerate(run["log_likelihoods"], 1) if value is not None and value > level]
    return passed[0] if passed else np.inf


if __name__ == "__main__":
    arguments = options(__doc__).parse_args()
    seeds, budget = (range(1), 5) if arguments.quick else (range(3), 50)
    rows = []
    for name, published in PUBLISHED.items():
        auto = [searched(arguments.data, name, "auto", "laplace", seed, budget) for seed in seeds]
        boems = [searched(arguments.data, name, "boems", "loglik", seed, budget) for seed in seeds]
        medians = [np.median([run["log_likelihood"] for run in runs]) for runs in (boems, auto)]
        passing = np.median([evaluations_to_pass(run, published) for run in auto])
        rows.append([name, published, *medians, f"{passing:g}", int(np.median([r["size"] for r in auto]))])
    header = ["", "the paper", "`boems`", "`auto`", "`auto` passes the paper at", "its base kernels"]
    print(table(header, rows))
