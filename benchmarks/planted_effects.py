"""Effects planted in hourly series: whether they are found, and whether the band of a what-if holds the truth."""

from functools import partial

import numpy as np
import pandas as pd
from harness import cached, options, table
from scipy.signal import lfilter

from boems_core import search_kernels

AHEAD, FOUND_FROM = 24, 0.8  # the share of the variance of a what-if's rows that its estimate has to explain
EFFECTS = {
    "U": lambda x, hours, lag: 0.7 * x**2,
    "threshold": lambda x, hours, lag: 1.5 * np.maximum(x - 0.3, 0),
    "delay": lambda x, hours, lag: np.roll(x, lag),
    "by the hour": lambda x, hours, lag: x * (1 + np.sin(2 * np.pi * hours / 24)) / 1.5,
}


def planted(kind, rows, seed, budget):
    rng, hours = np.random.default_rng([rows, seed, len(kind)]), np.arange(rows + AHEAD)
    driver, idle, level = lfilter([0.44], [1, -0.9], rng.normal(size=(3, len(hours))))
    effect = partial(EFFECTS[kind], hours=hours, lag=int(rng.integers(1, 15)))
    y = 20 + np.cos(2 * np.pi * hours / 24) + 0.5 * level + effect(driver) + rng.normal(0, 0.3, len(hours))
    x = pd.DataFrame(
        {"time": pd.date_range("2024-03-04", periods=len(hours), freq="h"), "driver": driver, "idle": idle}
    )
    run = search_kernels(x[:rows], y[:rows], budget=budget, workers=1, progress=False)
    other = np.append(driver[:rows], rng.permutation(np.linspace(-1.5, 1.5, AHEAD)))
    found = run.what_if(x.assign(driver=other)[rows:], x[rows:])
    truth, named = (effect(other) - effect(driver))[rows:], run.inputs.query("clear").index
    errors, total = found.table["difference"] - truth, found.total
    return {
        "found": "driver" in named and np.mean(errors**2) < (1 - FOUND_FROM) * np.mean(truth**2),
        "idle named": "idle" in named,
        "rows held": np.mean((found.table["lower"] - 1e-6 <= truth) & (truth <= found.table["upper"] + 1e-6)),
        "total held": total.lower <= truth.sum() <= total.upper,
    }


def main():
    parser = options(__doc__, data=False)
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 2_000, 10_000])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--budget", type=int)
    asked = parser.parse_args()
    sizes, seeds, budget = ([300], 1, 2) if asked.quick else (asked.rows, asked.seeds, asked.budget)
    cases = [(kind, rows, seed, budget) for rows in sizes for kind in EFFECTS for seed in range(seeds)]
    found = pd.DataFrame(cached("planted_effects", case, partial(planted, *case)) for case in cases).astype(float)
    groups = [*found.groupby(np.array([f"{kind}, {rows:,}" for kind, rows, *_ in cases])), ("all", found)]
    print(table(["effect, rows", *found], [[name, *group.mean()] for name, group in groups]))


if __name__ == "__main__":
    main()
