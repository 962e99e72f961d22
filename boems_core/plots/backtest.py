"""A backtest's errors by how far ahead they were made."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from boems_core.forecast.backtest import Tested, rmse_by_step
from boems_core.forecast.holdout import OURS
from boems_core.plots.theme import series_color
from boems_core.plots.traces import figure, line


def backtest_figure(tested: Sequence[Tested]) -> go.Figure:
    traces = [
        line(1 + np.arange(len(errors)), errors, series_color(place), name, 3 if name == OURS else 1.5)
        | {"mode": "lines+markers" if len(errors) <= 36 else "lines"}
        for place, (name, errors) in enumerate(rmse_by_step(tested).items())
    ]
    return figure(traces, "steps ahead", "RMSE over the origins", yaxis={"rangemode": "tozero"})
