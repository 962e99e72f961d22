"""Pictures of a kernel that has seen no data. `name` is that of the input, and `layout` goes to the figure."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from boems_core.base.arrays import Floats
from boems_core.plots.theme import BAD, MODEL, series_color
from boems_core.plots.traces import figure, line, rule


def samples_figure(x: Any, samples: Floats, name: str, y: str = "", **layout: Any) -> go.Figure:
    """A line for each row of `samples`."""
    return figure(
        [line(x, one, series_color(place), width=1.6) for place, one in enumerate(samples)], name, y, **layout
    )


def row_figure(x: Any, matrix: Floats, at: int, name: str, y: str = "", **layout: Any) -> go.Figure:
    """The covariance of every point with the one at the index `at`."""
    return figure([line(x, matrix[at], MODEL)], name, y, shapes=[rule(x=x[at])], **layout)


def heatmap_figure(x: Any, values: Floats, name: str, y: str = "", smooth: bool = False, **layout: Any) -> go.Figure:
    """A square of `values` with `x` along both sides, coloured by their sign. A `smooth` one has no scale."""
    trace = {"type": "heatmap", "x": x, "y": x, "z": values.astype(np.float32), "colorbar": {"thickness": 8}}
    trace |= {"colorscale": [[0, BAD], [0.5, "#F4F4F2"], [1, MODEL]], "zmid": 0, "showscale": not smooth}
    trace |= {"zsmooth": smooth and "best", "hovertemplate": "%{x}, %{y}: %{z:.3~r}<extra></extra>"}
    return figure([trace], name, y, **layout)
