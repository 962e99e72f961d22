"""Whether forecasts gain by averaging over each model's parameters too. The folder is that of forecasts.py.

Each member of the forecast is replaced by 8 states of a Metropolis chain that starts at its mode.
"""

import time
from functools import cached_property

import m3_series
import numpy as np
import pandas as pd
from forecasts import QUANTILES
from harness import cached, options, table

from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.forecast.averaging import Member
from boems_core.forecast.forecaster import Forecaster
from boems_core.gp.surface import Surface
from boems_core.reading.loading import load_dataset
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings

STATES, BUDGET, MOST_ROWS = 8, 20, 1_100


def chain(model, rng, thinning):
    """Its steps keep the Laplace approximation as it is, so it mixes quickly where that is good."""
    posterior = Surface(model)
    factor = np.linalg.cholesky(posterior.covariance)

    def excess(white):
        return posterior.log_posterior(posterior.mode + factor @ white) + 0.5 * white @ white

    here = np.zeros(len(factor))
    height = excess(here)
    for _ in range(STATES):
        for _ in range(thinning):
            there = 0.85 * here + np.sqrt(1 - 0.85**2) * rng.normal(size=len(here))
            if np.log(rng.random()) < (other := excess(there)) - height:
                here, height = there, other
        yield posterior.model_at(posterior.mode + factor @ here)


class Averaged(Forecaster):
    def __init__(self, result, usual):
        super().__init__(result)
        self._usual = usual
        self.members = [Member(one, weight / STATES) for one, weight in usual.members for _ in range(STATES)]
        self.widenings = [one for one in usual.widenings for _ in range(STATES)] if self.dataset.is_series else []

    @cached_property
    def models(self):
        rng, thinning = np.random.default_rng(0), 12 if len(self.dataset) < 300 else 5
        return [state for model in self._usual.models for state in chain(model, rng, thinning)]


def compared(past, x, y, **settings):
    result = run_search(past, SearchSettings(budget=BUDGET, **settings))
    usual, found = Forecaster(result), {}
    for name, forecaster in {"mode": usual, "averaged": Averaged(result, usual)}.items():
        started = time.process_time()
        predictive = forecaster.predictive(x)
        errors = y - np.array([predictive.quantile(level) for level in QUANTILES])
        found[name] = {
            "pinball": np.maximum(QUANTILES[:, None] * errors, (QUANTILES[:, None] - 1) * errors).mean(),
            "error": np.abs(y - predictive.mean).mean(),
            "seconds": time.process_time() - started,
            "coverage": np.mean((errors[0] >= 0) & (errors[-1] <= 0)),
        }
    return found


def m3(number):
    y, later = m3_series.series(number)
    past = Dataset((np.arange(len(y)) / 12)[:, None], y, (Column("year", unit="years"),), time_input=0)
    return compared(past, past.future_times(len(later))[:, None], later)


def everyday(folder, task):
    whole = load_dataset(folder / f"{task.series}.csv")
    past, future = whole.take(slice(-task.horizon)), whole.take(slice(-task.horizon, None))
    return compared(past, future.x, future.y, holidays=task.country or None)


def row_of(name, runs):
    mode, averaged = (pd.DataFrame(run[way] for run in runs) for way in ("mode", "averaged"))
    logs = np.log(averaged / mode)[["pinball", "error", "seconds"]]
    ratios = [f"{np.exp(one.mean()):.3f} ± {np.exp(one.mean()) * one.sem():.3f}" for _, one in logs.items()]
    return [name, len(runs), *ratios, mode.coverage.mean(), averaged.coverage.mean()]


if __name__ == "__main__":
    arguments = options(__doc__).parse_args()
    tasks, some = (
        pd.read_csv(arguments.data / "tasks.csv", keep_default_na=False),
        slice(2 if arguments.quick else None),
    )
    short = list(tasks[tasks.rows <= MOST_ROWS].sort_values("rows").itertuples())
    parts = {
        "M3": [cached("parameter_doubt", [n], lambda n=n: m3(n)) for n in m3_series.TUNING[::2][some]],
        "everyday": [
            cached("parameter_doubt", [task.series], lambda t=task: everyday(arguments.data, t)) for task in short[some]
        ],
    }
    header = ["averaged over mode", "series", "pinball", "error", "seconds", "coverage, mode", "averaged"]
    print(table(header, [row_of(name, runs) for name, runs in parts.items()]))
