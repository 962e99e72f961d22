"""A backtest's errors by how far ahead they were made, and the tables of a test."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from boems_core.data.dataset import Dataset
from boems_core.forecast.backtest import Tested, by_step, pooled
from boems_core.forecast.holdout import OURS, Outcomes, best_baseline
from boems_core.plots.theme import series_color
from boems_core.plots.traces import figure, line
from boems_core.runs.updating.record import Update


def backtest_figure(tested: Sequence[Tested]) -> go.Figure:
    steps = by_step(tested)
    traces = [
        line(
            np.array(list(steps)),
            np.array([one[name].rmse for one in steps.values()]),
            series_color(place),
            name,
            3 if name == OURS else 1.5,
        )
        | {"mode": "lines+markers" if len(steps) <= 36 else "lines"}
        for place, name in enumerate(pooled(tested))
    ]
    return figure(traces, "steps ahead", "RMSE over the origins", yaxis={"rangemode": "tozero"})


def groups_backtest_figure(by_horizon: pd.DataFrame) -> go.Figure:
    steps, ours, theirs = by_horizon.iloc[:, :3].to_numpy().T
    traces = [line(steps, ours, series_color(0), OURS, 3), line(steps, theirs, series_color(1), "Best baseline", 1.5)]
    mode = {"mode": "lines+markers" if len(steps) <= 36 else "lines"}
    return figure([trace | mode for trace in traces], "steps ahead", "relative RMSE", yaxis={"rangemode": "tozero"})


def horizons_table(tested: Sequence[Tested]) -> pd.DataFrame:
    """Each method's RMSE, and our band's coverage."""
    return pd.DataFrame(
        {"steps ahead": step}
        | {name: one.rmse for name, one in outcomes.items()}
        | {"% in the 95% band": 100 * outcomes[OURS].covered.mean()}
        for step, outcomes in by_step(tested).items()
    )


def updates_table(updates: Sequence[Update]) -> pd.DataFrame:
    """How each earlier forecast did, the oldest first."""

    def row(update: Update) -> dict[str, object]:
        found: dict[str, object] = {"tested on": update.span, "rows added": update.added, "revised": update.revised}
        if outcomes := update.outcomes:
            found |= {
                "RMSE": outcomes[OURS].rmse,
                "baseline RMSE": outcomes[best_baseline(outcomes)].rmse,
                "% in the 95% band": 100 * outcomes[OURS].covered.mean(),
                "forecast total": update.forecast_total,
                "actual total": update.total,
            }
        return found | {"kernel before": update.kernel_before}

    return pd.DataFrame(map(row, updates))


def revisions_table(update: Update) -> pd.DataFrame:
    return pd.DataFrame(update.revisions, columns=["row", "before", "now"])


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
