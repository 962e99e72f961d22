"""Simulated daily series with each kind of noise: which likelihood a default search chooses, and how its bands hold.

A band of counts, or of amounts with zeros, is judged by randomized quantiles.
"""

import time

import numpy as np
import pandas as pd
from harness import cached, options, table

from boems_core.forecast.forecaster import Forecaster
from boems_core.reading.files.source import Arrays
from boems_core.reading.loading import load_dataset
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings

ROWS, AHEAD = 300, 100
LEVELS = np.array([0.5, 0.8, 0.95, 0.99])


def rain(rng, signal, days):
    return np.round((rng.random(len(days)) < 0.35 + 0.08 * signal) * rng.gamma(0.8, 7, len(days)), 1)


KINDS = {
    "normal": ("gaussian", lambda rng, signal, days: 5 * signal + rng.normal(0, 2, len(days))),
    "Student's t, 3 degrees": ("heavy-tailed", lambda rng, signal, days: 5 * signal + 2 * rng.standard_t(3, len(days))),
    "spikes on 5% of days": (
        "heavy-tailed",
        lambda rng, signal, days: (
            5 * signal + rng.normal(0, 2, len(days)) + (rng.random(len(days)) < 0.05) * rng.uniform(20, 60, len(days))
        ),
    ),
    "Poisson": ("counts", lambda rng, signal, days: rng.poisson(4 * np.exp(0.5 * signal))),
    "negative binomial": (
        "counts",
        lambda rng, signal, days: rng.negative_binomial(2, 2 / (2 + 8 * np.exp(0.5 * signal))),
    ),
    "counts, mostly zero": (
        "counts",
        lambda rng, signal, days: rng.negative_binomial(1, 1 / (1 + 0.2 * np.exp(0.5 * signal))),
    ),
    "rain": ("amounts", rain),
    "a direction": ("circular", lambda rng, signal, days: np.degrees(rng.vonmises(0.3 * signal, 4)) % 360),
    "grows with the level": (
        "changing",
        lambda rng, signal, days: 5 * signal + rng.normal(0, 2 * np.exp(0.5 * signal)),
    ),
    "larger at weekends": ("changing", lambda rng, signal, days: 5 * signal + rng.normal(0, 1.5 + 3 * (days % 7 > 4))),
    "shrinks over time": (
        "changing",
        lambda rng, signal, days: 5 * signal + rng.normal(0, 1 + 3 / (1 + np.exp((days - 130) / 25))),
    ),
}


def simulated(kind, seed):
    """A weekly cycle and a slow wander that returns, with a standard deviation of about 1."""
    rng, days = np.random.default_rng([seed, list(KINDS).index(kind)]), np.arange(ROWS + AHEAD)
    wander = np.convolve(rng.normal(size=len(days) + 99), 0.9 ** np.arange(100), "valid") * rng.uniform(0, 0.15)
    week = rng.normal(size=7)
    signal = ((week - week.mean()) / week.std())[days % 7] + wander
    return pd.date_range("2023-01-02", periods=len(days)), KINDS[kind][1](rng, signal, days).astype(float)


def trial(kind, seed):
    (dates, y), started = simulated(kind, seed), time.process_time()
    run = run_search(load_dataset(Arrays(dates[:ROWS], y[:ROWS])), SearchSettings())
    predictive = Forecaster(run).predictive(run.dataset.future_times(AHEAD)[:, None])
    future = predictive.nearest(y[ROWS:])
    below, up_to = predictive.cdf(future - 1e-9), predictive.cdf(future)
    quantiles = below + np.random.default_rng(seed).random(AHEAD) * (up_to - below)
    held = np.mean(np.abs(quantiles - 0.5) <= LEVELS[:, None] / 2, axis=1)
    return {"chosen": run.best.likelihood, "held": held, "seconds": time.process_time() - started}


def main():
    parser = options(__doc__, data=False)
    parser.add_argument("--seeds", type=int, nargs=2, default=[100, 120], help="0 to 99 are for tuning")
    parser.add_argument("--only", default="")
    arguments, rows = parser.parse_args(), []
    seeds = range(*arguments.seeds)[: 1 if arguments.quick else None]
    for kind in [kind for kind in KINDS if arguments.only in kind][: 1 if arguments.quick else None]:
        runs = pd.DataFrame([cached("likelihoods", [kind, s], lambda k=kind, s=s: trial(k, s)) for s in seeds])
        others = runs.chosen[runs.chosen != KINDS[kind][0]].value_counts().to_dict()
        right = f"{len(runs) - sum(others.values())} of {len(runs)}"
        rows.append([kind, right, *np.mean(runs.held.tolist(), axis=0), runs.seconds.mean(), others or ""])
    print(table(["noise", "right", *(f"{level:.0%}" for level in LEVELS), "seconds", "else"], rows))


if __name__ == "__main__":
    main()
