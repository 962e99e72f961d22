"""A tuning run's race, and its trials along each parameter."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from boems_core.base.arrays import Floats
from boems_core.base.numerals import numeral
from boems_core.lab.bayesopt.methods import METHODS
from boems_core.lab.bayesopt.space import Range
from boems_core.lab.bayesopt.trials import best_so_far
from boems_core.lab.tune.result import TuningResult
from boems_core.plots.evidence import score_range
from boems_core.plots.theme import method_color
from boems_core.plots.traces import Trace, clipped, figure, line, padded, points_within, rule, whole_ticks

_LOSS = "cross-validated mean squared error"
_WORST_SHOWN = 3  # times the lowest loss. A third of a model's trials may be thousands of times as bad


def _loss_range(result: TuningResult) -> list[float]:
    """Up to the typical loss, and to the defaults' with room for its label."""
    losses = np.array([trial.loss for trial in result.scored], dtype=float)
    high, low = (-end for end in score_range(-np.minimum(losses, _WORST_SHOWN * losses.min(initial=np.inf) or np.inf)))
    default = result.default_loss
    return [low, high] if default is None or not result.scored else padded(min(low, default), max(high, default), 0.1)


def _loss_axis(limits: list[float]) -> dict[str, object]:
    """Written out, because Plotly's µ and B are no way to read an error."""
    return {"range": limits, "tickformat": ",.5~r"}


def _trial_points(x: Sequence[object], losses: Floats, limits: list[float], method: str) -> list[Trace]:
    name = METHODS[method].title
    labels = [f"{name}: {numeral(loss, 5) if np.isfinite(loss) else 'failed'}" for loss in losses]
    traces = points_within(x, losses, limits, method_color(method), name, 6, hovertext=labels)
    return [trace | {"legendgroup": name, "showlegend": False} for trace in traces]


def tuning_race(result: TuningResult) -> go.Figure:
    """Each method's trials, and its lowest error so far."""
    traces, limits = [], _loss_range(result)
    for method, trials in result.by_method.items():
        steps, losses = list(range(1, len(trials) + 1)), [trial.loss for trial in trials]
        lowest, name = clipped(best_so_far(losses, "minimize"), limits), METHODS[method].title
        traces.append(line(steps, lowest, method_color(method), name, 2.5, shape="hv", legendgroup=name))
        traces += [one | {"opacity": 0.5} for one in _trial_points(steps, np.array(losses, float), limits, method)]
    default = [] if result.default_loss is None else [rule(y=result.default_loss, label="default settings")]
    most = max([result.log.settings.budget, *map(len, result.by_method.values())])
    xaxis = {"range": [0.5, most + 0.5]} | whole_ticks(most)
    return figure(traces, "trials", _LOSS, xaxis=xaxis, yaxis=_loss_axis(limits), shapes=default)


def slice_figure(result: TuningResult, name: str) -> go.Figure:
    """Every trial's error against the parameter with this `name`."""
    parameter, limits, traces = dict(result.log.settings.space.items())[name], _loss_range(result), []
    for method, trials in result.by_method.items():
        losses = np.array([trial.loss for trial in trials], float)
        traces += _trial_points([trial.parameters[name] for trial in trials], losses, limits, method)
    xaxis = {}
    if isinstance(parameter, Range) and parameter.log:
        xaxis = {"type": "log", "dtick": 1 if parameter.high > 50 * parameter.low else "D2", "tickformat": "~g"}
    return figure(traces, name, "error", xaxis=xaxis, yaxis=_loss_axis(limits), showlegend=False, margin={"t": 8})
