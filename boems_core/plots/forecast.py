"""A forecast as it was asked for: a line with its band and paths, or a bar for each total."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from boems_core.base.arrays import Floats
from boems_core.base.numerals import numeral
from boems_core.data.dataset import Dataset
from boems_core.forecast.band import Band, first_value, values_of
from boems_core.forecast.periods import Periods
from boems_core.plots.fit import forecast_figure
from boems_core.plots.reduce import reduced_rows
from boems_core.plots.theme import ACCENT, DATA, MODEL, escape, translucent
from boems_core.plots.traces import Trace, bars, figure, line, points, rule, shown, with_labels
from boems_core.reading.coordinates import encode_values
from boems_core.search.setting_up import Setup

_FEWEST_PAST_TOTALS = 12


def asked_figure(data: Dataset, x: Floats, table: pd.DataFrame, band: Band, setup: Setup | None = None) -> go.Figure:
    """`table` is the forecast at the coordinates `x`."""
    if band.total and (time := data.time_input) is not None:
        x = np.repeat(encode_values(data.inputs[time], table.iloc[:, 0])[:, None], len(data.inputs), axis=1)
    after = table.iloc[:, first_value(table) :]
    if band.total:
        drawn = _totals_figure(data, x, after, band)
    else:
        drawn = forecast_figure(data, x, values_of(table), band.name, setup)
        drawn.add_traces(_paths(data, x, after.filter(like="path_").to_numpy().T))
    if band.above is not None:
        drawn.add_shape(rule(y=band.above, label=numeral(band.above, 7)))
    return drawn


def _paths(data: Dataset, x: Floats, paths: Floats) -> list[Trace]:
    found, color = [], translucent(ACCENT, 0.6)
    for place, path in enumerate(paths):
        name, together = "possible paths" * (not place), {"legendgroup": "paths"}
        if data.time_input is None:
            found.append(points(1 + np.arange(len(path)), path, color, name, 4, **together))
        else:
            order = np.argsort(x[:, data.time_input], kind="stable")
            rows = order[reduced_rows(path[order])]
            times = shown(data.inputs[data.time_input], x[rows, data.time_input])
            found.append(line(times, path[rows], color, name, width=1, **together))
    return found


def _totals_figure(data: Dataset, x: Floats, table: pd.DataFrame, band: Band) -> go.Figure:
    """After the data's own totals. What the data holds of the forecast's first period stands beside that."""
    centre, lower, upper = values_of(table).to_numpy(float).T
    is_partial, traces = table["partial"].to_numpy(bool), []
    axis: Trace
    if (time := data.time_input) is None:
        places, axis = ["all rows"], {"type": "category"}
    else:
        first_times, totals, was_partial = _past_totals(data, band, int(table["steps"].iloc[0]), x[0, time])
        kept = slice(-max(_FEWEST_PAST_TOTALS, len(table)), None)
        names = [escape(data.inputs[time].format_value(one)) for one in (*first_times[kept], *x[:, time])]
        earlier, places = names[: -len(table)], names[-len(table) :]
        traces.append(bars(earlier, totals[kept], DATA, "data", marker=_marker(DATA, was_partial[kept])))
        axis = {"type": "category", "nticks": 8}
    error = {"array": upper - centre, "arrayminus": centre - lower, "color": MODEL, "thickness": 2, "width": 5}
    labels = (
        f"from {place}{', a part period' * part}<br>{numeral(middle, 5)} ({numeral(low, 5)} to {numeral(high, 5)})"
        for place, part, middle, low, high in zip(places, is_partial.tolist(), centre, lower, upper, strict=True)
    )
    name, marker = f"{band.centre}, with its {band.name}", _marker(MODEL, is_partial)
    traces.append(bars(places, centre, MODEL, name, marker=marker, error_y=error, **with_labels(labels)))
    for place, path in enumerate(table.filter(like="path_").to_numpy().T):
        traces.append(points(places, path, ACCENT, "possible paths" * (not place), legendgroup="paths"))
    title = f"first time of each {'stretch' if band.total == 'all' else band.total}"
    title += " (hatched: only a part)" * (band.total != "all")
    return figure(traces, title * data.is_series, f"total {data.target}", xaxis=axis, barmode="overlay")


def _marker(color: str, is_partial: np.ndarray) -> Trace:
    return {"color": translucent(color, 0.55), "pattern": {"shape": np.where(is_partial, "/", "").tolist()}}


def _past_totals(data: Dataset, band: Band, steps: int, until: float) -> tuple[Floats, Floats, np.ndarray]:
    """Their first times, their sums, and which are partial. For the total "all", of stretches as long as it."""
    time = data.time_input or 0
    past = data.take(data.x[:, time] < until)
    if band.total == "all" or not len(past):
        past = past.take(slice(len(past) % steps, None))
        return past.x[::steps, time], past.y.reshape(-1, steps).sum(axis=1), np.zeros(len(past) // steps, dtype=bool)
    periods = Periods.of(data, past.x, band.total or "all")
    is_partial = periods.is_partial.copy()
    is_partial[0] |= periods.steps[0] < 0.9 * np.median(periods.steps)
    return past.x[periods.first_rows, time], periods.sums(past.y), is_partial
