"""A model's components, its inputs' effects, and the checks on its errors."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from boems_core.base.arrays import Floats
from boems_core.data.dataset import Dataset
from boems_core.explain.components import Component
from boems_core.explain.contrasts import NamedEffect, named_effects
from boems_core.explain.effects import Effect, effects_of
from boems_core.explain.input_sentences import importance_text
from boems_core.explain.quantities import amount
from boems_core.explain.residuals import Residuals
from boems_core.explain.sentences import Subject, statements
from boems_core.gp.model import Model
from boems_core.gp.observations.loan import Loan
from boems_core.gp.surface import Z95
from boems_core.kernels.tree import calendar_terms, has_changepoint, is_a, parametrized
from boems_core.plots.fit import curve_with_band, drawing_inputs
from boems_core.plots.theme import ACCENT, BAD, DATA, MODEL, MUTED, escape, series_color
from boems_core.plots.traces import (
    axis_of,
    band,
    bars,
    figure,
    line,
    points,
    reduced_rows,
    rule,
    shown,
    with_labels,
)

_MOST_NAMED = 15
_MOST_CYCLES, _LATE_CYCLES = 60, 8
_TIGHT: dict[str, Any] = {"showlegend": False, "margin": {"t": 8}}


def component_figure(part: Component, horizon: int = 0, kept: Dataset | None = None) -> go.Figure | None:
    """Of one that reads only the time."""
    model = part.model
    if calendar_terms(part.tree):
        return _named_effects_figure(named_effects(part), model)
    if (late := _late_cycles(part)) is not None:
        return _in_time(model, late, *part.at(late), f"the last {_LATE_CYCLES} cycles")
    x = drawing_inputs(model, kept, horizon)
    return _in_time(model, x, *part.at(x))


def _late_cycles(part: Component) -> Floats | None:
    """Where to draw a cycle that repeats so often that all of it would be a solid block."""
    data, dim, tree = part.model.dataset, part.model.dataset.time_input or 0, part.in_user_units
    period = max((node["period"] for node in parametrized(tree) if is_a(node, lambda one: one.is_cycle)), default=0)
    if not period or part.is_rest or has_changepoint(tree) or np.ptp(data.x[:, dim]) <= _MOST_CYCLES * period:
        return None
    steps = period / data.step  # between the rows of a whole number of steps, the data says nothing
    count = round(steps) if 2 <= steps <= 200 and np.isclose(steps, round(steps), rtol=1e-3) else 100
    x = np.repeat(data.x[-1:], _LATE_CYCLES * count + 1, axis=0)
    x[:, dim] -= np.linspace(_LATE_CYCLES * period, 0, len(x))
    return x


def loan_figure(model: Model, horizon: int = 0, kept: Dataset | None = None) -> go.Figure:
    """The pattern that the `model` borrowed from other groups."""
    x = drawing_inputs(model, kept, horizon)
    pattern = model.scaling.y_scale * model.observations.borrowed(x)
    return _in_time(model, x, pattern, np.zeros(len(x)))


def _in_time(model: Model, x: Floats, mean: Floats, std: Floats, span: str = "") -> go.Figure:
    column = model.dataset.inputs[dim := model.dataset.time_input or 0]
    centre, lower, upper = map(model.observations.transform.of_component, (mean, mean - Z95 * std, mean + Z95 * std))
    traces = curve_with_band(column.kind, shown(column, x[:, dim]), centre, lower, upper)
    end = [rule(x=shown(column, model.dataset.x[-1:, dim])[0])] if x[-1, dim] > model.dataset.x[-1, dim] else []
    title = model.observations.transform.component_title(model.dataset.target)
    return figure(traces, span, title, xaxis=axis_of(column), shapes=end, height=190 if span else None, **_TIGHT)


def _named_effects_figure(effects: list[NamedEffect], model: Model) -> go.Figure | None:
    """The largest, with their 95% intervals. The figure says how high it needs to be."""
    if not (largest := effects[:_MOST_NAMED]):
        return None
    sizes, lower, upper = np.array([one.interval for one in largest]).T
    names = [
        escape(f"{one.name}, seen {one.occasions}×: {'−' if size < 0 else '+'}{amount(model, size, is_named=True)}")
        for one, size in zip(largest, sizes, strict=True)
    ]
    error = {"array": upper - sizes, "arrayminus": sizes - lower, "color": MUTED, "thickness": 1.2, "width": 3}
    colors = [ACCENT if size < 0 else MODEL for size in sizes]
    trace = bars(sizes, names, colors, orientation="h", error_x=error, **with_labels(names))
    title = f"top {len(largest)} of {len(effects):,}" * (len(largest) < len(effects))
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
    """A bar for each input that the `model` reads, with the figure that its sentence gives."""
    data, effects = model.dataset, effects_of(model)
    sizes, amounts = [one.importance for one in effects], [escape(importance_text(one)) for one in effects]
    labels = {"text": amounts, "textposition": "outside", "cliponaxis": False, **with_labels(amounts)}
    trace = bars(sizes, [escape(data.inputs[one.dim].name) for one in effects], MODEL, orientation="h", **labels)
    xaxis = {"showticklabels": False, "showgrid": False, "range": [0, 1.2 * max(sizes, default=1.0)]}
    yaxis = {"autorange": "reversed", "type": "category", "dtick": 1}
    title = "how far it typically moves the fit"
    return figure([trace], title, xaxis=xaxis, yaxis=yaxis, height=70 + 24 * len(effects), **_TIGHT)


def effect_figure(effect: Effect) -> go.Figure | None:
    """The average fit along its input, with its band. If it depends on something, in the two farthest cases too."""
    model, column = effect.model, effect.model.dataset.inputs[effect.dim]
    if column.has_blank and len(effect.part.dims) == 1:
        return _named_effects_figure(named_effects(effect.part), model)
    traces, along, inverse = [], shown(column, effect.grid), model.observations.transform.inverse
    for place, case in enumerate([None, *effect.cases]):
        (_, mean, std), color = effect.curve(case), series_color(place) if case else MODEL
        centre, lower, upper = map(inverse, (mean, mean - Z95 * std, mean + Z95 * std))
        name = escape(case.name) if case else "on average"
        if column.levels or len(along) == 2:
            error = {"array": upper - centre, "arrayminus": centre - lower, "color": color}
            traces.append(points(along, centre, color, name, 9, error_y=error))
        else:
            traces += [*band(along, lower, upper, color), line(along, centre, color, name)]
    layout, axis = {"height": 230} if effect.cases else {"height": 190, **_TIGHT}, axis_of(column)
    for placing in (one for one in model.scaling.placings if one.dim == effect.dim):
        axis["categoryarray"] = shown(column, effect.grid[np.argsort(placing(effect.grid))])
    return figure(traces, column.name, model.dataset.target, xaxis=axis, **layout)


def told_figures(model: Model, horizon: int = 0, kept: Dataset | None = None) -> list[tuple[str, go.Figure | None]]:
    """Each of the `model`'s sentences with its figure. Those in time cover the rows `kept` and a `horizon`."""

    def drawn(subject: Subject) -> go.Figure | None:
        if isinstance(subject, Loan):
            return loan_figure(model, horizon, kept)
        if isinstance(subject, Effect):
            return effect_figure(subject) if subject.is_clear else None
        return subject and component_figure(subject, horizon, kept)

    return [(text, drawn(subject)) for text, subject in statements(model)]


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
