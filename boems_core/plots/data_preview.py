"""The data alone, before any model: a series against time, or a table's target against each input."""

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from boems_core.data.dataset import Dataset
from boems_core.plots.reduce import MOST_POINTS, reduced_rows
from boems_core.plots.theme import DATA, escape
from boems_core.plots.traces import error_bars

_MOST_PANELS = 6


def data_preview(dataset: Dataset) -> go.Figure:
    shown = [dataset.time_input] if dataset.time_input is not None else range(len(dataset.inputs))[:_MOST_PANELS]
    rows = reduced_rows(dataset.y, limit=MOST_POINTS // len(shown))
    is_line = dataset.is_series and len(np.unique(dataset.x[:, shown[0]])) > 0.95 * len(dataset)
    figure = make_subplots(1, len(shown), shared_yaxes=True, horizontal_spacing=0.02)
    for panel, place in enumerate(shown, 1):
        column = dataset.inputs[place]
        values = column.decode(dataset.x[rows, place])
        trace = go.Scatter(
            x=[escape(label) for label in values] if column.levels else values,
            y=dataset.y[rows],
            mode="lines" if is_line and dataset.errors is None else "markers",
            line={"color": DATA, "width": 1.5},
            marker={"color": DATA, "size": 4, "opacity": 0.6},
            hovertemplate="%{x}<br>%{y}<extra></extra>",
            **error_bars(dataset, rows),
        )
        figure.add_trace(trace, 1, panel)
        figure.update_xaxes(title=escape(column.name), type="category" if column.levels else "-", col=panel)
    figure.update_yaxes(title=escape(dataset.target), col=1)
    return figure.update_layout(showlegend=False)
