"""Strategies, or optimizers, side by side."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from boems_core.base.arrays import Floats
from boems_core.kernels.tree import size
from boems_core.plots.evidence import SCORE_AXES, score_range
from boems_core.plots.theme import MODEL, MUTED, escape, kernel_color, strategy_color
from boems_core.plots.traces import Trace, band, bars, figure, line, points, rule, whole_ticks
from boems_core.runs.comparing.standings import Standings, base_kernel_shares

_DASHES = ("solid", "dash", "dot", "dashdot")


def median_with_band(x: Floats, curves: Floats, color: str, name: str, dash: str = "solid") -> list[Trace]:
    """`curves` is (seeds, points). The band holds the middle half of the seeds."""
    with warnings.catch_warnings(action="ignore"):  # before any seed has a value
        low, middle, high = np.nanquantile(curves, [0.25, 0.5, 0.75], axis=0)
    group: Trace = {"legendgroup": name, "shape": "hv"}
    return [*band(x, low, high, color, **group), line(x, middle, color, name, dash=dash, **group)]


def _style(standings: Standings, entrant: int) -> tuple[str, str, str]:
    """A strategy keeps its colour, so a second entrant with the same one is dashed."""
    strategies = [settings.strategy for _, settings in standings.log.settings.entrants]
    dash = _DASHES[strategies[:entrant].count(strategies[entrant]) % len(_DASHES)]
    return strategy_color(strategies[entrant]), standings.labels[entrant], dash


def race_figure(standings: Standings, dataset: int, by_seconds: bool) -> go.Figure:
    """Each entrant's highest score so far on the `dataset` at that place, against evaluations or seconds."""
    traces, medians = [], [np.empty(0)]
    for entrant in range(len(standings.labels)):
        axis, curves = standings.curves(dataset, entrant, by_seconds)
        if len(axis):
            traces += median_with_band(axis, curves, *_style(standings, entrant))
            medians.append(traces[-1]["y"])
    settings = standings.log.settings
    if by_seconds:
        xaxis: Trace = {"range": [0, settings.seconds]} if standings.is_timed else {"rangemode": "tozero"}
    else:
        xaxis = {"rangemode": "tozero"} if standings.is_timed else {"range": [1, max(settings.budget, 2)]}
        xaxis |= whole_ticks(max(map(len, medians)) if standings.is_timed else settings.budget)
    yaxis = {"range": score_range(np.concatenate(medians), 0.15)}
    x, y = "seconds" if by_seconds else "evaluations", SCORE_AXES[settings.entrants[0][1].score]
    return figure(traces, x, y, xaxis=xaxis, yaxis=yaxis)


def differences_figure(differences: pd.DataFrame) -> go.Figure:
    """Of one dataset's rows of `paired_differences`."""
    pairs = [escape(f"{a} − {b}") for a, b in zip(differences["first"], differences["second"], strict=True)]
    mean = differences["first − second"].to_numpy()
    margin = {"array": np.nan_to_num(differences["upper"].to_numpy() - mean), "color": MODEL}
    hover = "%{y}: %{x:.3~r}<extra></extra>"
    trace = points(mean, pairs, MODEL, size=9, error_x=margin, hovertemplate=hover)
    yaxis = {"autorange": "reversed", "type": "category"}
    return figure([trace], "difference in the final score, with its 95% interval", yaxis=yaxis, shapes=[rule(x=0)])


def sizes_figure(standings: Standings) -> go.Figure:
    """The mean size of each entrant's kernels, by evaluation."""
    traces = []
    for entrant in range(len(standings.labels)):
        if evaluations := standings.evaluations_of(entrant):
            steps, sizes = np.array([(e.index, size(e.tree)) for e in evaluations]).T
            color, name, dash = _style(standings, entrant)
            means = np.bincount(steps, sizes) / np.bincount(steps)
            traces.append(line(1 + np.arange(len(means)), means, color, name, dash=dash))
    xaxis = whole_ticks(max((len(trace["x"]) for trace in traces), default=0))
    return figure(traces, "evaluations", "mean number of base kernels", xaxis=xaxis, yaxis={"rangemode": "tozero"})


def _stacked(labels: list[str], parts: dict[str, tuple[str, Any]], title: str, **xaxis: str) -> go.Figure:
    names = [escape(label) for label in labels]
    hover = "%{x:.3~r}<extra>%{fullData.name}</extra>"
    traces = [bars(x, names, color, name, orientation="h", hovertemplate=hover) for name, (color, x) in parts.items()]
    yaxis = {"autorange": "reversed", "type": "category"}
    return figure(traces, title, xaxis=xaxis, yaxis=yaxis, barmode="stack", legend={"traceorder": "normal"})


def usage_figure(standings: Standings) -> go.Figure:
    """A bar for each entrant, divided by the base kernels that it tried."""
    shares = [base_kernel_shares(standings.evaluations_of(i)) for i in range(len(standings.labels))]
    names = dict.fromkeys(name for own in shares for name in own)
    parts = {name: (kernel_color(name), [own.get(name, 0.0) for own in shares]) for name in names}
    return _stacked(standings.labels, parts, "share of the base kernels tried", tickformat=".0%")


def time_figure(by_search: pd.DataFrame) -> go.Figure:
    """A bar for each entrant, of its seconds in fitting and in choosing. `by_search` is `Standings.by_search`."""
    means = by_search.groupby("strategy", sort=False)[["seconds fitting", "seconds choosing"]].mean()
    parts = {"fitting": (MODEL, means.iloc[:, 0].to_numpy()), "choosing": (MUTED, means.iloc[:, 1].to_numpy())}
    return _stacked(list(means.index), parts, "mean seconds for each search")
