"""Forecasts of the monthly M3 series, beside the peers that m3_peers.py has cached.

python benchmarks/m3.py [--quick] [--tuning]
"""

import time

import m3_series
import numpy as np
from harness import cached, options, table
from m3_peers import PEERS

from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.forecast.forecaster import Forecaster
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings

# The start is the first model, fitted with and without the log transform.
OURS = {"BOEMS": None, "its start, with no search": 2}


def forecast(number, budget):
    def compute():
        y, started = m3_series.series(number)[0], time.process_time()
        dataset = Dataset((np.arange(len(y)) / 12)[:, None], y, (Column("year", unit="years"),), time_input=0)
        result = run_search(dataset, SearchSettings(budget=budget))
        predictive = Forecaster(result).predictive(dataset.future_times(m3_series.HORIZON)[:, None])
        return {"forecast": [predictive.mean, *predictive.interval()], "seconds": time.process_time() - started}

    return cached("m3", (number, budget), compute)


def peer_forecast(peer, number):
    def missing():
        raise SystemExit("Run benchmarks/m3_peers.py first, with the same options.")

    return cached("m3_peers", (peer, number), missing)


def means(runs):
    """MASE, MSIS, coverage and seconds."""
    return np.mean([[*m3_series.measures(n, *run["forecast"]), run["seconds"]] for n, run in runs.items()], axis=0)


if __name__ == "__main__":
    parser = options(__doc__, data=False)
    parser.add_argument("--tuning", action="store_true", help="the 150 series on which settings were chosen")
    parser.add_argument("--every", type=int, default=1, help="take only each n-th series")
    arguments = parser.parse_args()
    numbers = (m3_series.TUNING if arguments.tuning else m3_series.REPORTED)[
        : 5 if arguments.quick else None : arguments.every
    ]
    methods = {name: {n: forecast(n, budget) for n in numbers} for name, budget in OURS.items()}
    methods |= {peer: {n: peer_forecast(peer, n) for n in numbers[::stride]} for peer, stride in PEERS.items()}
    rows = []
    for name, runs in methods.items():
        own, reference = means(runs), means({n: methods["AutoETS"][n] for n in runs})
        rows.append([name, len(runs), own[0], own[0] / reference[0], own[1], own[1] / reference[1], *own[2:]])
    print(table(["", "series", "MASE", "of AutoETS's", "MSIS", "of AutoETS's", "coverage", "seconds"], rows))
