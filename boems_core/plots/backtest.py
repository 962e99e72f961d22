"""A backtest's errors by how far ahead they were made, and the tables of a test."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from boems_core.dataset.dataset import Dataset
from boems_core.forecast.backtest import Tested, rmse_by_step
from boems_core.forecast.holdout import OURS, Outcomes
from boems_core.plots.theme import series_color
from boems_core.plots.traces import figure, line


def backtest_figure(tested: Sequence[Tested]) -> go.Figure:
    traces = [
        line(1 + np.arange(len(errors)), errors, series_color(place), name, 3 if name == OURS else 1.5)
        | {"mode": "lines+markers" if len(errors) <= 36 else "lines"}
        for place, (name, errors) in enumerate(rmse_by_step(tested).items())
    ]
    return figure(traces, "steps ahead", "RMSE over the origins", yaxis={"rangemode": "tozero"})


def outcomes_table(outcomes: Mapping[str, Outcomes]) -> pd.DataFrame:
    """A row for each method, as the page, the report and the downloads have it."""
    summaries = {name: one.summary() for name, one in outcomes.items()}
    return pd.DataFrame(
        {
            "method": name,
            "RMSE": one["rmse"],
            "negative log density": one["nlpd"],
            "% in the 95% band": 100 * one["coverage"],
            "rows": len(outcomes[name].errors),
        }
        for name, one in summaries.items()
    )


def origins_table(tested: Sequence[Tested], dataset: Dataset) -> pd.DataFrame:
    time = dataset.inputs[dataset.time_input or 0]
    return pd.DataFrame(
        {
            "origin": time.format_value(one.time),
            "steps ahead": int(one.steps.max()),
            "RMSE": one.outcomes[OURS].rmse,
            "best kernel": one.kernel,
        }
        for one in tested
    )
