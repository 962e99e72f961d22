"""The data, alone or with a model's fit and band: a series carried past its end, and a table."""

from functools import lru_cache
from typing import Any

import numpy as np
import plotly.graph_objects as go

from boems_core.base.arrays import Floats
from boems_core.base.numerals import numeral
from boems_core.data.dataset import Dataset
from boems_core.explain.effects import slice_along
from boems_core.explain.residuals import Residuals
from boems_core.forecast.forecaster import Forecaster
from boems_core.gp.likelihoods.circular import Circular
from boems_core.gp.model import Model
from boems_core.gp.observations.transforms import Angle
from boems_core.gp.solvers.subsets import random_rows
from boems_core.plots.theme import ACCENT, BAD, DATA, MODEL, MUTED, escape
from boems_core.plots.traces import (
    MOST_POINTS,
    Trace,
    axis_of,
    band,
    clipped,
    error_bars,
    figure,
    line,
    padded,
    points,
    points_within,
    reduced_rows,
    rule,
    shown,
)
from boems_core.plots.wrapping import angle_of, wrapped_axis, wrapped_band, wrapped_line
from boems_core.search.setting_up import Setup

BAND = "95% band, noise included"
_CURVE_POINTS = 600
_SHORTEST_CONTEXT = 200
_MOST_PANELS = 6


def default_horizon(dataset: Dataset) -> int:
    """How many steps past its end a series is drawn unless the user says. A table has none."""
    if not dataset.is_series:
        return 0
    if len(dataset.inputs) > 1:
        return len(dataset.future_x) or min(max(len(dataset) // 20, 1), 48)
    return min(max(len(np.unique(dataset.x)) // 5, 1), 672)


def drawing_inputs(model: Model, kept: Dataset | None = None, horizon: int = 0) -> Floats:
    """Where a series' curves are computed: along the rows `kept`, fitted or not, and then `horizon` more steps."""
    whole, time = kept or model.dataset, model.dataset.time_input or 0
    is_past = whole.x[:, time] <= model.dataset.x[-1, time]
    data = whole if is_past.all() else whole.take(is_past)
    past = data.x
    # Between regular rows the data says nothing. Between others, a curve through the rows alone hides its shape.
    is_regular = np.isclose(np.diff(np.unique(past[:, data.time_input or 0])), data.step, rtol=0.05).mean() > 0.5
    if len(past) > 2 * _CURVE_POINTS:
        peaks_and_dips = reduced_rows(data.y[:-_CURVE_POINTS], limit=2 * _CURVE_POINTS)
        past = np.vstack([past[peaks_and_dips], past[-_CURVE_POINTS:]])
    elif len(data.inputs) == 1 and len(past) < _CURVE_POINTS:
        # Gaps are filled, so that the band can widen in them.
        grid = np.linspace(past[0, 0], past[-1, 0], _CURVE_POINTS // 2)
        nearest = np.abs(grid[:, None] - past[:, 0]).min(axis=1)
        past = np.union1d(past, grid[nearest > 0.75 * data.step * is_regular])[:, None]
    later = [] if is_past.all() else [whole.x[~is_past]]
    if horizon and len(data.inputs) > 1:
        later += [data.future_x[:horizon]] * bool(len(data.future_x))
    elif horizon:
        later.append(whole.future_times(horizon)[:, None])
    if later and len(data.inputs) == 1 and not is_regular:
        ahead = np.vstack(later)
        later = [np.union1d(ahead, np.linspace(past[-1, 0], ahead.max(), _CURVE_POINTS // 2)[1:])[:, None]]
    return np.vstack([past, *(_thinned(x, 2 * _CURVE_POINTS) for x in later)])


def _thinned(x: Floats, most: int) -> Floats:
    """At random, because a fixed stride would draw a cycle as a slower one."""
    if len(x) <= most:
        return x
    return x[np.union1d(np.random.default_rng(0).choice(len(x), most, replace=False), [0, len(x) - 1])]


def _data_points(data: Dataset, color: str = DATA, name: str = "data") -> Trace:
    rows, time = reduced_rows(data.y), data.time_input or 0
    size = 5 if len(rows) < 300 else 3.5 if len(rows) < 1500 else 2.5
    return points(
        shown(data.inputs[time], data.x[rows, time]), data.y[rows], color, name, size, **error_bars(data, rows)
    )


def _fitted_and_aside(rows: Dataset, setup: Setup | None, model: Model) -> tuple[Dataset, Dataset]:
    """Of some of a search's rows. Those that are always zero count as fitted, since the curve follows them."""
    aside = [model.dataset.take(model.rows[model.outliers])]
    aside += [setup.seen.take([one.row for one in setup.asides]), setup.split.excluded] if setup else []
    known = {(*x, y) for part in aside for x, y in zip(part.x.tolist(), part.y.tolist(), strict=True)}
    is_aside = np.isin(rows.y, [row[-1] for row in known])
    is_aside[is_aside] = [(*rows.x[row], rows.y[row]) in known for row in np.flatnonzero(is_aside)]
    return rows.take(~is_aside), rows.take(is_aside)


def _aside_points(aside: Dataset, limits: list[float]) -> list[Trace]:
    if not len(aside):
        return []
    aside, time = aside.take(reduced_rows(aside.y)), aside.time_input or 0
    column, times = aside.inputs[time], aside.x[:, time]
    labels = [f"{column.format_value(at)}<br>{numeral(y, 5)}, set aside" for at, y in zip(times, aside.y, strict=True)]
    size = 8 if len(aside) < 50 else 5
    traces = points_within(shown(column, times), aside.y, limits, BAD, "", size, "x", hovertext=labels)
    return [one | {"name": ", ".join(filter(None, ["set aside", one["name"]])), "showlegend": True} for one in traces]


def _y_range(observed: Floats, *drawn: Floats) -> list[float]:
    """A band that explodes must not flatten the data."""
    low, high = observed.min(), observed.max()
    values = np.clip(np.concatenate(drawn), low - (high - low), high + (high - low))
    return padded(min(low, values.min()), max(high, values.max()), 0.04)


def _y_axis(limits: list[float], angle: Angle | None) -> dict[str, Any]:
    return wrapped_axis(angle) if angle else {"range": limits}


@lru_cache(maxsize=16)
def fit_figure(model: Model, setup: Setup | None = None, horizon: int | None = None) -> go.Figure:
    """A series with the model's mean and band, `horizon` steps past its end, or a table's rows as it predicts them.

    With the `setup` of its search, the rows that were held out or set aside are marked.
    """
    data, time = model.dataset, model.dataset.time_input or 0
    if not data.is_series:
        return _predicted_against_actual(model)
    kept, held_out = (setup.split.kept, setup.split.held_out) if setup else (data, data.take(slice(0)))
    seen = _fitted_and_aside(setup.seen if setup else data, setup, model)[0]
    aside = _fitted_and_aside(kept, setup, model)[1]
    horizon = default_horizon(kept) if horizon is None else horizon
    column, x = data.inputs[time], drawing_inputs(model, kept, horizon)
    predictive, times = model.predictive(x), shown(column, x[:, time])
    lower, upper = predictive.interval()
    limits, angle = _y_range(np.append(seen.y, held_out.y), lower, upper, aside.y), angle_of(model)
    centre, lower, upper = (clipped(one, limits) for one in (predictive.mean, lower, upper))
    *filled, mean = curve_with_band(
        column.kind, times, centre, lower, upper, "mean", BAND, angle, width=1.8 if len(x) < 700 else 1
    )
    traces = [
        *filled,
        _data_points(seen),
        mean,
        *([_data_points(held_out, ACCENT, "held out")] if held_out else []),
        *_aside_points(aside, limits),
    ]
    if len(unlikely := model.rows[Residuals(model).unlikely]):
        where = shown(column, data.x[unlikely, time])
        traces.append(points(where, data.y[unlikely], BAD, "very unlikely", 11, "circle-open"))
    end = rule(x=shown(column, data.x[-1:, time])[0])
    return figure(traces, column.name, data.target, xaxis=axis_of(column), yaxis=_y_axis(limits, angle), shapes=[end])


def ahead_figure(
    data: Dataset, coords: Floats, values: list[Floats], centre_name: str, name: str, by: Forecaster | None = None
) -> go.Figure:
    """A forecast at the times `coords`, after the latest rows. For a table, in the order of its rows.

    `values` are the centre and the ends of the band, which is called `name`.
    """
    centre, lower, upper = values
    if data.time_input is None:
        error = {"array": upper - centre, "arrayminus": centre - lower, "color": MODEL, "thickness": 1}
        return figure([points(1 + np.arange(len(centre)), centre, MODEL, name, 7, error_y=error)], "row", data.target)
    column = data.inputs[data.time_input]
    order = np.argsort(coords, kind="stable")
    rows = order[reduced_rows(lower[order], upper[order])]
    recent, aside = data.take(slice(-max(_SHORTEST_CONTEXT, 3 * len(centre)), None)), data.take(slice(0))
    if by:
        recent, aside = _fitted_and_aside(recent, by.setup, by.models[0])
    times = shown(column, coords[rows])
    limits = _y_range(np.append(recent.y, np.quantile(centre, [0, 0.9])), lower, upper, aside.y)
    angle, mode = angle_of(by.models[0] if by else None), "lines" if len(rows) > 12 else "lines+markers"
    *filled, mean = curve_with_band(
        column.kind, times, centre[rows], lower[rows], clipped(upper[rows], limits), centre_name, name, angle, mode=mode
    )
    traces = [*filled, _data_points(recent), mean, *_aside_points(aside, limits)]
    return figure(traces, column.name, data.target, xaxis=axis_of(column), yaxis=_y_axis(limits, angle))


def _predicted_against_actual(model: Model) -> go.Figure:
    predictive = model.leave_one_out()
    actual, predicted = predictive.nearest(model.dataset.y[model.rows]), predictive.mean
    drawn = random_rows(len(actual), MOST_POINTS)
    ends, unlikely = padded(actual.min(), actual.max()), Residuals(model).unlikely
    traces = [
        line(ends, ends, MUTED, width=1, dash="dot"),
        points(actual[drawn], predicted[drawn], MODEL, "each row, predicted from the others", opacity=0.6),
        points(actual[unlikely], predicted[unlikely], BAD, "very unlikely", 11, "circle-open"),
    ]
    return figure(traces, f"actual {model.dataset.target}", "predicted")


@lru_cache(maxsize=16)
def table_slice(model: Model, dim: int) -> go.Figure:
    """The fit and its band along the input `dim`, with the other inputs at their medians, over the rows."""
    data, x = model.dataset, slice_along(model, dim)
    column, predictive, rows = data.inputs[dim], model.predictive(x), random_rows(len(data), MOST_POINTS)
    values, (lower, upper) = shown(column, x[:, dim]), predictive.interval()
    cloud = points(shown(column, data.x[rows, dim]), data.y[rows], DATA, size=3.5, opacity=0.4)
    limits, angle = _y_range(data.y, lower, upper), angle_of(model)
    curve = curve_with_band(column.kind, values, predictive.mean, lower, upper, "others at their medians", BAND, angle)
    return figure([cloud, *curve], column.name, data.target, xaxis=axis_of(column), yaxis=_y_axis(limits, angle))


def curve_with_band(
    kind: str,
    x: Floats,
    centre: Floats,
    lower: Floats,
    upper: Floats,
    name: str = "",
    band_name: str = "",
    angle: Angle | None = None,
    **style: Any,
) -> list[Trace]:
    """The band's traces, then the line's, which has this `style`. Categories have no order, and get error bars."""
    if kind == "category":
        error = {"array": upper - centre, "arrayminus": centre - lower, "color": MODEL}
        return [points(x, centre, MODEL, band_name, 9, error_y=error)]
    if angle:
        filled = wrapped_band(angle, x, centre, lower, upper, MODEL, band_name)
        return [filled, wrapped_line(angle, x, centre, MODEL, name, **style)]
    return [*band(x, lower, upper, MODEL, band_name), line(x, centre, MODEL, name, **style)]


def data_preview(dataset: Dataset) -> go.Figure:
    """The rows before any model: a series against time, or a table's target against each of its first inputs."""
    dims = [dataset.time_input] if dataset.time_input is not None else range(len(dataset.inputs))[:_MOST_PANELS]
    rows, traces, axes = reduced_rows(dataset.y, limit=MOST_POINTS // len(dims)), [], dict[str, Any]()
    is_line = (
        dataset.is_series and dataset.errors is None and len(np.unique(dataset.x[:, dims[0]])) > 0.95 * len(dataset)
    ) and not Circular.suits(dataset.y)
    for panel, dim in enumerate(dims):
        column, number = dataset.inputs[dim], str(panel + 1) * bool(panel)
        x, y = shown(column, dataset.x[rows, dim]), dataset.y[rows]
        trace = line(x, y, DATA, width=1.5) if is_line else points(x, y, DATA, "", 4, marker={"opacity": 0.6})
        traces.append(trace | error_bars(dataset, rows) | {"xaxis": f"x{number}"})
        domain = [panel / len(dims) + 0.02 * bool(panel), (panel + 1) / len(dims)]
        axes[f"xaxis{number}"] = axis_of(column) | {"title": {"text": escape(column.name)}, "domain": domain}
    return figure(traces, y=dataset.target, **axes)
