"""One fit and forecast by Prophet or statsforecast, for daily_speed.py to time. It runs in their environment.

python benchmarks/daily_peers.py Prophet|statsforecast FILE HORIZON
"""

import sys

import pandas as pd

if __name__ == "__main__":
    tool, file, horizon = sys.argv[1], sys.argv[2], int(sys.argv[3])
    frame = pd.read_csv(file, header=0, names=["ds", "y"], parse_dates=["ds"])
    if tool == "Prophet":
        from prophet import Prophet

        model = Prophet().fit(frame)
        model.predict(model.make_future_dataframe(horizon, include_history=False))
    else:
        from statsforecast.models import MSTL

        y = frame.set_index("ds")["y"].asfreq("D").interpolate().to_numpy()
        MSTL([season for season in (7, 365) if len(y) > 2 * season]).forecast(y, horizon, level=[95])
