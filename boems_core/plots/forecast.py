"""A forecast as it was asked for, a line with its band and paths or a bar for each total, and how past ones did."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from boems_core.base.arrays import Floats
from boems_core.base.numerals import numeral
from boems_core.data.dataset import Dataset
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.periods import past_totals, period_names
from boems_core.forecast.table import Forecast
from boems_core.forecast.what_if import WhatIf
from boems_core.gp.observations.transforms import Angle
from boems_core.plots.fit import ahead_figure, curve_with_band
from boems_core.plots.theme import ACCENT, DATA, MODEL, series_color, translucent
from boems_core.plots.traces import Trace, bars, figure, line, points, reduced_rows, rule, shown, with_labels
from boems_core.plots.wrapping import angle_of, wrapped_line

_FEWEST_PAST_TOTALS = 12


def forecast_figure(data: Dataset, forecast: Forecast, by: Forecaster | None = None) -> go.Figure:
    """After the latest rows of `data`, of which those set aside `by` its forecaster are marked."""
    band, values = forecast.band, list(forecast.values.values())
    paths = [path for name, path in forecast.values.items() if name.startswith("path_")]
    if band.total:
        drawn = _totals_figure(data, forecast, paths)
    else:
        drawn = ahead_figure(data, forecast.times, values[:3], band.centre, band.name, by)
        angle = angle_of(by.models[0] if by else None)
        drawn.add_traces([one for level in band.further_levels for one in _further(data, forecast, level, angle)])
        drawn.add_traces([_path(data, forecast.times, path, place, angle) for place, path in enumerate(paths)])
    if band.above is not None:
        drawn.add_shape(rule(y=band.above, label=numeral(band.above, 7)))
    return drawn


def _further(data: Dataset, forecast: Forecast, level: float, angle: Angle | None) -> list[Trace]:
    """The band of one of the further levels."""
    name, (centre, lower, upper) = f"{level:g}% band", _ends(forecast, level)
    if data.time_input is None:
        return [_thick_bars(1 + np.arange(len(centre)), (centre, lower, upper), name)]
    order = np.argsort(forecast.times, kind="stable")
    rows = order[reduced_rows(lower[order], upper[order])]
    column, ends = data.inputs[data.time_input], (centre[rows], lower[rows], upper[rows])
    return curve_with_band(column.kind, shown(column, forecast.times[rows]), *ends, "", name, angle)[:-1]


def _ends(forecast: Forecast, level: float) -> tuple[Floats, Floats, Floats]:
    values, (lower, upper) = forecast.values, forecast.band.ends[level]
    return values[forecast.band.centre], values[lower], values[upper]


def _thick_bars(places: Any, values: tuple[Floats, ...], name: str) -> Trace:
    centre, lower, upper = values
    error = {"array": upper - centre, "arrayminus": centre - lower, "color": translucent(MODEL, 0.6), "thickness": 7}
    return points(places, centre, MODEL, name, 6, "square", error_y=error | {"width": 0}, hoverinfo="skip")


def _path(data: Dataset, times: Floats, path: Floats, place: int, angle: Angle | None) -> Trace:
    name, color = "possible paths" * (not place), translucent(ACCENT, 0.6)
    if data.time_input is None:
        return points(1 + np.arange(len(path)), path, color, name, 4, legendgroup="paths")
    order = np.argsort(times, kind="stable")
    rows = order[reduced_rows(path[order])]
    draw = partial(wrapped_line, angle) if angle else line
    return draw(shown(data.inputs[data.time_input], times[rows]), path[rows], color, name, width=1, legendgroup="paths")


def _totals_figure(data: Dataset, forecast: Forecast, paths: list[Floats]) -> go.Figure:
    """After the data's own totals. What the data holds of a period that has begun is the foot of its bar."""
    band, values, traces = forecast.band, forecast.values, []
    (centre, lower, upper), is_partial = list(values.values())[:3], values["partial"]
    axis: Trace
    if data.time_input is None:
        places, axis = ["all rows"], {"type": "category"}
    else:
        first_times, totals, was_partial = past_totals(
            data, band.total or "all", int(values["steps"][0]), forecast.times[0]
        )
        kept = slice(-max(_FEWEST_PAST_TOTALS, len(centre)), None)
        names = period_names(data, np.append(first_times[kept], forecast.times), band.total or "all")
        earlier, places = names[: -len(centre)], names[-len(centre) :]
        traces += _bars(earlier, totals[kept], was_partial[kept], DATA, "data")
        axis = {"type": "category", "nticks": min(64 // len(names[-1]), 8), "categoryarray": names}
    error = {"array": upper - centre, "arrayminus": centre - lower, "color": MODEL, "thickness": 2, "width": 5}
    labels = (
        f"{place}{', a part period' * part}<br>{numeral(middle, 5)} ({numeral(low, 5)} to {numeral(high, 5)})"
        for place, part, middle, low, high in zip(places, is_partial.tolist(), centre, lower, upper, strict=True)
    )
    traces += _bars(places, centre, is_partial, MODEL, band.centre)
    traces.append(points(places, centre, MODEL, band.name, 8, "line-ns-open", error_y=error, **with_labels(labels)))
    traces += [_thick_bars(places, _ends(forecast, level), f"{level:g}% band") for level in band.further_levels]
    if np.any(so_far := values.get("so_far", 0)):
        traces.append(bars(places, so_far, DATA, "so far"))
    traces += [
        points(places, one, ACCENT, "possible paths" * (not at), legendgroup="paths") for at, one in enumerate(paths)
    ]
    return figure(traces, y=f"total {data.target}", xaxis=axis, barmode="overlay")


def _bars(places: list[str], totals: Floats, is_partial: np.ndarray, color: str, name: str) -> list[Trace]:
    """Part periods are a trace of their own, since a legend shows only a trace's first pattern."""
    kinds = ((~is_partial, name, ""), (is_partial, f"{name}, part period", "/"))
    return [
        bars(np.array(places)[rows].tolist(), totals[rows], color, title)
        | {"marker": {"color": translucent(color, 0.55), "pattern": {"shape": shape}}}
        for rows, title, shape in kinds
        if rows.any()
    ]


def backtest_figure(by_horizon: pd.DataFrame, title: str = "RMSE over the origins") -> go.Figure:
    """A line for each column of errors, ours first. They stand between the table's steps and its coverage."""
    steps, mode = by_horizon.iloc[:, 0].to_numpy(), "lines+markers" if len(by_horizon) <= 36 else "lines"
    traces = [
        line(steps, errors.to_numpy(), series_color(place), str(name), 1.5 if place else 3, mode=mode)
        for place, (name, errors) in enumerate(by_horizon.iloc[:, 1:-1].items())
    ]
    return figure(traces, "steps ahead", title, yaxis={"rangemode": "tozero"})


def what_if_figure(data: Dataset, found: WhatIf) -> go.Figure:
    """The difference in each row or period, with its band."""
    centre, lower, upper, *further = found.values.to_numpy().T[2:]
    time = data.inputs[data.time_input].name if data.time_input is not None else None
    along = found.inputs.iloc[:, list(found.inputs).index(time)].to_numpy() if time else 1 + np.arange(len(centre))
    error = {"array": upper - centre, "arrayminus": centre - lower, "color": MODEL, "thickness": 1, "width": 0}
    traces = [_thick_bars(along, (centre, *ends), "") for ends in zip(further[::2], further[1::2], strict=True)]
    traces.append(points(along, centre, MODEL, size=5, error_y=error))
    return figure(traces, y=f"{data.target}: plan less base", shapes=[rule(y=0)], showlegend=False)


def tested_figure(rows: pd.DataFrame, target: str) -> go.Figure:
    """A backtest's `tested_rows`: each origin's forecast, among what came."""
    traces = [points(rows["time"].to_numpy(), rows["actual"].to_numpy(), DATA, "actual", 5)]
    for place, (_, own) in enumerate(rows.groupby("origin", sort=False)):
        mode = "lines" if len(own) > 1 else "markers"
        traces.append(
            line(own["time"].to_numpy(), own["forecast"].to_numpy(), MODEL, "forecast" * (not place), mode=mode)
        )
    return figure(traces, y=target)
