"""From 20 past rows, five rounds of four suggestions: `suggest` against scikit-optimize, Optuna and random search.

python benchmarks/suggestions.py [--quick] [--only boems,…] [--wild] [--development] [--seeds N]
"""

import time
import warnings

import numpy as np
import pandas as pd
from harness import cached, options, table

import boems_core

PAST, ROUNDS, SIZE, TOP = 20, 5, 4, 10
# Each kind moves the first input, stretches the function, and adds a share of its usual size.
KINDS = {"a": (0.15, 1.0, 0.1), "b": (0.0, 1.0, 0.0), "c": (-0.1, 1.3, 0.2)}


def branin(u):
    x, y = 15 * u[0] - 5, 15 * u[1]
    valley = y - 5.1 / (4 * np.pi**2) * x**2 + 5 / np.pi * x - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x) + 10 - 0.397887 + 60 * (u[2] - 0.3) ** 2


def hartmann(u):
    rates = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])
    centres = 1e-4 * np.array([[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]])
    return 3.86278 - np.array([1, 1.2, 3, 3.2]) @ np.exp(-(rates * (u[[2, 1, 0]] - centres) ** 2).sum(axis=1))


def ackley(u):
    x = 10 * u - 3
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(np.mean(x**2))) - np.exp(np.mean(np.cos(2 * np.pi * x)))


def rosenbrock(u):
    x = 5 * u - 2
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def levy(u):
    w = 1 + (20 * u - 10) / 4
    inner = np.sum((w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2))
    return np.sin(np.pi * w[0]) ** 2 + inner + (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)


def styblinski_tang(u):
    x = 10 * u - 5
    return np.sum((x**4 - 16 * x**2 + 5 * x) / 2 + 39.16617)


def camel(u):
    x, y = 4 * u[0] - 2, 2 * u[1] - 1
    return (4 - 2.1 * x**2 + x**4 / 3) * x**2 + x * y + (4 * y**2 - 4) * y**2 + 1.0317 + 3 * (u[2] - 0.7) ** 2


def bell(u):
    return 1 - np.exp(-np.sum(((u - [0.65, 0.3, 0.8, 0.4]) / [0.3, 0.35, 0.9, 0.5]) ** 2))


# The function on the unit cube, whose least value is near 0; its inputs, of which the last is whole; its usual size.
REPORTED = {
    "Branin": (branin, 3, 20),
    "Hartmann-3": (hartmann, 3, 2),
    "Ackley-4": (ackley, 4, 5),
    "Rosenbrock-4": (rosenbrock, 4, 200),
}
DEVELOPMENT = {
    "Levy-4": (levy, 4, 15),
    "Styblinski-Tang-3": (styblinski_tang, 3, 60),
    "Camel": (camel, 3, 2),
    "Bell-4": (bell, 4, 1),
}


def value_at(row, function, dims, size):
    shift, stretch, offset = KINDS[row["kind"]]
    u = np.array([*(row[f"x{i}"] for i in range(dims - 1)), row["n"] / TOP])
    u[0] += shift
    return float(stretch * function(u) + offset * size)


def random_rows(names, count, rng):
    fixed = {"n": rng.integers(TOP + 1, size=count), "kind": rng.choice(list(KINDS), count)}
    return pd.DataFrame({name: fixed.get(name, rng.random(count)) for name in names}).to_dict("records")


def ours(names, rows, values, seed):
    ranges = {name: {"n": (0, TOP), "kind": list(KINDS)}.get(name, (0.0, 1.0)) for name in names}
    sheet = pd.DataFrame(rows).assign(result=values)
    return boems_core.suggest(sheet, "result", "minimize", SIZE, ranges, seed=seed).rows[names].to_dict("records")


def scikit_optimize(names, rows, values, seed):
    """Its Gaussian process with expected improvement, and the constant liar of `ask(n)` less that one's last fit."""
    import skopt

    dimensions = [{"n": (0, TOP), "kind": list(KINDS)}.get(name, (0.0, 1.0)) for name in names]
    optimizer = skopt.Optimizer(dimensions, "GP", acq_func="EI", random_state=seed)
    optimizer.tell([[row[name] for name in names] for row in rows], values)
    batch = [optimizer.ask()]
    while len(batch) < SIZE:
        optimizer.tell(batch[-1], min(values))
        batch.append(optimizer.ask())
    return [dict(zip(names, row, strict=True)) for row in batch]


def optuna_tpe(names, rows, values, seed):
    """With the constant liar, which its manual advises for trials in parallel."""
    import optuna
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    fixed = {"n": IntDistribution(0, TOP), "kind": CategoricalDistribution(list(KINDS))}
    ranges = {name: fixed.get(name, FloatDistribution(0, 1)) for name in names}
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, constant_liar=True))
    for row, value in zip(rows, values, strict=True):
        study.add_trial(optuna.trial.create_trial(params=row, distributions=ranges, value=value))
    return [study.ask(ranges).params for _ in range(SIZE)]


ENTRANTS = {
    "boems": ours,
    "skopt": scikit_optimize,
    "optuna": optuna_tpe,
    "random": lambda names, rows, values, seed: random_rows(names, SIZE, np.random.default_rng([seed, 1])),
}


def outcome(entrant, problem, seed, rounds, is_wild):
    """The best result in the sheet at the end, and the CPU seconds of a round. Each round starts from the sheet."""
    names, rng = [*(f"x{i}" for i in range(problem[1] - 1)), "n", "kind"], np.random.default_rng(seed)
    rows, most = random_rows(names, PAST, rng), PAST + ROUNDS * SIZE
    # A trial that diverges is off by 3 to 1,000 times the function's usual size.
    errors = is_wild * (rng.random(most) < 0.2) * problem[2] * 10 ** rng.uniform(0.5, 3, most)

    def results():
        return [value_at(row, *problem) + float(error) for row, error in zip(rows, errors, strict=False)]

    started = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        for turn in range(rounds):
            rows += ENTRANTS[entrant](names, rows, results(), ROUNDS * seed + turn)
    return min(results()), (time.process_time() - started) / rounds


if __name__ == "__main__":
    parser = options(__doc__, data=False)
    parser.add_argument("--only", default=",".join(ENTRANTS), help="entrants, with commas")
    parser.add_argument("--wild", action="store_true", help="a fifth of the trials diverge at random")
    parser.add_argument("--development", action="store_true", help="the functions on which settings were chosen")
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    rounds, seeds = (1, 1) if arguments.quick else (ROUNDS, arguments.seeds)
    lines = []
    for name, problem in (DEVELOPMENT if arguments.development else REPORTED).items():
        first = None
        for entrant in arguments.only.split(","):
            tasks = [(entrant, problem, seed, rounds, arguments.wild) for seed in range(seeds)]
            found = [cached("suggestions", (name, entrant, *t[2:]), lambda t=t: outcome(*t)) for t in tasks]
            best, seconds = np.transpose(found)
            first = best if first is None else first
            figures = (f"{value:.3g}" for value in (np.median(best), best.mean(), best.max(), seconds.mean()))
            lines.append([name, entrant, *figures, int((first < best).sum()), int((first > best).sum())])
    print(table(["", "entrant", "median", "mean", "worst", "seconds a round", "the first is ahead", "behind"], lines))
