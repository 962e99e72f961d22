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
from boems_core.lab.teaching.lessons import LENGTHSCALES, MOVED_ROW, Panel
from boems_core.lab.teaching.sketch import Sketch
from boems_core.plots.fit import BAND, curve_with_band, fit_figure
from boems_core.plots.prior import heatmap_figure, row_figure, samples_figure
from boems_core.plots.theme import ACCENT, BAD, DATA, GOOD, MODEL
from boems_core.plots.traces import axis_of, clipped, figure, line, padded, points, rule, shown

_MATRIX_STRIDE = 3
_SURFACE_SIDE = 22


def _frame(sketch: Sketch, **layout: Any) -> dict[str, Any]:
    return {"xaxis": axis_of(sketch.canvas.column), "showlegend": False, "margin": {"t": 8}} | layout


def draws_figure(sketch: Sketch, part: Kernel | None = None, first_term: int = 0) -> go.Figure:
    """The axis stays put for ordinary sizes, so that a change of variance shows."""
    canvas, x = sketch.canvas, sketch.prior_grid
    draws, along = sketch.draws(x, part, first_term), shown(canvas.column, x[:, canvas.dim])
    reach = max(DRAWN_Y[1] * canvas.scaling.y_scale, 1.05 * np.abs(draws).max())
    return samples_figure(along, draws, canvas.column.name, **_frame(sketch, yaxis={"range": [-reach, reach]}))


def curve_figure(sketch: Sketch) -> go.Figure:
    """The covariance of every place with the middle one."""
    canvas, x = sketch.canvas, sketch.prior_grid
    along, matrix, at = shown(canvas.column, x[:, canvas.dim]), sketch.covariance(x), len(x) // 2
    yaxis = {"range": padded(min(matrix[at].min(), 0), max(matrix[at].max(), canvas.scaling.y_scale**2))}
    return row_figure(along, matrix, at, canvas.column.name, **_frame(sketch, yaxis=yaxis))


def matrix_figure(sketch: Sketch) -> go.Figure:
    """The covariance of every place with every other."""
    canvas = sketch.canvas
    x = sketch.prior_grid[:: 1 if canvas.column.kind == "category" else _MATRIX_STRIDE]
    along, yaxis = shown(canvas.column, x[:, canvas.dim]), axis_of(canvas.column) | {"autorange": "reversed"}
    return heatmap_figure(along, sketch.covariance(x), canvas.column.name, **_frame(sketch, yaxis=yaxis))


def surface_figure(sketch: Sketch) -> go.Figure:
    """One function of two inputs."""
    side = np.linspace(*DRAWN_X, _SURFACE_SIDE)
    draw = sketch.draws(np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2))[0]
    return heatmap_figure(side, draw.reshape(len(side), -1), "input 1", "input 2", smooth=True, **_frame(sketch))


def posterior_figure(sketch: Sketch) -> go.Figure:
    """The sketch's observations, with its mean and band at exactly its values."""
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
    if not canvas.is_drawn:
        return fit_figure(model)
    fitted_on = replace(canvas, data=model.dataset, scaling=model.scaling)
    return posterior_figure(Sketch(fitted_on, model.fit.tree, float(model.posterior.variances.min())))


def dragging_figure(model: Model, canvas: Canvas) -> go.Figure:
    """A model of a drawn canvas under its own likelihood. The row `MOVED_ROW` is the handle for a drag."""
    data, grid = model.dataset, canvas.grid(200)
    x, predictive, is_moved = data.x[:, 0], model.predictive(grid), np.arange(len(data)) == MOVED_ROW
    color, name = (BAD, "an outlier: drag it") if model.outliers[MOVED_ROW] else (ACCENT, "drag this point")
    traces = [
        *curve_with_band("number", grid[:, 0], predictive.mean, *predictive.interval(), "mean", BAND),
        points(x[~is_moved], data.y[~is_moved], DATA, size=5),
        points(x[is_moved].tolist(), data.y[is_moved].tolist(), color, name, 18, meta="handle"),
    ]
    return figure(traces, canvas.column.name, data.target, xaxis={"range": DRAWN_X}, yaxis={"range": DRAWN_Y})


def occam_figure(sketch: Sketch) -> go.Figure:
    """For a sketch of SE alone: the evidence at every lengthscale."""
    tried = [typed(f"SE(lengthscale={value})", sketch.canvas, sketch).evidence for value in LENGTHSCALES]
    fit, simplicity = np.transpose([evidence.in_two for evidence in tried])
    total = fit + simplicity
    traces = [
        line(LENGTHSCALES, fit, GOOD, "fit", dash="dash"),
        line(LENGTHSCALES, simplicity, BAD, "reward for simplicity", dash="dot"),
        line(LENGTHSCALES, total, MODEL, "log marginal likelihood", 3),
    ]
    now = rule(x=leaves(sketch.user_tree)[0]["lengthscale"])
    yaxis = {"range": padded(total[0] - 25, max(simplicity.max(), 0))}
    return figure(traces, "lengthscale", xaxis={"type": "log", "dtick": "D2"}, yaxis=yaxis, shapes=[now])


def panel_figure(panel: Panel) -> go.Figure:
    """The picture that a lesson's `panel` names."""
    if panel.model:
        return dragging_figure(panel.model, panel.sketch.canvas)
    if panel.picture == "draws":
        return draws_figure(panel.sketch, first_term=panel.first_term)
    pictures = {"posterior": posterior_figure, "curve": curve_figure, "matrix": matrix_figure}
    return (pictures | {"surface": surface_figure, "evidence": occam_figure})[panel.picture](panel.sketch)
