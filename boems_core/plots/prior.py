"""Pictures of a kernel that has seen no data, from its numbers."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from boems_core.base.arrays import Floats
from boems_core.plots.theme import BAD, MODEL, escape, series_color
from boems_core.plots.traces import figure, line, rule


def _titled(title: str) -> dict[str, Any]:
    return {"title": {"text": escape(title)}, "margin": {"t": 48}, "showlegend": False}


def samples_figure(x: Floats, samples: Floats, title: str) -> go.Figure:
    traces = [line(x, one, series_color(place), width=1.6) for place, one in enumerate(samples)]
    return figure(traces, "x", "f(x)", **_titled(title))


def row_figure(x: Floats, matrix: Floats, title: str) -> go.Figure:
    """The covariance of every point with one three quarters along, where a line through 0 has some."""
    at = 3 * len(x) // 4
    return figure([line(x, matrix[at], MODEL)], "x", f"k(x, {x[at]:.3g})", shapes=[rule(x=x[at])], **_titled(title))


def matrix_figure(x: Floats, matrix: Floats, title: str) -> go.Figure:
    colors = {"colorscale": [[0, BAD], [0.5, "#F4F4F2"], [1, MODEL]], "zmid": 0}
    trace = {"type": "heatmap", "x": x, "y": x, "z": matrix.astype(np.float32)} | colors
    square = {"autorange": "reversed", "scaleanchor": "x", "constrain": "domain"}
    return figure([trace], "x", "x′", xaxis={"constrain": "domain"}, yaxis=square, **_titled(title))
