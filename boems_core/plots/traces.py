"""The few kinds of trace that every figure is made of, as plain dicts, which Plotly need not validate."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import plotly.graph_objects as go

from boems_core.base.arrays import Floats, Indices
from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.data.export import iso_times
from boems_core.plots.theme import BAD, MUTED, band_color, escape, translucent

Trace = dict[str, Any]
_HOVER = "%{x}<br>%{y:.5~r}<extra>%{fullData.name}</extra>"
MOST_POINTS = 3_000


def figure(traces: Iterable[Trace], x: str = "", y: str = "", **layout: Any) -> go.Figure:
    """`x` and `y` are the axes' titles, and may be users' text."""
    for axis, title in (("xaxis", x), ("yaxis", y)):
        layout[axis] = {"title": {"text": escape(title)}, "zeroline": False} | layout.get(axis, {})
    return go.Figure({"data": list(traces), "layout": layout | {"template": {}}}, _validate=False)


def shown(column: Column, coords: Floats) -> Any:
    """Coordinates as the user's dates, numbers or labels."""
    values = column.decode(coords)
    if column.kind == "category":
        return [escape(label) for label in values]
    return iso_times(values).tolist() if column.kind == "time" else values


def axis_of(column: Column) -> dict[str, Any]:
    """The layout of an axis that takes the values of `shown`."""
    return {"type": {"time": "date", "category": "category", "number": "linear"}[column.kind]}


def whole_ticks(last: int) -> dict[str, Any]:
    """The layout of an axis that counts up to `last`. Plotly would label the halves of a short one."""
    return {"dtick": 1} if last < 12 else {}


def _scatter(x: Any, y: Any, name: str, rest: Trace) -> Trace:
    common = {"type": "scatter", "x": x, "y": y, "name": escape(name), "showlegend": bool(name)}
    return common | {"hovertemplate": _HOVER} | rest


def line(x: Any, y: Any, color: str, name: str = "", width: float = 2, dash: str = "solid", **rest: Any) -> Trace:
    """A trace, which is in the legend if it has a `name`. `rest` are Plotly's own properties."""
    style = {"color": color, "width": width, "dash": dash, "shape": rest.pop("shape", "linear")}
    return _scatter(x, y, name, {"mode": "lines", "line": style} | rest)


def points(x: Any, y: Any, color: Any, name: str = "", size: Any = 5, symbol: Any = "circle", **rest: Any) -> Trace:
    """As `line`, of markers. `color`, `size` and `symbol` may have an entry for each point."""
    marker = {"color": color, "size": size, "symbol": symbol} | rest.pop("marker", {})
    return _scatter(x, y, name, {"mode": "markers", "marker": marker} | rest)


def scaled_points(x: Any, y: Any, values: Any, name: str, size: float, symbol: str, **rest: Any) -> list[Trace]:
    """Coloured by their `values` on the figure's colour axis. The legend gets a grey one, where Plotly's is black."""
    marker = {"coloraxis": "coloraxis", "line": {"width": 0.7, "color": MUTED}}
    return [
        points(x, y, values, name, size, symbol, marker=marker, showlegend=False, legendgroup=name, **rest),
        points([None], [None], MUTED, name, size, symbol, legendgroup=name),
    ]


def points_within(
    x: Any, y: Floats, limits: list[float], color: str, name: str, size: float, symbol: str = "circle", **each: Any
) -> list[Trace]:
    """Points on an axis with these `limits`. Those beyond it sit on its edge as triangles, and a NaN as a cross.

    Each kind is a trace, since a legend shows only a trace's first symbol. `each` has an entry for each point:
    its `hovertext`, and perhaps its `customdata`.
    """
    heights = on_axis(y, limits)
    kinds = [
        (heights == y, color, name, symbol),
        (heights > y, color, "below the scale", "triangle-down"),
        (heights < y, color, "above the scale", "triangle-up"),
        (np.isnan(y), BAD, "failed", "x"),
    ]
    return [
        points(np.asarray(x)[rows].tolist(), heights[rows], own_color, own_name, size, own_symbol, **with_labels(()))
        | {key: np.asarray(values)[rows].tolist() for key, values in each.items()}
        for rows, own_color, own_name, own_symbol in kinds
        if rows.any()
    ]


def on_axis(y: Floats, limits: list[float]) -> Floats:
    """The heights at which `points_within` draws these values."""
    low, high = padded(limits[0], limits[1], -0.02)
    return np.minimum(np.fmax(y, low), high)


def error_bars(data: Dataset, rows: Any) -> Trace:
    """For `points` of these rows: one standard deviation each way, if the data have them."""
    if data.errors is None:
        return {}
    return {"error_y": {"array": data.errors[rows], "thickness": 1, "width": 0, "color": translucent(MUTED, 0.6)}}


def band(x: Any, lower: Floats, upper: Floats, color: str, name: str = "", **rest: Any) -> list[Trace]:
    """Two traces that fill the space from `lower` to `upper`."""
    edge: Trace = {"width": 0, "hoverinfo": "skip", "hovertemplate": None, "legendgroup": name or None} | rest
    fill: Trace = {"fill": "tonexty", "fillcolor": band_color(color)}
    return [line(x, lower, color, **edge), line(x, upper, color, name, **edge | fill)]


def bars(x: Any, y: Any, color: Any, name: str = "", **rest: Any) -> Trace:
    """As `line`, of bars."""
    return _scatter(x, y, name, {"type": "bar", "marker": {"color": color}} | rest)


def with_labels(texts: Iterable[str]) -> Trace:
    """Hover text for each point. It must be escaped already."""
    return {"hovertext": list(texts), "hovertemplate": "%{hovertext}<extra></extra>"}


def rule(*, x: Any = None, y: float | None = None, label: str = "", below: bool = False) -> dict[str, Any]:
    """A shape: a dotted line across the whole plot, upright at `x` or level at `y`."""
    if y is None:
        place = {"x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper"}
    else:
        place = {"y0": y, "y1": y, "x0": 0, "x1": 1, "xref": "paper"}
    text = {"text": label, "textposition": "end", "font": {"size": 11, "color": MUTED}}
    text |= {"yanchor": "top"} if below else {}
    return {"type": "line", "line": {"dash": "dot", "width": 1, "color": MUTED}, "label": text} | place


def padded(low: float, high: float, share: float = 0.06) -> list[float]:
    """The range from `low` to `high`, with this `share` of its width added at each end."""
    margin = share * (high - low) or 0.01 * max(abs(high), 1.0)
    return [low - margin, high + margin]


def clipped(values: Floats, limits: list[float]) -> Floats:
    """Kept near an axis's range, because a browser draws huge coordinates wrongly."""
    reach = 50 * (limits[1] - limits[0])
    return np.clip(values, limits[0] - reach, limits[1] + reach)


def shortened(text: str, letters: int = 70) -> str:
    """The `text`, cut to so many `letters` with an ellipsis if it is longer."""
    return text if len(text) <= letters else text[: letters - 1] + "…"


def reduced_rows(*curves: Floats, limit: int = MOST_POINTS) -> Indices:
    """At most `limit` rows, in order: both ends, and each curve's lowest and highest in every stretch.

    The curves share one x axis and are sorted along it. Short ones keep every row.
    """
    length = len(curves[0])
    if length <= limit:
        return np.arange(length)
    stretches = max((limit - 2) // (2 * len(curves)), 1)
    width = -(-length // stretches)
    starts = np.arange(0, length, width)
    # The last stretch is filled up with copies of the last row.
    rows = np.minimum(starts[:, None] + np.arange(width), length - 1)
    extremes = [starts + pick(curve[rows], axis=1) for curve in curves for pick in (np.argmin, np.argmax)]
    return np.unique(np.concatenate([[0, length - 1], *extremes]))
