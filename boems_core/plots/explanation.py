"""A model's components, its inputs' effects, and the checks on its errors."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from boems_core.base.arrays import Floats
from boems_core.data.dataset import Dataset
from boems_core.explain.components import Component
from boems_core.explain.contrasts import NamedEffect, named_effects
from boems_core.explain.effects import effect_of, grid_along, importances
from boems_core.explain.residuals import Residuals
from boems_core.gp.model import Model
from boems_core.gp.surface import Z95
from boems_core.kernels.tree import calendar_terms
from boems_core.plots.fit import curve_with_band, drawing_inputs
from boems_core.plots.theme import ACCENT, BAD, DATA, MODEL, MUTED, escape
from boems_core.plots.traces import Trace, axis_of, bars, figure, line, points, reduced_rows, rule, shown, with_labels

MOST_EFFECTS = 6
_MOST_NAMED = 15
_TIGHT: dict[str, Any] = {"showlegend": False, "margin": {"t": 8}}


def _curve(model: Model, kind: str, x: Floats, mean: Floats, std: Floats) -> list[Trace]:
    centre, lower, upper = map(model.observations.transform.of_component, (mean, mean - Z95 * std, mean + Z95 * std))
    return curve_with_band(kind, x, centre, lower, upper)


def component_figure(part: Component, horizon: int = 0, kept: Dataset | None = None) -> go.Figure | None:
    """Along time or along its only input. A joint effect in a table has no one axis, and gets no figure."""
    model, time = part.model, part.model.dataset.time_input
    if calendar_terms(part.tree) or (len(part.dims) == 1 and model.dataset.inputs[part.dims[0]].has_blank):
        return _named_effects_figure(named_effects(part), model)
    if len(part.dims) == 1 and part.dims[0] != time:
        dim, grid = part.dims[0], grid_along(model, part.dims[0], 80)
        x = np.where(np.arange(len(model.dataset.inputs)) == dim, grid[:, None], model.dataset.x[0])
    elif time is not None:
        dim, x = time, drawing_inputs(model, kept, horizon)
    else:
        return None
    column = model.dataset.inputs[dim]
    traces = _curve(model, column.kind, shown(column, x[:, dim]), *part.at(x))
    end = (
        [rule(x=shown(column, model.dataset.x[-1:, dim])[0])]
        if dim == time and x[-1, dim] > model.dataset.x[-1, dim]
        else []
    )
    title = model.observations.transform.component_title(model.dataset.target)
    return figure(traces, "" if dim == time else column.name, title, xaxis=axis_of(column), shapes=end, **_TIGHT)


def _named_effects_figure(effects: list[NamedEffect], model: Model) -> go.Figure | None:
    """The largest, with their 95% intervals. The figure says how high it needs to be."""
    if not (largest := effects[:_MOST_NAMED]):
        return None
    sizes, lower, upper = np.array([one.interval for one in largest]).T
    names = [
        escape(f"{one.name}, seen {one.occasions}×: {'−' if size < 0 else '+'}{model.observations.amount(size)}")
        for one, size in zip(largest, sizes, strict=True)
    ]
    error = {"array": upper - sizes, "arrayminus": sizes - lower, "color": MUTED, "thickness": 1.2, "width": 3}
    colors = [ACCENT if size < 0 else MODEL for size in sizes]
    trace = bars(sizes, names, colors, orientation="h", error_x=error, **with_labels(names))
    title = f"the {len(largest)} largest of {len(effects):,}" * (len(largest) < len(effects))
    xaxis = {"showticklabels": False, "showgrid": False, "zeroline": True}
    yaxis = {"autorange": "reversed", "type": "category", "dtick": 1}
    return figure([trace], title, xaxis=xaxis, yaxis=yaxis, height=60 + 22 * len(largest), **_TIGHT)


def importance_figure(shares: dict[str, float], title: str) -> go.Figure:
    """A bar for each named share of 1, along an axis with this `title`."""
    names = [escape(name) for name in shares]
    trace = bars(list(shares.values()), names, MODEL, orientation="h", hovertemplate="%{x:.1%}<extra></extra>")
    yaxis = {"autorange": "reversed", "type": "category", "dtick": 1}
    return figure([trace], title, xaxis={"tickformat": ".0%"}, yaxis=yaxis, **_TIGHT)


def input_importance_figure(model: Model) -> go.Figure:
    """In the target's units, since a second kind of share would seem to contradict those of the components."""
    data, unit = model.dataset, model.scaling.y_scale * model.posterior.rows.y.std()
    spreads = {escape(data.inputs[dim].name): unit * share**0.5 for dim, share in importances(model).items()}
    amounts = [f"±{model.observations.amount(spread)}" for spread in spreads.values()]
    labels = {"text": amounts, "textposition": "outside", "cliponaxis": False, **with_labels(amounts)}
    trace = bars(list(spreads.values()), list(spreads), MODEL, orientation="h", **labels)
    xaxis = {"showticklabels": False, "showgrid": False, "range": [0, 1.2 * max(spreads.values(), default=1.0)]}
    yaxis = {"autorange": "reversed", "type": "category", "dtick": 1}
    title = f"how far the fit of {data.target} typically moves with this input"
    return figure([trace], title, xaxis=xaxis, yaxis=yaxis, **_TIGHT)


def effect_figure(model: Model, dim: int) -> go.Figure:
    """The model's average fit along the input `dim`, with its band."""
    column, (grid, mean, std) = model.dataset.inputs[dim], effect_of(model, dim)
    traces = _curve(model, column.kind, shown(column, grid), mean, std)
    return figure(traces, column.name, model.dataset.target, xaxis=axis_of(column), **_TIGHT)


def residual_figures(residuals: Residuals) -> dict[str, go.Figure]:
    """By title."""
    data, errors, odd = residuals.model.dataset, residuals.errors, residuals.unlikely
    column = None if data.time_input is None else data.inputs[data.time_input]
    along = np.asarray(shown(column, residuals.along)) if column else residuals.along
    scatter = figure(
        [points(along, errors, DATA, size=4), points(along[odd], errors[odd], BAD, "", 11, "circle-open")],
        column.name if column else f"predicted {data.target}",
        "standardized error",
        shapes=[rule(y=-Z95), rule(y=Z95)],
        **_TIGHT,
    )
    normal, seen = residuals.normal_quantiles
    diagonal = line(normal[[0, -1]], normal[[0, -1]], MUTED, width=1, dash="dot")
    quantiles = figure([diagonal, points(normal, seen, MODEL, size=4)], "if normal", "observed", **_TIGHT)
    if column is None:
        return {"Errors against the prediction": scatter, "Normal quantiles": quantiles}
    correlations, limit = residuals.autocorrelation, Z95 / np.sqrt(len(errors))
    lags = bars(1 + np.arange(len(correlations)), correlations, MODEL)
    frequency, power = residuals.spectrum
    rows = reduced_rows(power)
    spectrum = line(1 / frequency[rows], power[rows], MODEL, width=1)
    alarm = [rule(y=residuals.power_limit, label="a clear cycle")]
    return {
        "Errors against time": scatter,
        "Autocorrelation": figure([lags], "rows apart", shapes=[rule(y=-limit), rule(y=limit)], **_TIGHT),
        "Periodogram": figure(
            [spectrum],
            f"period ({column.unit})" if column.unit else "period",
            "power",
            xaxis={"type": "log", "dtick": "D2"},
            yaxis={"range": [0, 1.2 * power.max(initial=residuals.power_limit)]},
            shapes=alarm,
            **_TIGHT,
        ),
        "Normal quantiles": quantiles,
    }
