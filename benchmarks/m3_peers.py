"""statsforecast's forecasts of the M3 series, for m3.py. It needs an older pandas, so it has its own Python.

python benchmarks/m3_peers.py [--quick] [--tuning]
"""

import time
import warnings

import m3_series
from harness import cached, options

# AutoARIMA is slow, so it gets every fifth series.
PEERS = {"AutoETS": 1, "AutoTheta": 1, "AutoARIMA": 5}


def forecast(peer, number):
    from statsforecast import models

    started = time.process_time()
    model = getattr(models, peer)(season_length=m3_series.SEASON)
    with warnings.catch_warnings(action="ignore"):
        result = model.forecast(m3_series.series(number)[0], m3_series.HORIZON, level=[95])
    bands = [list(map(float, result[name])) for name in ("mean", "lo-95", "hi-95")]
    return {"forecast": bands, "seconds": time.process_time() - started}


if __name__ == "__main__":
    parser = options(__doc__, data=False)
    parser.add_argument("--tuning", action="store_true", help="the 150 series on which settings were chosen")
    arguments = parser.parse_args()
    numbers = m3_series.TUNING if arguments.tuning else m3_series.REPORTED
    for peer, stride in PEERS.items():
        for number in numbers[: 5 if arguments.quick else None : stride]:
            cached("m3_peers", (peer, number), lambda peer=peer, number=number: forecast(peer, number))
