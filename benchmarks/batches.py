"""Batches of 4 trials: our optimizers against scikit-optimize's and Optuna's, each with its own way to batch.

python benchmarks/batches.py [--quick] [--only gp,…] [--first-seed N]
"""

import warnings

import numpy as np
from harness import cached, options, table
from optimizers import HARTMANN
from scipy.spatial.distance import pdist

from boems_core import Optimizer
from boems_core.lab.bayesopt.objectives import PRESETS

SIZE = 4
PROBLEMS = {"Branin": (PRESETS["Branin (2-D)"].objective(), 32, 10), "Hartmann-6": (HARTMANN, 60, 5)}


def ours(method, objective, seed):
    optimizer = Optimizer(objective.space, method, noise=0, seed=seed)
    while True:
        points = optimizer.ask(SIZE)
        optimizer.tell(points, [objective.function(point) for point in points])
        yield points


def scikit_optimize(objective, seed):
    """Its constant liar, `ask(n_points)`. Like ours, it is told that the values are exact."""
    import skopt

    space = objective.space
    dimensions = skopt.utils.normalize_dimensions([(float(p.low), float(p.high)) for p in space.parameters])
    model = skopt.utils.cook_estimator("GP", dimensions, random_state=seed, noise=1e-10)
    optimizer = skopt.Optimizer(dimensions, model, acq_optimizer="lbfgs", random_state=seed)
    while True:
        rows = optimizer.ask(SIZE)
        points = [dict(zip(space.names, row, strict=True)) for row in rows]
        optimizer.tell(rows, [float(objective.function(point)) for point in points])
        yield points


def optuna_tpe(objective, seed):
    """With the constant liar, which its manual advises for trials in parallel."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, constant_liar=True))
    ranges = {name: optuna.distributions.FloatDistribution(p.low, p.high) for name, p in objective.space.items()}
    while True:
        trials = [study.ask(ranges) for _ in range(SIZE)]
        for trial in trials:
            study.tell(trial, float(objective.function(trial.params)))
        yield [trial.params for trial in trials]


ENTRANTS = {
    "gp": lambda objective, seed: ours("gp", objective, seed),
    "tpe": lambda objective, seed: ours("tpe", objective, seed),
    "skopt": scikit_optimize,
    "optuna": optuna_tpe,
}


def outcome(entrant, objective, trials, seed):
    """The best value, and the least distance within a batch: along the parameter that differs most, as a share."""
    with warnings.catch_warnings(action="ignore"):
        batches = [batch for _, batch in zip(range(trials // SIZE), ENTRANTS[entrant](objective, seed), strict=False)]
    closest = min(pdist([objective.space.encode(point) for point in batch], "chebyshev").min() for batch in batches)
    return min(float(objective.function(point)) for batch in batches for point in batch), closest


if __name__ == "__main__":
    parser = options(__doc__, data=False)
    parser.add_argument("--only", default=",".join(ENTRANTS), help="entrants, with commas")
    parser.add_argument("--first-seed", type=int, default=0, help="settings were chosen on seeds from 100")
    arguments = parser.parse_args()
    rows = []
    for name, (objective, trials, count) in PROBLEMS.items():
        trials, count = (12, 1) if arguments.quick else (trials, count)
        for entrant in arguments.only.split(","):
            tasks = [(entrant, objective, trials, arguments.first_seed + i) for i in range(count)]
            found = [cached("batches", (name, entrant, *t[2:]), lambda t=t: outcome(*t)) for t in tasks]
            values, closest = np.transpose(found)
            figures = (np.median(values), values.mean(), values.max())
            rows.append([name, trials, count, entrant, *(f"{v:.4f}" for v in figures), f"{closest.min():.2g}"])
    print(table(["", "trials", "seeds", "entrant", "median", "mean", "worst", "closest pair in a batch"], rows))
