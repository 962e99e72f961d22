"""Pictures of a hand-built kernel: its functions, its covariance, its posterior and its evidence."""

from dataclasses import replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from boems_core.gp.model import Model
from boems_core.gp.surface import Z95
from boems_core.kernels.tree import Kernel, leaves
from boems_core.lab.teaching.building import typed
from boems_core.lab.teaching.canvas import DRAWN_X, DRAWN_Y, Canvas
from boems_core.lab.teaching.lessons import LENGTHSCALES, Panel
from boems_core.lab.teaching.sketch import Sketch
from boems_core.plots.fit import BAND, curve_with_band, default_horizon, predicted_against_actual, series_fit
from boems_core.plots.theme import ACCENT, BAD, DATA, GOOD, MODEL, series_color
from boems_core.plots.traces import axis_of, clipped, figure, line, padded, points, rule, shown

_MATRIX_STRIDE = 3
_SURFACE_SIDE = 22
_DIVERGING = [[0, BAD], [0.5, "#F4F4F2"], [1, MODEL]]


def _frame(sketch: Sketch, **layout: Any) -> dict[str, Any]:
    return {"xaxis": axis_of(sketch.canvas.column), "showlegend": False, "margin": {"t": 8}} | layout


def draws_figure(sketch: Sketch, part: Kernel | None = None, first_term: int = 0) -> go.Figure:
    """The axis stays put for ordinary sizes, so that a change of variance shows."""
    canvas, x = sketch.canvas, sketch.prior_grid
    draws, along = sketch.draws(x, part, first_term), shown(canvas.column, x[:, canvas.dim])
    reach = max(DRAWN_Y[1] * canvas.scaling.y_scale, 1.05 * np.abs(draws).max())
    traces = [line(along, draw, series_color(index), width=1.6) for index, draw in enumerate(draws)]
    return figure(traces, canvas.column.name, **_frame(sketch, yaxis={"range": [-reach, reach]}))


def curve_figure(sketch: Sketch) -> go.Figure:
    """The covariance of every place with the middle one."""
    canvas, x = sketch.canvas, sketch.prior_grid
    along, row = shown(canvas.column, x[:, canvas.dim]), sketch.covariance(x)[len(x) // 2]
    yaxis = {"range": padded(min(row.min(), 0), max(row.max(), canvas.scaling.y_scale**2))}
    frame = _frame(sketch, yaxis=yaxis, shapes=[rule(x=along[len(x) // 2])])
    return figure([line(along, row, MODEL)], canvas.column.name, **frame)


def _heatmap(x: Any, y: Any, z: Any) -> dict[str, Any]:
    hover = "%{x}, %{y}: %{z:.3~r}<extra></extra>"
    style = {"colorscale": _DIVERGING, "zmid": 0, "colorbar": {"thickness": 8}, "hovertemplate": hover}
    return {"type": "heatmap", "x": x, "y": y, "z": z.astype(np.float32)} | style


def matrix_figure(sketch: Sketch) -> go.Figure:
    canvas = sketch.canvas
    x = sketch.prior_grid[:: 1 if canvas.column.kind == "category" else _MATRIX_STRIDE]
    along, yaxis = shown(canvas.column, x[:, canvas.dim]), axis_of(canvas.column) | {"autorange": "reversed"}
    return figure([_heatmap(along, along, sketch.covariance(x))], canvas.column.name, **_frame(sketch, yaxis=yaxis))


def surface_figure(sketch: Sketch) -> go.Figure:
    """One function of two inputs."""
    side = np.linspace(*DRAWN_X, _SURFACE_SIDE)
    draw = sketch.draws(np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2))[0]
    trace = _heatmap(side, side, draw.reshape(len(side), -1)) | {"zsmooth": "best", "showscale": False}
    return figure([trace], "input 1", "input 2", **_frame(sketch))


def posterior_figure(sketch: Sketch) -> go.Figure:
    canvas, data = sketch.canvas, sketch.canvas.data
    x = canvas.grid(200 if canvas.is_drawn else 500)
    mean, std = sketch.predict(x)
    limits = list(DRAWN_Y) if canvas.is_drawn else padded(data.y.min(), data.y.max(), 0.3)
    mean, lower, upper = (clipped(values, limits) for values in (mean, mean - Z95 * std, mean + Z95 * std))
    name = "mean" if len(data.inputs) == 1 else "mean, others at their medians"
    traces = [
        *curve_with_band(canvas.column.kind, shown(canvas.column, x[:, canvas.dim]), mean, lower, upper, name, BAND),
        points(
            shown(canvas.column, data.x[:, canvas.dim]),
            data.y,
            ACCENT if canvas.is_drawn else DATA,
            "observations",
            10 if len(data) < 40 else 6 if canvas.is_drawn else 4,
        ),
    ]
    xaxis = axis_of(canvas.column) | ({"range": DRAWN_X} if canvas.is_drawn else {})
    return figure(traces, canvas.column.name, data.target, xaxis=xaxis, yaxis={"range": limits})


def model_figure(model: Model, canvas: Canvas) -> go.Figure:
    """A model that was fitted to a canvas's rows, in the frame of that canvas."""
    if model.dataset.is_series and not canvas.is_drawn:
        return series_fit(model, model.dataset.take(slice(0)), default_horizon(model.dataset))
    if not canvas.is_drawn:
        return predicted_against_actual(model)
    fitted_on = replace(canvas, data=model.dataset, scaling=model.scaling)
    return posterior_figure(Sketch(fitted_on, model.fit.tree, float(model.posterior.variances.min())))


def occam_figure(sketch: Sketch) -> go.Figure:
    """For a sketch of SE alone: the evidence at every lengthscale."""
    tried = [typed(f"SE(lengthscale={value})", sketch.canvas, sketch).evidence for value in LENGTHSCALES]
    fit, complexity, constant = np.transpose(tried)
    total = fit + complexity + constant
    traces = [
        line(LENGTHSCALES, fit, GOOD, "fit", dash="dash"),
        line(LENGTHSCALES, complexity, BAD, "reward for simplicity", dash="dot"),
        line(LENGTHSCALES, total, MODEL, "log marginal likelihood", 3),
    ]
    now = rule(x=leaves(sketch.user_tree)[0]["lengthscale"])
    yaxis = {"range": padded(total[0] - 25, complexity.max())}
    return figure(traces, "lengthscale", xaxis={"type": "log", "dtick": "D2"}, yaxis=yaxis, shapes=[now])


def panel_figure(panel: Panel) -> go.Figure:
    if panel.picture == "draws":
        return draws_figure(panel.sketch, first_term=panel.first_term)
    pictures = {"posterior": posterior_figure, "curve": curve_figure, "matrix": matrix_figure}
    return (pictures | {"surface": surface_figure, "evidence": occam_figure})[panel.picture](panel.sketch)
