"""A tuning run's race, and its trials along each parameter."""

import numpy as np
import plotly.graph_objects as go

from boems_core.lab.bayesopt.methods import METHODS
from boems_core.lab.bayesopt.space import Range
from boems_core.lab.bayesopt.trials import best_so_far
from boems_core.lab.tune.result import TuningResult
from boems_core.plots.evidence import score_range
from boems_core.plots.theme import method_color
from boems_core.plots.traces import figure, line, padded, points, rule

_LOSS = "cross-validated mean squared error"


def _loss_range(result: TuningResult) -> list[float]:
    """Up to the typical loss, and to the defaults' with room for its label."""
    high, low = (-end for end in score_range(-np.array([trial.loss for trial in result.scored], dtype=float)))
    default = result.default_loss
    return [low, high] if default is None or not result.scored else padded(min(low, default), max(high, default), 0.1)


def _loss_axis(result: TuningResult) -> dict[str, object]:
    """Written out, because Plotly's µ and B are no way to read an error."""
    return {"range": _loss_range(result), "tickformat": ",.5~r"}


def tuning_race(result: TuningResult) -> go.Figure:
    """Each method's trials, and its lowest error so far."""
    traces = []
    for method, trials in result.by_method.items():
        steps, losses = 1 + np.arange(len(trials)), [trial.loss for trial in trials]
        color, name = method_color(method), METHODS[method].title
        traces.append(line(steps, best_so_far(losses, "minimize"), color, name, 2.5, shape="hv", legendgroup=name))
        traces.append(points(steps, losses, color, name, 6, opacity=0.5, legendgroup=name, showlegend=False))
    default = [] if result.default_loss is None else [rule(y=result.default_loss, label="default settings")]
    most = max([result.log.settings.budget, *map(len, result.by_method.values())])
    xaxis = {"range": [0.5, most + 0.5]} | ({"dtick": 1} if most < 12 else {})
    return figure(traces, "trials", _LOSS, xaxis=xaxis, yaxis=_loss_axis(result), shapes=default)


def slice_figure(result: TuningResult, name: str) -> go.Figure:
    """Every trial's error against the parameter with this `name`."""
    parameter = dict(result.log.settings.space.items())[name]
    traces = [
        points(
            [t.parameters[name] for t in trials],
            [t.loss for t in trials],
            method_color(method),
            METHODS[method].title,
            6,
        )
        for method, trials in result.by_method.items()
    ]
    xaxis = {}
    if isinstance(parameter, Range) and parameter.log:
        xaxis = {"type": "log", "dtick": 1 if parameter.high > 50 * parameter.low else "D2"}
    yaxis = _loss_axis(result)
    return figure(traces, name, "error", xaxis=xaxis, yaxis=yaxis, showlegend=False, margin={"t": 8})
